"""Scoring and breeding, against naive NumPy and worked examples."""

import numpy as np
import pytest

from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.kernel.machine import tree_values
from parallelgp.kernel.subtrees import Alphabet
from parallelgp.kernel.tiles import take_rows, to_tiles
from parallelgp.kernel.trees import CALL, CONSTANT, KINDS, LEAF, empty_trees
from parallelgp.kernel.vocabulary import BUILT_IN
from parallelgp.methods.multitree.breeding import breed, random_forests
from parallelgp.methods.multitree.forests import distinct_trees, to_bits, used_features
from parallelgp.methods.multitree.hits import FAULTS, HITS, MISSES, count_hits, make_rows
from parallelgp.methods.multitree.mating import pair_by_features
from parallelgp.methods.multitree.selection import draw_subsets, rewarded
from parallelgp.methods.strictness import strict_vocabulary

ALPHABET = Alphabet(np.array([KINDS[name] for name in ("add", "mul", "div")]), np.arange(5))


@pytest.mark.parametrize("n_rows", [1, 64, 129, 6200])
@pytest.mark.parametrize("members", [1, 2])
def test_counts_equal_naive_ones(n_rows, members):
    random = np.random.default_rng(n_rows)
    x = to_tiles(random.normal(size=(5, n_rows)).round(2))
    codes, weights = random.integers(4, size=n_rows), random.integers(999, size=n_rows)
    trees = random_forests(ALPHABET, (30, 1, 15), None, 1)[:, 0]
    forests = random.integers(30, size=(20, members, 4))
    found = count_hits(trees, forests, make_rows(x, codes, weights, 4), BUILT_IN)

    values = take_rows(tree_values(trees, x), np.arange(n_rows)).T[forests]
    fires, own = (values >= 0).any(axis=1), codes == np.arange(4)[:, None]
    assert (found[:, MISSES] == (fires != own) @ weights).all()
    assert ((found[:, FAULTS] == 0) == np.isfinite(values).all(axis=(1, 3))).all()
    for k in range(4):
        rows = (fires & own).any(axis=1) & (fires.sum(axis=1) == k + 1)
        assert (found[:, HITS, k] == rows @ weights).all()


def test_a_hidden_division_by_zero_shows():
    vocabulary = strict_vocabulary([PRIMITIVES["div"]])
    (div,), tree = vocabulary.chosen, empty_trees(1, 5)
    one = (CONSTANT, 1, 0, 1, 0)
    tree[0] = [one, one, (LEAF, 1, 0, 1, 0), (div, 3, 0, 0, 0), (div, 5, 0, 0, 0)]
    values = tree_values(tree, to_tiles(np.array([[0.0, 4.0]])), vocabulary)
    np.testing.assert_array_equal(values[0, 0, :2], [np.nan, 4])
    assert vocabulary.by_kind[div] is PRIMITIVES["div"]


def test_distinct_trees():
    trees = random_forests(ALPHABET, (50, 1, 31), None, 2)[:, 0]
    forests = trees[np.random.default_rng(0).integers(50, size=(40, 3))]
    firsts, which = distinct_trees(forests)
    assert (forests.reshape(-1, 31)[firsts][which] == forests).all()
    assert len(firsts) == len({tree.tobytes() for tree in forests.reshape(-1, 31)})


@pytest.mark.parametrize(
    ("unfitness", "shares"), [((0, 10, 30), (0, 0.25, 0.75)), ((0, 0, 0), [1 / 3] * 3)]
)
def test_trees_are_drawn_by_unfitness(unfitness, shares):
    forests, parents = random_forests(ALPHABET, (1, 3, 7), None, 0), np.zeros((20_000, 2), int)
    mutated = breed(ALPHABET, forests, np.array([unfitness], float), None, parents, 0)[1]
    drawn = mutated[mutated >= 0]
    assert np.bincount(drawn) / len(drawn) == pytest.approx(shares, abs=0.03)


def test_crossover_keeps_earlier_trees_and_swaps_later_ones():
    forests, parents = random_forests(ALPHABET, (2, 3, 31), None, 5), np.tile([0, 1], (2000, 1))
    children, mutated = breed(ALPHABET, forests, np.array([[0.0, 1, 0]] * 2), None, parents, 0)
    assert (children[:, 0] == forests[0, 0]).all()
    crossed = (children[:, 2] == forests[1, 2]).all(axis=1)
    assert crossed.mean() == pytest.approx(0.75, abs=0.04)
    assert (children[~crossed, 2] == forests[0, 2]).all()
    assert (children[crossed, 1] != forests[0, 1]).any()

    mutants, parent = children[mutated >= 0, 1], forests[0, 1]
    assert (mutants != parent).sum(axis=1).max() == 1
    assert ((mutants["kind"] >= CALL) == (parent["kind"] >= CALL)).all()


def test_the_start_and_mutation_keep_to_the_subset():
    subsets = draw_subsets(6000, np.arange(5), 5, np.random.default_rng(0))
    sizes = np.bincount(np.bitwise_count(subsets[:, 0])) / 6000
    assert sizes == pytest.approx([0, 0.4, 0.3, 0.2, 0.1], abs=0.02)
    forests = random_forests(ALPHABET, (6000, 2, 7), subsets, 0)
    selves = np.arange(6000).repeat(2).reshape(-1, 2)
    children, _ = breed(ALPHABET, forests, np.ones((6000, 2)), subsets, selves, 0)
    for each in forests, children:
        assert (np.bitwise_or.reduce(used_features(each, 5)) == 31).all()
        assert not (used_features(each, 5) & ~subsets).any()


def test_the_reward_for_few_features():
    assert rewarded(0.9, 2, 10, 0) == pytest.approx(1.0474, abs=5e-5)
    assert rewarded(0.9, 2, 10, 1) == 0.9


def test_homogeneous_and_heterogeneous_mates():
    used = to_bits(np.array([[1, 1, 0], [0, 0, 1], [1, 0, 0], [1, 1, 0]], bool))
    fitness, entrants = (
        np.array([0.9, 0.85, 0.8, 0.1]),
        np.array([[0, 1, 2, 3]] * 2 + [[0, 1, 2, 2]]),
    )
    pairs = pair_by_features(entrants, fitness, used, np.array([True, False, True]))
    assert pairs.tolist() == [[0, 3], [0, 2], [0, 2]]
