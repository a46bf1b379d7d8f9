import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, load_iris
from sklearn.model_selection import train_test_split
from sklearn.utils.estimator_checks import parametrize_with_checks

from parallelgp import FuzzyARTMAPClassifier
from tests.commands import mixed_columns
from tests.wisconsin import load_wbc


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks([FuzzyARTMAPClassifier()])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def median_accuracy(X, y, **parameters):
    def accuracy(seed):
        a, b, c, d = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
        return FuzzyARTMAPClassifier(random_state=seed, **parameters).fit(a, c).score(b, d)

    return np.median([accuracy(seed) for seed in range(5)])


@pytest.mark.parametrize(("load", "floor"), [(load_iris, 0.90), (load_wbc, 0.92)])
@pytest.mark.parametrize("parameters", [{}, {"vigilance": 0}], ids=str)
def test_floors(load, floor, parameters):
    assert median_accuracy(*load(return_X_y=True), **parameters) >= floor


def test_voting_beats_one_network():
    X, y = load_digits(return_X_y=True)
    assert median_accuracy(X, y, vigilance=0) > median_accuracy(X, y, vigilance=0, voters=1) + 0.02


def test_the_worked_example():
    classifier = FuzzyARTMAPClassifier(voters=1, bounds=(0, 1))
    classifier.fit([[0.2], [0.4], [0.3]], ["A", "A", "B"])
    np.testing.assert_allclose(classifier.networks_[0].weights, [[0.2, 0.6], [0.3, 0.7]])
    assert classifier.predict([[0.3], [0.25]]).tolist() == ["B", "A"]
    assert list(map(str, classifier.categories())) == ["A: 0.2 <= x0 <= 0.4", "B: x0 = 0.3"]


def test_stable_voters_know_every_training_row():
    X, y = load_iris(return_X_y=True)
    votes = FuzzyARTMAPClassifier(0, epochs="stable").fit(X, y).predict_proba(X)
    assert (votes[range(150), y] == 1).all()


def test_boxes_are_in_the_users_names_and_units_and_hold_their_rows():
    X, y = load_iris(return_X_y=True, as_frame=True)
    X = X * [1, -1, 1e6, 1e-6]
    boxes = FuzzyARTMAPClassifier().fit(X, y).categories(voter=3)
    covered = np.zeros(len(y), bool)
    for box in boxes:
        assert list(box.ranges) == list(X)
        low, high = np.array(list(box.ranges.values())).T
        assert {low[0], high[0]} <= set(X.iloc[:, 0])
        slack = 1e-9 * abs(high)
        covered |= ((low - slack <= X) & (high + slack >= X)).all(axis=1) & (y == box.label)
    assert covered.all()


def test_batches_within_fixed_bounds_equal_one_fit():
    random = np.random.default_rng(0)
    X, y = random.random((300, 4)), random.integers(3, size=300)
    whole, parts = (FuzzyARTMAPClassifier(voters=1, bounds=(0, 1)) for _ in range(2))
    for rows in np.split(np.arange(300), [1, 2, 130]):
        parts = pickle.loads(pickle.dumps(parts.partial_fit(X[rows], y[rows])))
    assert parts.categories() == whole.fit(X, y).categories()


def test_later_batches_bring_new_classes_ranges_and_values():
    classifier = FuzzyARTMAPClassifier(vigilance=0)
    classifier.partial_fit({"kg": [5], "late": [np.nan], "coat": ["fur"]}, ["dog"])
    classifier.partial_fit({"kg": [40], "late": [np.nan], "coat": ["wool"]}, ["dog"])
    classifier.partial_fit({"kg": [0.1, 2], "late": [3, 3], "coat": ["down"] * 2}, ["bird"] * 2)
    assert list(map(str, classifier.categories())) == [
        "dog: 5 <= kg <= 40 and late = 3 and coat in {fur, wool}",
        "bird: 0.1 <= kg <= 2 and late = 3 and coat in {down}",
    ]
    new = {"coat": ["fur", "down"], "late": [None, 1], "kg": [900, 1]}
    assert classifier.predict(new).tolist() == ["dog", "bird"]


def test_a_column_that_has_had_no_value_is_in_no_box():
    (box,) = FuzzyARTMAPClassifier().fit(np.array([[np.nan, 2.0]]), ["a"]).categories()
    assert box.ranges == {"x1": (2, 2)}


def test_frames_with_text_gaps_and_ids():
    X = pd.DataFrame(mixed_columns(900)).assign(id=range(900))
    y = X.pop("label")
    classifier = FuzzyARTMAPClassifier().fit(X[:700], y[:700])
    assert classifier.notes_ == ("left out 'id', as it counts the rows",)
    assert classifier.score(X[700:].iloc[:, ::-1], y[700:]) > 0.6


def test_the_widest_range_does_not_overflow():
    X = [[-1.7e308], [0], [1.7e308]]
    assert FuzzyARTMAPClassifier().fit(X, [0, 1, 2]).predict(X).tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "bad",
    [{"vigilance": 1.1}, {"alpha": 0}, {"beta": np.nan}, {"voters": 0}, {"bounds": (1, 0)}],
    ids=str,
)
def test_bad_parameters_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        FuzzyARTMAPClassifier(**bad).fit([[0], [1]], [0, 1])


def test_a_refused_batch_changes_nothing():
    classifier = FuzzyARTMAPClassifier().fit([[0], [1]], [0, 1])
    before = classifier.categories()
    with pytest.raises(ValueError, match="not in classes"):
        classifier.partial_fit([[9]], [2], classes=[0, 1])
    assert classifier.categories() == before
