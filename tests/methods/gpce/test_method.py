"""The method as its user meets it."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine
from sklearn.model_selection import train_test_split

from parallelgp import GPClassifier
from parallelgp.data.example import EXAMPLE
from parallelgp.errors import InputError
from parallelgp.expression.nodes import Call, walk
from parallelgp.model.storage import model_bytes
from tests.commands import mixed_columns
from tests.methods.gpce.trainers import trainer_for

pytestmark = pytest.mark.filterwarnings("error")

IRIS = load_iris(return_X_y=True)
X = np.random.default_rng(0).normal(size=(400, 10))


def fit(x, y, sample_weight=None, **parameters):
    """Whatever the table, the model must be finite, storable and truthfully scored."""
    fitted = GPClassifier("gpce", **{"population": 60} | parameters).fit(x, y, sample_weight)
    assert np.isfinite(fitted.model_.term_values(x)).all()
    assert model_bytes(fitted.model_)
    assert json.loads(json.dumps(fitted.findings_, allow_nan=False)) == fitted.findings_
    if sample_weight is None and "class_weight" not in parameters:
        assert fitted.front_.pick.accuracy == pytest.approx(fitted.score(x, y))
    return fitted


def median_accuracy(x, y, seeds=5, **parameters):
    scores = []
    for seed in range(seeds):
        x_train, x_test, y_train, y_test = train_test_split(
            x, y, test_size=0.3, stratify=y, random_state=seed
        )
        fitted = GPClassifier("gpce", random_state=seed, **parameters).fit(x_train, y_train)
        scores.append(fitted.score(x_test, y_test))
    return np.median(scores)


def landsat():
    table = pd.read_csv(EXAMPLE)
    return table.iloc[:, :-1], table.iloc[:, -1]


@pytest.mark.parametrize(
    ("load", "floor"),
    [(lambda: IRIS, 0.92), (lambda: load_wine(return_X_y=True), 0.88), (landsat, 0.78)],
    ids=["iris", "wine", "satimage"],
)
def test_floors(load, floor):
    assert median_accuracy(*load()) >= floor


def test_shuffled_labels_give_chance():
    y = np.random.default_rng(0).permutation(IRIS[1])
    assert median_accuracy(IRIS[0], y, population=100) < 0.45


def test_four_growing_prefixes_of_which_the_last_is_complete():
    stages = fit(*IRIS, generations=180).findings_["stages"]
    assert [each["entries"] for each in stages] == [50, 100, 150, 200] * 3
    assert {each["length"] for each in stages} == {200}
    assert [each["generation"] for each in stages[:5]] == [10, 20, 30, 60, 70]
    assert [each["entries"] for each in fit(*IRIS, increment=1).findings_["stages"]] == [200] * 3


def test_only_a_default_run_stops_at_fitness_one():
    x, y = IRIS[0][:100], IRIS[1][:100]
    early = fit(x, y)
    assert early.n_generations_ == 80
    assert early.findings_["stages"][-1]["fitness"] == 1
    assert fit(x, y, generations=120).n_generations_ == 120


@pytest.mark.parametrize("generations", [1, 2, 4, 7])
def test_few_generations_still_give_each_class_an_expression(generations):
    fitted = fit(*IRIS, generations=generations, population=500)
    assert fitted.n_generations_ == generations
    complete = [s["class"] for s in fitted.findings_["stages"] if s["entries"] == s["length"]]
    assert sorted(complete) == ["0", "1", "2"]
    assert fitted.score(*IRIS) > 0.8


def test_the_overlap_index_and_class_order_of_iris():
    found = fit(*IRIS, generations=1).findings_
    assert list(found["overlap_index"].values()) == pytest.approx([0.217, 0.391, 0.299], abs=5e-4)
    assert found["class_order"] == ["1", "2", "0"]
    assert fit(*IRIS, generations=1, class_order=[0]).findings_["class_order"] == ["0", "1", "2"]


@pytest.mark.parametrize(("order", "complaint"), [([7], "not a class"), ([1, 1], "twice")])
def test_a_bad_class_order_is_refused(order, complaint):
    with pytest.raises(InputError, match=complaint):
        fit(*IRIS, class_order=order)


def test_the_first_cut_of_iris_is_petal_length():
    setosa, others = trainer_for(*IRIS, partition_depth=1).method.plan.boxes
    assert setosa == ((0,), {2: (-np.inf, 2.45)})
    assert others == ((1, 2), {2: (2.45, np.inf)})


def test_sixteen_separate_classes_give_eight_cells_of_two():
    y = np.arange(1600) % 16
    x = np.c_[y // 4, y % 4] + np.random.default_rng(0).uniform(-0.35, 0.35, (1600, 2))
    fitted = fit(x[:800], y[:800], partition_depth=3)
    assert [len(cell["classes"]) for cell in fitted.findings_["cells"]] == [2] * 8
    assert fitted.score(x[800:], y[800:]) >= 0.95


@pytest.mark.parametrize("generations", [None, 3])
def test_cells_of_one_class_need_no_search(generations):
    fitted = fit(IRIS[0][:100], IRIS[1][:100], partition_depth=3, generations=generations)
    assert fitted.n_generations_ == (generations or 0)
    assert fitted.score(IRIS[0][:100], IRIS[1][:100]) == 1


def test_the_two_deciding_columns_rank_first():
    found = fit(X, X[:, 0] > X[:, 1], population=500).findings_["feature_ranking"]
    assert [sorted(list(ranking)[:2]) for ranking in found.values()] == [["x0", "x1"]] * 2


@pytest.mark.parametrize("depth", [0, 2])
@pytest.mark.parametrize("limit", [1, 2, 3, 5, 14, 25, 60])
def test_the_size_limit_holds_when_stopped_too(limit, depth):
    y = (X[:, :5] + X[:, 5:] / 2).argmax(axis=1) + 5 * (X[:, 0] > 1)
    for stop_after in 0, 9, None:
        settings = {"generations": 30, "stop_after": stop_after, "partition_depth": depth}
        assert fit(X, y, max_size=limit, **settings).size_ <= limit


def test_before_any_search_the_majority_wins():
    assert set(fit(X, np.where(X[:, 0] > 1, "a", "b"), stop_after=0).predict(X)) == {"b"}


@pytest.mark.parametrize("extra", [(), ("iflte",), ("sin",), ("iflte", "sin")])
def test_the_four_function_sets(extra):
    names = ["add", "sub", "mul", "div", *extra]
    trainer = trainer_for(*IRIS, primitives=tuple(names), population=200)
    method, trees = trainer.method, trainer.search.islands[0]["trees"]
    calls = (node for tree in trees for node in walk(method.decode(tree)) if isinstance(node, Call))
    assert {node.primitive.spelling for node in calls} == set(names)
    assert fit(*IRIS, primitives=names).score(*IRIS) > 0.9


@pytest.mark.parametrize("depth", [0, 2])
def test_text_and_missing_cells(depth):
    table = pd.DataFrame(mixed_columns(600))
    y = np.where(table["colour"] == "red", 0, 1 + table["dose (mg)"].isna())
    x = table.drop(columns="label")
    assert fit(x, y, population=300, partition_depth=depth).score(x, y) > 0.98


def test_weights_decide_between_contradicting_rows():
    x, y = np.vstack([X, X])[:, :2], np.r_[X[:, 0] > 0, X[:, 0] <= 0]
    for weights, rows in ([9, 1], slice(400)), ([0, 1], slice(400, None)):
        assert fit(x, y, np.repeat(weights, 400)).score(x[rows], y[rows]) > 0.95


def test_a_class_of_two_rows_and_a_class_without_weight():
    y = (X[:, 0] > 0).astype(int)
    y[:2] = 2
    x = X + 9 * (y == 2)[:, None]
    assert fit(x, y, population=200, feeding="balanced").predict(x[:2]).tolist() == [2, 2]
    assert 1 not in fit(x, y, class_weight={1: 0}).predict(x)


def test_many_classes_and_many_columns():
    y = np.arange(260) % 26
    x = np.eye(26)[y] + np.random.default_rng(0).normal(0, 0.02, (260, 26))
    assert fit(x, y, generations=26 * 6, population=200).score(x, y) > 0.9
    wide = np.random.default_rng(0).normal(size=(40, 3000))
    assert fit(wide, wide[:, 7] > 0, generations=10).score(wide, wide[:, 7] > 0) > 0.7
