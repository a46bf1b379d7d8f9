"""The method as its user meets it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss

from parallelgp import GPClassifier
from parallelgp.data import split
from parallelgp.expression.nodes import walk
from parallelgp.methods.terms import polish
from parallelgp.methods.terms.method import Terms
from parallelgp.methods.terms.passes import Basis
from parallelgp.model.storage import model_bytes

pytestmark = pytest.mark.filterwarnings("error")

X, NEW = np.random.default_rng(0).normal(size=(2, 400, 4))
SIGNAL = X[:, 0] + X[:, 1] * X[:, 2]
SIDE = (SIGNAL > 0).astype(int)


def fit(x, y, sample_weight=None, **parameters):
    """Whatever the table, every member must be finite, storable and truthfully scored."""
    fitted = GPClassifier(**{"population": 40, "generations": 36} | parameters)
    fitted.fit(x, y, sample_weight)
    for member in fitted.front_:
        assert np.isfinite(member.model.term_values(x)).all()
        assert model_bytes(member.model)
        if sample_weight is None and "class_weight" not in parameters:
            assert member.accuracy == pytest.approx(np.mean(member.model.predict(x) == y))
    return fitted


def uneven_classes(count):
    return (count * (SIGNAL.argsort().argsort() / len(X)) ** 1.5).astype(int)


def digits(number):
    return len(f"{abs(number):.14e}".partition("e")[0].replace(".", "").rstrip("0"))


@pytest.mark.parametrize("limit", [1, 2, 3, 5, 10, 30])
@pytest.mark.parametrize("n_classes", [2, 3, 7, 20])
def test_no_member_exceeds_the_size_limit(n_classes, limit):
    y = uneven_classes(n_classes)
    fitted = fit(X, y, max_size=limit, price=0, population=16, generations=24)
    assert max(fitted.size_, *(member.size for member in fitted.front_)) <= limit
    assert fitted.score(X, y) >= np.mean(y == 0) - 0.02
    assert limit < 10 or fitted.model_.terms


@pytest.mark.parametrize(
    "rule",
    [
        lambda a, b: a > 0.4,
        lambda a, b: a * b > 0,
        lambda a, b: a * a + b * b > 1.3,
        lambda a, b: (a > -0.5) & (b > -0.5),
    ],
    ids=["threshold", "xor", "ring", "corner"],
)
def test_a_simple_rule_comes_out_simple(rule):
    raw = np.random.default_rng(1).normal(size=(3000, 8))
    x, y = (raw + 5) * np.geomspace(1e-3, 1e4, 8), rule(raw[:, 1], raw[:, 6])
    fitted = GPClassifier().fit(x[:2000], y[:2000])
    assert fitted.score(x[2000:], y[2000:]) >= 0.97
    assert fitted.size_ <= 30
    assert set(fitted.model_.used_columns) <= {fitted.model_.columns[i] for i in (1, 6)}


def test_a_long_table_is_not_refitted_while_no_term_can_pay(monkeypatch):
    random = np.random.default_rng(3)
    x = random.normal(size=(40_000, 4))
    y = x[:, 2] + 4 * random.normal(size=len(x)) > 0  # too weak for the first prices
    expansions, expand = [], Basis.expand
    monkeypatch.setattr(Basis, "expand", lambda *given: expansions.append(1) or expand(*given))
    assert GPClassifier(stop_after=120).fit(x, y).model_.terms == ()
    assert not expansions
    fitted = GPClassifier().fit(x, y)
    assert expansions
    assert fitted.model_.used_columns == (fitted.model_.columns[2],)


@pytest.mark.parametrize("n_classes", [2, 5])
def test_random_labels_give_a_constant(n_classes):
    y = np.random.default_rng(2).integers(n_classes, size=len(X))
    assert GPClassifier().fit(X, y).model_.terms == ()


def test_the_front_and_the_history_describe_the_fit():
    y = uneven_classes(3)
    fitted = fit(X, y)
    sizes = [member.size for member in fitted.front_]
    assert sizes == sorted(set(sizes)) and len(sizes) > 2
    assert fitted.front_.up_to(fitted.size_) is fitted.model_
    for member in fitted.front_:
        assert member.log_loss == pytest.approx(log_loss(y, member.model.predict_proba(X)))
    generations, losses, _ = zip(*fitted.history_, strict=True)
    assert generations == tuple(range(0, 37, 6))
    assert losses[0] == pytest.approx(log_loss(y, [np.bincount(y) / len(y)] * len(y)), rel=1e-4)
    assert losses[-1] == pytest.approx(fitted.front_.members[-1].log_loss, abs=0.01)


def test_a_rare_class_is_learnt_beside_one_of_two_rows():
    x, y = X.copy(), SIDE.copy()
    x[:8, 3] += 8
    y[:8], y[8:10] = 2, 3
    fitted = fit(x, y, generations=None)
    assert fitted.predict(x[:8]).tolist() == [2] * 8
    assert fitted.score(x, y) > 0.93
    assert 0 < fitted.predict_proba(x)[:, 3].mean() < 0.02


def test_class_weights_trade_one_recall_for_the_other():
    y = (X[:, 0] + NEW[:, 0] > 1.2).astype(int)
    fits = (fit(X, y, class_weight=weights) for weights in ({1: 0.3}, None, "balanced", {1: 30}))
    recalls = [fitted.predict(X)[y == 1].mean() for fitted in fits]
    assert (np.diff(recalls) > 0).all()


@pytest.mark.parametrize("column", [0, 1])
@pytest.mark.parametrize("slight", [0, 0.02])
def test_the_heavy_rows_decide_the_rule(column, slight):
    follows = np.arange(len(X)) % 2
    y = X[np.arange(len(X)), follows] > 0
    fitted = fit(X, y, np.where(follows == column, 1, slight))
    assert fitted.score(NEW, NEW[:, column] > 0) > 0.95


def test_a_class_without_weight_is_never_predicted():
    y = uneven_classes(3)
    assert set(fit(X, y, class_weight={1: 0}).predict(NEW)) == {0, 2}


def test_an_outlier_without_weight_leaves_the_constants_short():
    x, weights = X.copy(), np.arange(len(X)) > 0
    x[0] = 1e12
    model = fit(x, X[:, 0] > 0.5, 1.0 * weights, max_nodes=1).model_
    assert model.terms
    assert max(digits(weight) for _, weight in model.scores[1].weights) <= 4


def test_the_rows_that_count_may_all_lie_outside_the_pilot(monkeypatch):
    monkeypatch.setattr(split, "PILOT_ROWS", 50)
    weights = np.ones(len(X))
    weights[split.pilot_rows(len(X), 4, 0)] = 0
    assert fit(X, SIDE, weights).score(X, SIDE) > 0.9


def test_a_table_of_text_alone():
    cells = np.random.default_rng(0).choice(["a", "b c", "d"], (300, 3))
    frame = pd.DataFrame(cells, columns=["u", "v", "w"])
    y = np.where((frame.u == "a") ^ (frame.v == "d"), "yes", "no")
    fitted = fit(frame, y, generations=None)
    assert fitted.score(frame, y) == 1
    assert fitted.model_.used_columns == ("u", "v")


@pytest.mark.parametrize("primitives", ["div", "exp", "div,exp,add,mul,tanh"])
@pytest.mark.parametrize("decimals", [0, 3])
def test_partial_primitives_are_finite_at_every_node(primitives, decimals):
    x = X.round(decimals)
    fitted = fit(x, uneven_classes(3), primitives=primitives, price=0)
    model = fitted.front_.members[-1].model
    nodes = tuple(node for term in model.terms for node in walk(term))
    assert len(nodes) > len(model.terms)
    assert np.isfinite(replace(model, terms=nodes).term_values(x)).all()


@pytest.mark.parametrize(
    "x",
    [X * 1e60, X * 1e-9, X + 1.7e9, X * [1e200, 1e-200, 1e140, 1], X[:, [0, 0, 1, 1, 2, 2]]],
    ids=["huge", "tiny", "offset", "mixed", "repeated"],
)
def test_units_and_repeated_columns_do_no_harm(x):
    fitted = fit(np.column_stack([x, np.ones(len(x))]), SIDE, population=100)
    assert fitted.front_.pick.accuracy > 0.93


@pytest.mark.parametrize("sentinel", [1e30, -1e300])
def test_a_row_of_sentinels_does_not_spoil_the_rest(sentinel):
    x = X.copy()
    x[0] = sentinel
    assert fit(x, SIDE, generations=None).score(X, SIDE) > 0.9


@pytest.mark.parametrize("primitives", [None, "mul,div,square,hypot"])
@pytest.mark.parametrize("unit", [1e-308, 1e-320])
def test_a_term_whose_constants_would_overflow_is_left_out(unit, primitives):
    fitted = fit(X * unit, SIDE, primitives=primitives)
    assert np.isfinite([member.log_loss for member in fitted.front_]).all()


@pytest.mark.parametrize(
    "parameters", [{"sample": 16}, {"population": 8, "islands": 3}, {"max_nodes": 1}], ids=str
)
def test_a_starved_search_ends_and_separates_what_is_separable(parameters):
    y = X[:, 0] > 0
    assert fit(X, y, generations=None, **parameters).score(X, y) > 0.97


@pytest.mark.parametrize("n_rows", [2, 3, 5])
def test_a_few_rows_give_a_constant(n_rows):
    assert fit(X[:n_rows], np.arange(n_rows) % 2, generations=None).model_.terms == ()


def test_the_work_of_polishing_is_counted(monkeypatch):
    evolved, polished, measure, fitness_on = [], [], Terms.measure, polish.fitness_on

    def spied_measure(self, genes):
        evolved.extend(np.count_nonzero(genes["trees"]["kind"], axis=1))
        return measure(self, genes)

    def spied_fitness(rows, trees, *rest):
        polished.extend(np.count_nonzero(trees["kind"], axis=1))
        return fitness_on(rows, trees, *rest)

    monkeypatch.setattr(Terms, "measure", spied_measure)
    monkeypatch.setattr(polish, "fitness_on", spied_fitness)
    fitted = fit(X, SIDE, islands=2)
    assert polished and fitted.n_evaluations_ == len(evolved + polished)
    assert fitted.n_node_rows_ == sum(evolved + polished) * len(X)


def test_a_hundred_classes():
    y = X[:, 0].argsort().argsort() // 4
    fitted = fit(X, y, price=0, population=16, generations=12)
    assert fitted.predict_proba(X).shape == (400, 100)
    assert fitted.front_.pick.log_loss < np.log(100) - 0.2


@pytest.mark.parametrize("damage", ["sentinels", "heavy tail"])
def test_a_column_with_many_wild_values_is_still_learnt(damage):
    x = np.random.default_rng(0).normal(size=(2000, 4))
    y = x[:, 0] > 0.3
    if damage == "sentinels":
        x[::50, 0] = 1e30
    else:
        x[:, 0] = np.exp(8 * x[:, 0])
    assert GPClassifier().fit(x[:1500], y[:1500]).score(x[1500:], y[1500:]) > 0.95


def test_a_short_run_still_reaches_low_prices():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 10))
    y = (x @ rng.normal(size=(10, 5))).argmax(axis=1)
    assert GPClassifier(generations=48).fit(x[:2000], y[:2000]).score(x[2000:], y[2000:]) > 0.9
