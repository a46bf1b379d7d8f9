"""The whole method, on real and awkward tables."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import train_test_split

from parallelgp import GPClassifier
from parallelgp.config import settings_for
from parallelgp.data.example import EXAMPLE
from parallelgp.engine import scoring
from parallelgp.engine.method import Stream
from parallelgp.errors import InputError
from parallelgp.estimators.inputs import read_fit_inputs
from parallelgp.expression.nodes import Constant, Leaf, call
from parallelgp.methods.finishing import Finisher
from parallelgp.methods.multitree import method
from parallelgp.methods.multitree.decision import decide
from parallelgp.methods.multitree.schedule import Schedule, joining_steps
from parallelgp.methods.multitree.selection import rank_columns
from parallelgp.parallel.group import Group
from parallelgp.training.dataset import prepare
from parallelgp.training.trainer import Trainer
from tests.commands import mixed_columns, model_of, summary_of, train, write_csv

IRIS = load_iris(return_X_y=True, as_frame=True)


def fit(x, y, sample_weight=None, **settings):
    classifier = GPClassifier("multitree", **{"random_state": 0} | settings)
    return classifier.fit(x, y, sample_weight)


def trainer_on(x, y, **given):
    settings = settings_for({"method": "multitree", "test": 0.0, "islands": 1} | given)
    examples, _ = read_fit_inputs(GPClassifier(), x, y, None)
    return Trainer(prepare(lambda: examples, settings, Group()), settings)


def landsat():
    table = pd.read_csv(EXAMPLE)
    return table.iloc[:, :-1], table.iloc[:, -1]


@pytest.mark.parametrize(
    ("load", "floor", "n_splits"),
    [(lambda: IRIS, 0.92, 5), (lambda: load_wine(return_X_y=True), 0.88, 5), (landsat, 0.78, 1)],
    ids=["iris", "wine", "landsat"],
)
def test_floors_and_stages(load, floor, n_splits):
    (inputs, labels), scores = load(), []
    for seed in range(n_splits):
        x, x_test, y, y_test = train_test_split(
            inputs, labels, test_size=0.3, stratify=labels, random_state=seed
        )
        fitted = fit(x, y, random_state=seed)
        scores.append(fitted.score(x_test, y_test))
        errors = list(fitted.findings_["stage_errors"].values())
        assert len(errors) == 4
        assert errors == sorted(errors, reverse=True)
        forced = errors[-1] - (1 - fitted.score(x, y))
        assert -1e-9 <= forced <= fitted.findings_["no_tree_fires"] + 1e-9
    assert np.median(scores) >= floor


def test_steps_are_stratified_and_take_a_third_of_the_run():
    steps = [Schedule(60).step_after(generation) for generation in range(60)]
    assert steps == [1] * 4 + [2] * 4 + [3] * 4 + [4] * 4 + [5] * 44
    assert Schedule(1).step_after(0) == 5
    codes = np.repeat([0, 1, 2], [200, 50, 2])
    problem = trainer_on(np.sin(np.arange(252))[:, None], codes).method.problem
    steps = joining_steps(problem, codes, np.ones(252, int))
    assert np.bincount(steps[codes == 0])[1:] == pytest.approx([40] * 5, abs=2)
    assert np.bincount(steps[codes == 1])[1:] == pytest.approx([10] * 5, abs=1)
    assert steps[codes == 2].min() == 1


@pytest.mark.parametrize("keep_worse", [0, 0.5])
def test_directed_mutation(keep_worse, monkeypatch):
    search, mutations, breed = trainer_on(*IRIS, population=4000).search, [], method.breed
    monkeypatch.setattr(method, "KEEP_WORSE", keep_worse)
    monkeypatch.setattr(method, "breed", lambda *a: mutations.append(breed(*a)) or mutations[0])
    population, selves = search.islands[0], np.arange(4000).repeat(2).reshape(-1, 2)
    children = search.score(search.method.vary(population, selves, Stream(0, 1), search.score))
    change = (children["unfitness"] - population["unfitness"])[mutations[0][1] >= 0]
    assert (change < 0).any()
    assert (change > 0).any() == bool(keep_worse)


def test_or_ing_rules_and_weights():
    x, y = np.repeat([-2.0, 0, 2, 5], 10)[:, None], np.repeat([0, 1, 0, 1], 10)
    problem = trainer_on(x, y).method.problem
    finisher, source = Finisher(problem), problem.schema.features[0].input
    left, right = Leaf(source, -1, -1), call("mul", Leaf(source, 1, 1), Leaf(source, -1, 3))
    middle = call("mul", Leaf(source, 1, -1), Leaf(source, -1, 1))

    paired = decide(finisher, [left, middle], [right, Constant(-1)])
    assert [each.output for each in paired.cell.detectors] == [call("max", left, right), middle]
    assert list(paired.errors.values()) == [0.5, 0.25, 0.25, 0.25]
    assert [each.strength for each in paired.cell.detectors] == [1, 0.75]
    assert paired.silent == 0.25
    assert not decide(finisher, [left, middle], [right, Constant(-1)], max_size=9).is_paired
    assert not decide(finisher, [left, middle], [Constant(1), Constant(1)]).is_paired

    ruled = decide(finisher, [Constant(1), Leaf(source, 1, 4)], [])
    assert list(ruled.errors.values()) == [0.5, 0.5, 0.25, 0.25]


def test_the_search_finds_the_partner_that_covers_the_other_half():
    x, y = np.repeat([-2.0, 0, 2], 10)[:, None], np.repeat([0, 1, 0], 10)
    trainer = trainer_on(x, y, max_nodes=3)
    multitree, shared = trainer.method, trainer.search.shared
    forests = np.zeros((3, 2, 3), shared["forests"].dtype)
    forests[:, 0, 0] = [(1, 1, 0, -1, -0.5), (2, 1, 0, -1, 0), (1, 1, 0, 1, 0.5)]
    forests[:, 1] = [(1, 1, 0, 1, -0.5), (1, 1, 0, -1, 0.5), (5, 3, 0, 0, 0)]
    shared = multitree.end_epoch(
        shared | {"forests": forests[:1]}, {"forests": forests}, Stream(0, 1)
    )
    assert list(multitree.findings(shared)["stage_errors"].values()) == pytest.approx(
        [1 / 3, 0, 0, 0]
    )


def test_selection_among_noise():
    x, y = IRIS
    noise = pd.DataFrame(np.random.default_rng(0).random((150, 16))).add_prefix("noise")
    x = x.join(noise)
    plain, chosen = (
        [fit(x, y, random_state=seed, select_features=selects) for seed in range(8)]
        for selects in (False, True)
    )
    counts = [sum(len(each.model_.used_columns) for each in runs) for runs in (plain, chosen)]
    assert counts[1] < counts[0]
    assert next(iter(rank_columns(each.model_ for each in chosen))).startswith("petal")
    found = chosen[0].findings_
    assert next(iter(found["ranking"])).startswith("petal")
    altered = x.assign(**dict.fromkeys(set(x) - set(found["selected"]), 7.0))
    assert (chosen[0].predict(altered) == chosen[0].predict(x)).all()


def test_many_classes_and_columns_and_a_two_row_class():
    y = np.repeat(np.arange(26), [2] + [12] * 25)
    x = (
        np.random.default_rng(0).normal(size=(len(y), 2000)) * 0.1
        + np.eye(26)[y].repeat(77, 1)[:, :2000]
    )
    fitted = fit(x, y, population=100, generations=150, max_nodes=7, select_features=True)
    assert fitted.score(x, y) > 4 / 26


def test_weights_decide_between_equal_rows():
    x, y = np.tile([-1.0, -1, 1, 1], 10)[:, None], np.tile([0, 1, 0, 1], 10)
    weights = np.tile([2.5, 0.3, 0, 1], 10)
    assert fit(x, y, weights, generations=9).predict([[-1], [1]]).tolist() == [0, 1]
    assert fit(x, 1 - y, weights, generations=9).predict([[-1], [1]]).tolist() == [1, 0]


def test_text_and_missing_cells_leave_every_tree_finite():
    table = pd.DataFrame(mixed_columns(400))
    x, y = table.drop(columns="label"), table["label"]
    trainer = trainer_on(x, y, generations=60)
    while not trainer.search.finished:
        trainer.search.advance()
    finisher = Finisher(trainer.method.problem)
    for tree in trainer.search.shared["forests"][0]:
        assert finisher.is_finite(trainer.method.decode(tree))
    assert (trainer.model().predict(x) == y).mean() > 0.6


@pytest.mark.parametrize("limit", [6, 13, 40])
def test_max_size(limit):
    assert fit(*IRIS, max_size=limit, generations=15).size_ <= limit


def test_a_size_too_small_for_the_classes_is_refused():
    with pytest.raises(InputError, match="at least 6"):
        fit(*IRIS, max_size=5)


@pytest.mark.parametrize("options", [("--topology", "grid"), ("--select-features",)], ids=str)
def test_the_model_is_the_same_however_it_is_run(options, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    columns = mixed_columns(3000) | {"w": (1 + np.arange(3000) % 7 / 3).tolist()}
    job = write_csv("data.csv", columns), "--method", "multitree", *options, "--target", "label"
    job += "--sample-weight", "w", "--islands", 3, "--population", 36, "--migrants", 2
    job += "--generations", 40
    train(*job, "--out", "alone")
    train(*job, "--out", "ranks", "--shards", 2, ranks=4)
    train(*job, "--out", "resumed", "--stop-after", 7)
    train(*job, "--out", "resumed", "--resume", "--stop-after", 23)
    monkeypatch.setattr(scoring, "COST_PER_THREAD", 1)
    train(*job, "--out", "resumed", "--resume", "--threads", 3)
    for run in "ranks", "resumed":
        assert model_of(run) == model_of("alone")
        assert summary_of(run)["evaluations"] == summary_of("alone")["evaluations"]


def test_the_few_real_columns_of_a_wide_table_are_found():
    x, y = np.random.default_rng(0).normal(size=(260, 3000)), np.arange(260) % 2
    x[:, 1234] += 4 * y
    fitted = fit(x[:60], y[:60], select_features=True)
    assert next(iter(fitted.findings_["ranking"])) == fitted.model_.columns[1234]
    assert fitted.score(x[60:], y[60:]) > 0.85


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_class_is_learnt(seed):
    x = np.random.default_rng(0).normal(size=(1000, 10))
    y = x[:, 0] + x[:, 1] > 2.3
    fitted = GPClassifier("multitree", generations=60, random_state=seed).fit(x, y)
    assert fitted.predict(x)[y].mean() > 0.7
