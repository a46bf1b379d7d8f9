import numpy as np
import pytest
from sklearn.datasets import load_iris, load_wine

from parallelgp import GPClassifier, GPTransformer
from parallelgp.kernel.subtrees import Alphabet
from parallelgp.kernel.tiles import to_tiles
from parallelgp.kernel.trees import CONSTANT, KINDS, LEAF, empty_trees
from parallelgp.kernel.vocabulary import BUILT_IN
from parallelgp.methods.helpr import lists, perceptrons
from parallelgp.methods.helpr.method import most_wins
from parallelgp.methods.helpr.soundness import is_unsound
from tests.commands import summary_of, train, write_csv
from tests.methods.accuracy import median_accuracy, splits

ALPHABET = Alphabet(np.array([KINDS["add"], KINDS["mul"]]), np.arange(5))
PARENTS = lists.random_lists(ALPHABET, 40, 15, 0)
PAIRS = np.stack([np.arange(40), np.arange(40)[::-1]], axis=1)


def with_ones(x):
    return np.insert(x, 0, 1, axis=1).astype(np.float32)


def trees_of(each):
    return [tree.tobytes() for tree in each[lists.is_tree(each)]]


@pytest.mark.parametrize("n_classes", [2, 11])
def test_perceptrons_match_a_naive_average(n_classes):
    random = np.random.default_rng(0)
    x, y = with_ones(random.integers(-3, 4, (30, 4))), random.integers(n_classes, size=30)
    weights, order = random.integers(3, size=30), random.permutation(30)[:25]
    current, steps = np.zeros((5, n_classes)), []
    for row in np.tile(order, 20):
        signs = np.where(np.arange(n_classes) == y[row], 1, -1)
        current = current + np.outer(x[row], weights[row] * signs * (x[row] @ current * signs <= 0))
        steps.append(current)
    found = perceptrons.train(x, perceptrons.targets_for(y, weights, n_classes), order)
    assert np.allclose(found[:, :n_classes], np.mean(steps, axis=0), atol=1e-3)
    expected = (x @ found[:, :n_classes]).argmax(axis=1)
    assert (perceptrons.classify(x, found, order, n_classes) == expected[order]).all()


def test_features_are_standardised_and_clipped():
    values = np.append(np.random.default_rng(0).normal(50, 2, 200), 99)
    found = perceptrons.standardised(to_tiles(np.array([values, 0 * values + 7])), 201)
    expected = np.minimum((values - values.mean()) / values.std(), 5)
    assert np.allclose(found.T, [np.ones(201), expected, np.zeros(201)], atol=1e-4)


def test_wild_values_do_not_count_towards_the_spread():
    tame = np.random.default_rng(0).normal(50, 2, 200)
    found = perceptrons.mean_and_spread(np.append(tame, [-999999, 9.97e36]))
    assert found == pytest.approx((tame.mean(), tame.std()))


@pytest.mark.parametrize("shape", ["product", "rings"])
def test_it_learns_what_plain_perceptrons_cannot(shape):
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 2))
    y = (x[:, 0] * x[:, 1] > 0).astype(int)
    if shape == "rings":
        y = random.integers(2, size=300)
        x *= ((1 + y + random.normal(0, 0.1, 300)) / np.hypot(*x.T))[:, None]
    assert median_accuracy(x, y, "helpr", count=3, generations=20) >= 0.9
    for known, new, labels, truth in splits(x, y):
        targets = perceptrons.targets_for(labels, np.ones(210), 2)
        weights = perceptrons.train(with_ones(known), targets, np.arange(210))
        assert (
            np.mean(perceptrons.classify(with_ones(new), weights, np.arange(90), 2) == truth) < 0.75
        )


def test_tuning_changes_constants_only():
    children = lists.breed(ALPHABET, PARENTS, PAIRS, 12, 1, (lists.TUNE,))
    assert ((children != PARENTS) == (PARENTS["kind"] == CONSTANT)).all()
    assert (children["kind"] == PARENTS["kind"]).all()


def test_list_crossover_changes_no_tree():
    children = lists.breed(ALPHABET, PARENTS, PAIRS, 12, 1, (lists.SPLICE,))
    for child, own, mate in zip(map(trees_of, children), PARENTS, PARENTS[::-1], strict=True):
        own, mate = trees_of(own), trees_of(mate)
        assert child in [own[:i] + mate[j:] for i in (1, 2) for j in (0, 1)]


def test_lengths_vary_under_a_rising_cap():
    assert [lists.length_cap(g) for g in (0, 2, 3, 29, 30, 99)] == [2, 2, 3, 11, 12, 12]
    population = PARENTS
    for generation in range(40):
        cap = lists.length_cap(generation)
        population = lists.breed(ALPHABET, population, PAIRS, cap, generation)
        counts = lists.is_tree(population).sum(axis=1)
        assert 1 <= counts.min() < counts.max() <= cap
    assert counts.max() > 4


def test_the_fittest_always_survives_and_the_weak_sometimes():
    fitness = np.arange(100.0)
    chosen = np.array([most_wins(fitness, key) for key in range(30)])
    assert (chosen[:, 0] == 99).all()
    assert chosen.shape == (30, 50)
    assert chosen.min() < 50 < 70 < chosen.mean()


def test_a_division_by_zero_is_found_although_a_second_hides_it():
    trees, divide = empty_trees(2, 6), KINDS["div"]
    a, b = (LEAF, 1, 0, 1, 0), (LEAF, 1, 1, 1, 0)
    trees[0, :5] = [a, a, b, (divide, 3, 0, 0, 0), (divide, 5, 0, 0, 0)]
    trees[1, :3] = [b, a, (divide, 3, 0, 0, 0)]
    x = to_tiles(np.array([[1.0, 2.0], [3.0, 0.0]]))
    assert is_unsound(trees, x, BUILT_IN).tolist() == [True, False]


@pytest.mark.parametrize("limit", [1, 10, 11, 30])
def test_max_size(limit):
    fitted = GPClassifier("helpr", random_state=0, max_size=limit, generations=10)
    assert fitted.fit(*load_wine(return_X_y=True)).size_ <= limit
    assert bool(fitted.model_.terms) == (limit >= 11)


def test_the_features_are_a_transform():
    x, y = load_iris(return_X_y=True)
    fitted = GPTransformer("helpr", random_state=0, generations=10).fit(x, y)
    assert fitted.transform(x).shape == (150, fitted.findings_["features"])
    assert abs(fitted.transform(x * 1e6)).max() < 1e4  # they are clipped


def test_one_group_leaves_no_rows_to_set_aside(tmp_path):
    a = np.random.default_rng(0).normal(size=60)
    data = write_csv(tmp_path / "data.csv", {"a": a, "site": ["one"] * 60, "y": a > 0})
    train(data, "--method", "helpr", "--group", "site", "--test", 0, "--out", tmp_path / "run")
    assert summary_of(tmp_path / "run")["size"] > 1
