import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import ExtraTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from parallelgp import GeneticSelector
from parallelgp.errors import InputError
from parallelgp.selection.noise import append_noise
from tests.commands import mixed_columns, python


def accuracies(selector):
    return [selector.assessment_[side]["accuracy"]["estimate"] for side in ("before", "after")]


def test_scikit_learns_checks():
    check_estimator(GeneticSelector(generations=1, population=8))


@pytest.mark.parametrize("search", ["ga", "tabu"])
def test_the_columns_that_make_the_label_stay(search):
    x = np.random.default_rng(0).uniform(-1, 1, (300, 20))
    selector = GeneticSelector(search=search, test=0.25).fit(x, x[:, :3].sum(axis=1) > 0)
    assert selector.support_[:3].all()
    assert selector.support_[3:].mean() < 0.5
    before, after = accuracies(selector)
    assert after > before


@pytest.mark.parametrize("form", [dict, lambda columns: pd.DataFrame(columns).to_records(False)])
@pytest.mark.parametrize("second", [np.array([0.5, 1.5]), np.array(["no", "yes"])])
def test_columns_by_name_are_transformed_as_they_are_fitted(form, second):
    a, b, noise = np.random.default_rng(0).integers(2, size=(3, 200))
    columns = {"a": a.tolist(), "noise": noise, "b": second[b]}
    selector = GeneticSelector(generations=3, population=8)
    expected = [[*row] for row in zip(a.tolist(), second[b].tolist(), strict=True)]
    assert selector.fit_transform(form(columns), a ^ b).tolist() == expected
    assert selector.transform(form({"b": second[b], "a": a})).tolist() == expected
    assert selector.transform(pd.DataFrame(columns)).tolist() == expected
    with pytest.raises(InputError, match="'b'"):
        selector.transform(form({"a": a}))
    assert list(selector.set_output(transform="pandas").transform(form(columns))) == ["a", "b"]


def test_columns_that_matter_only_together_stay():
    x = np.random.default_rng(0).uniform(-1, 1, (600, 20))
    selector = GeneticSelector().fit(x, x[:, 4] * x[:, 15] > 0)
    assert selector.get_support(indices=True).tolist() == [4, 15]


@pytest.mark.parametrize("scorer", ["neighbour", "artmap"])
def test_iris_loses_its_noise_and_a_petal_is_the_most_frequent(scorer):
    x, y = load_iris(return_X_y=True)
    x, added = append_noise(x, 10)
    selector = GeneticSelector(scorer).fit(x, y)
    assert selector.support_[added].mean() < 0.5
    assert selector.frequencies_.argmax() == selector.ranking_.argmin() in (2, 3)


def test_half_the_columns_of_digits_are_within_a_point():
    x, y = load_digits(return_X_y=True)
    x, x_test, y, y_test = train_test_split(x, y, test_size=0.3, stratify=y, random_state=0)
    kept = GeneticSelector().fit(x, y).support_
    before = KNeighborsClassifier(1).fit(x, y).score(x_test, y_test)
    assert kept.sum() <= 32
    assert KNeighborsClassifier(1).fit(x[:, kept], y).score(x_test[:, kept], y_test) > before - 0.01


def test_appended_noise_is_dropped():
    x, y = load_breast_cancer(return_X_y=True)
    x, added = append_noise(x, 20)
    assert GeneticSelector().fit(x, y).support_[added].mean() <= 0.2


def test_a_wide_table_ends_with_few_columns():
    x, y = np.random.default_rng(0).normal(size=(60, 1000)), np.arange(60) % 2
    x[:, ::50] += 2 * y[:, None]
    kept = GeneticSelector(generations=40).fit(x, y).support_
    assert kept.sum() < 60
    assert kept[::50].mean() > 3 * kept.mean()


def test_on_random_labels_the_reported_accuracy_is_chance():
    x, y = np.random.default_rng(0).normal(size=(120, 60)), np.arange(120) % 2
    fits = [
        GeneticSelector(test=0.5, penalty=0, generations=20, random_state=seed).fit(x, y)
        for seed in range(8)
    ]
    assert np.mean([fit.history_[-1] for fit in fits]) > 0.65  # what the search itself believes
    assert np.mean([accuracies(fit)[1] for fit in fits]) == pytest.approx(0.5, abs=0.06)


def test_a_column_that_only_recognises_the_group_is_not_rewarded():
    random = np.random.default_rng(0)
    groups = np.arange(400) % 40
    x = np.column_stack([random.random((40, 4))[groups], groups % 2 + random.normal(0, 0.4, 400)])
    assert GeneticSelector().fit(x, groups % 2).history_[-1] > 0.97
    grouped = GeneticSelector().fit(x, groups % 2, groups=groups)
    assert grouped.history_[-1] < 0.9
    assert grouped.ranking_[4] == 1


def test_a_frame_keeps_whole_columns_as_they_were():
    frame = pd.DataFrame(mixed_columns(400))
    y, frame["constant"] = frame.pop("label"), 1
    frame["junk"] = np.random.default_rng(0).choice(list("pqrs"), 400)
    selector = GeneticSelector().set_output(transform="pandas").fit(frame, y)
    pd.testing.assert_frame_equal(selector.transform(frame), frame[["a", "dose (mg)", "colour"]])
    assert selector.ranking_[3:].tolist() == [5, 4]
    assert GeneticSelector(max_features=1).fit(frame, y).get_feature_names_out().tolist() == ["a"]


def test_threads_change_nothing_even_for_a_random_classifier():
    x, y = load_iris(return_X_y=True)
    one, two = (
        GeneticSelector(ExtraTreeClassifier(), generations=2, n_jobs=n).fit(x, y) for n in (1, 2)
    )
    np.testing.assert_array_equal(one.frequencies_, two.frequencies_)
    np.testing.assert_array_equal(one.history_, two.history_)


@pytest.mark.parametrize(
    ("parameters", "complaint"),
    [
        ({"max_features": 0}, "max_features must be a whole number"),
        ({"estimator": LinearRegression()}, "an instance of a classifier"),
        ({"estimator": 3}, "estimator must be"),
        ({"estimator": KNeighborsClassifier(500)}, "KNeighborsClassifier cannot score these rows"),
        ({"test": "file.csv"}, "test must be a fraction"),
    ],
)
def test_bad_parameters(parameters, complaint):
    with pytest.raises(InputError, match=complaint):
        GeneticSelector(**parameters).fit(*load_iris(return_X_y=True))


ON_RANKS = """
from mpi4py import MPI
from sklearn.datasets import load_wine
from sklearn.naive_bayes import GaussianNB
from parallelgp import GeneticSelector

def fit(selector, *data, **comm):
    found = selector.fit(*data, **comm)
    return found.history_.tolist(), found.frequencies_.tolist(), found.assessment_

comm, expected = MPI.COMM_WORLD, None
selector, data = GeneticSelector(), (None, None)
if comm.rank == 0:
    class OnlyHere(GaussianNB): ...
    selector = GeneticSelector(OnlyHere(), islands=2, population=8, generations=6, test=0.3)
    data = load_wine(return_X_y=True)
    expected = fit(selector, *data)
assert fit(selector, *data, comm=comm) == comm.bcast(expected)
"""


def test_a_classifier_that_only_the_root_has_reaches_the_ranks():
    result = python("-c", ON_RANKS, ranks=2)
    assert result.returncode == 0, result.stderr
