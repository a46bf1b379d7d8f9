import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.preprocessing import minmax_scale

from parallelgp.selection import artmap
from parallelgp.selection.artmap import MAX_EPOCHS, Learning, Network


def choices(weights, row, alpha):
    overlaps = np.minimum(np.append(row, 1 - row), weights).sum(axis=1)
    return overlaps / (alpha + weights.sum(axis=1)), overlaps / len(row)


def textbook(rows, codes, learning):
    weights, classes = np.empty((0, 2 * rows.shape[1])), []
    for row, code in [*zip(rows, codes, strict=True)] * learning.epochs:
        coded, vigilance = np.append(row, 1 - row), learning.vigilance
        choice, match = choices(weights, row, learning.alpha)
        for j in np.argsort(-choice, kind="stable"):
            if match[j] >= vigilance:
                if classes[j] == code:
                    weights[j] += learning.beta * (np.minimum(coded, weights[j]) - weights[j])
                    break
                vigilance = match[j] + learning.epsilon
        else:
            weights, classes = np.vstack([weights, coded]), [*classes, code]
    return weights, classes


@pytest.mark.parametrize("n_columns", [1, 3, 17])
@pytest.mark.parametrize(
    "learning",
    [Learning(), Learning(0.8, epochs=2), Learning(0.3, alpha=0.5, beta=0.6, epsilon=0.02)],
)
def test_it_learns_and_predicts_as_the_textbook_does(n_columns, learning, monkeypatch):
    monkeypatch.setattr(artmap, "BLOCK", 70)
    random = np.random.default_rng(n_columns)
    rows, new = random.random((400, n_columns)), random.random((101, n_columns))
    codes = random.integers(5, size=400)
    weights, classes = textbook(rows, codes, learning)
    network = Network.empty(n_columns).taught(rows, codes, learning)
    assert network.codes.tolist() == classes
    np.testing.assert_allclose(network.weights, weights, atol=1e-12)
    expected = [classes[choices(weights, row, learning.alpha)[0].argmax()] for row in new]
    assert network.predict(new, learning.alpha).tolist() == expected


def test_ties_go_to_the_oldest_category():
    random = np.random.default_rng(0)
    rows, codes = random.integers(5, size=(600, 4)) / 4, random.integers(3, size=600)
    weights, classes = textbook(rows, codes, Learning())
    network = Network.empty(4).taught(rows, codes)
    assert network.codes.tolist() == classes
    assert np.array_equal(network.weights, weights)
    assert network.winners(rows).tolist() == [choices(weights, r, 0.001)[0].argmax() for r in rows]


def test_the_worked_example():
    network = Network.empty(1).taught(np.array([[0.2], [0.4], [0.3]]), np.array([0, 0, 1]))
    np.testing.assert_allclose(network.weights, [[0.2, 0.6], [0.3, 0.7]])
    assert network.predict(np.array([[0.3], [0.25]])).tolist() == [1, 0]


def test_a_stable_network_knows_every_iris_and_vigilance_adds_categories():
    X, y = load_iris(return_X_y=True)
    order = np.random.default_rng(0).permutation(len(y))
    rows, y = minmax_scale(X)[order], y[order]
    lax, strict = (
        Network.empty(4).taught(rows, y, Learning(vigilance, epochs=MAX_EPOCHS))
        for vigilance in (0, 0.9)
    )
    assert np.array_equal(lax.predict(rows), y)
    assert len(strict.codes) > len(lax.codes)


def test_one_row_under_two_labels_does_not_add_a_category_each_epoch():
    rows, codes = np.full((2, 3), 0.5), np.array([0, 1])
    assert len(Network.empty(3).taught(rows, codes, Learning(epochs=MAX_EPOCHS)).codes) <= 3
