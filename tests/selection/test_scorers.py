import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB

from parallelgp.kernel.tiles import WIDTH
from parallelgp.selection.nearest import nearest_rows
from parallelgp.selection.pricing import silent_columns
from parallelgp.selection.sample import Sample
from parallelgp.selection.scorers import make_scorer
from parallelgp.selection.vote import SoftNeighbour

SIZES = [2, WIDTH - 1, WIDTH, 2 * WIDTH + 3]


def sample_of(x, codes, lots=None, weights=None):
    lots = np.arange(len(x)) if lots is None else lots
    weights = np.ones(len(x)) if weights is None else weights
    return Sample(np.float32(x), np.int64(codes), weights, np.uint64(lots))


@pytest.mark.parametrize("n_rows", SIZES)
def test_the_nearest_row_is_the_first_of_equals(n_rows):
    rows, queries = np.split(np.random.default_rng(0).integers(4, size=(n_rows + 50, 4)), [n_rows])
    expected = ((queries[:, None] - rows) ** 2).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(nearest_rows(np.float32(rows), np.float32(queries)), expected)


@pytest.mark.parametrize("n_rows", SIZES)
@pytest.mark.parametrize("group_size", [1, 3])
def test_the_soft_vote_agrees_with_numpy(n_rows, group_size):
    random = np.random.default_rng(n_rows)
    x, codes = random.random((n_rows, 7)).round(1), random.integers(3, size=n_rows)
    lots, weights = np.arange(n_rows) % max(2, n_rows // group_size), random.random(n_rows)
    accuracy = SoftNeighbour(sample_of(x, codes, lots, weights))
    for kept in np.eye(7, dtype=bool)[2], np.arange(7) % 3 > 0:
        distances = ((x[:, None, kept] - x[:, kept]) ** 2).sum(axis=2)
        votes = (distances + 0.01) ** -8 * (lots[:, None] != lots)
        shares = (votes * (codes[:, None] == codes)).sum(axis=1) / votes.sum(axis=1)
        assert accuracy(kept) == pytest.approx(np.average(shares, weights=weights), abs=1e-5)


def test_equal_rows_vote_on_their_class():
    rows = sample_of([[0], [0], [0], [1]], [0, 1, 1, 0])
    found = make_scorer("neighbour", 0, "ab").predict(rows, np.float32([[0.1], [0.9]]))
    assert found.codes.tolist() == [1, 0]


def test_a_classifier_is_validated_on_folds_of_whole_groups():
    random = np.random.default_rng(0)
    codes, lots = np.arange(90) % 2, np.arange(90) % 3  # three groups can only be the three folds
    sample = sample_of(random.normal(size=(90, 3)) + codes[:, None], codes, lots)
    predicted = cross_val_predict(GaussianNB(), sample.x[:, 1:], codes, cv=PredefinedSplit(lots))
    accuracy = make_scorer(GaussianNB(), 0, ["well", "ill"]).validator(sample, 0)
    assert accuracy(np.array([False, True, True])) == pytest.approx(np.mean(predicted == codes))


@pytest.mark.parametrize("labels", [[1, 2], [2, 1], ["b", "a"]])
def test_a_classifiers_parameters_name_the_users_labels(labels):
    classifier = LogisticRegression(class_weight={labels[0]: 100})
    rows = sample_of([[0], [1], [1], [0]], [0, 1, 1, 1])
    assert make_scorer(classifier, 0, labels).predict(rows, rows.x).codes.tolist() == [0] * 4


def test_the_soft_vote_is_sound_on_twins_among_many_columns():
    x = np.random.default_rng(0).integers(2, size=(20, 2000)).repeat(2, axis=0)
    assert SoftNeighbour(sample_of(x, np.arange(40) // 2))(np.ones(2000, bool)) == pytest.approx(1)


def test_a_column_is_silent_unless_it_tells_something_alone():
    random = np.random.default_rng(0)
    x = random.random((600, 204))
    codes = abs(x[:, 0] - 0.5) > 0.25  # the classes' means are equal
    x[:, 1], x[:, 2], x[:, 3] = codes & (x[:, 1] < 0.1), ~codes | (x[:, 2] > 0.1), 0
    silent = silent_columns(sample_of(x, codes), np.arange(204))
    assert silent[:4].tolist() == [False, False, False, True]
    assert silent[4:].mean() > 0.95
