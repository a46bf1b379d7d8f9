import numpy as np
import pytest

from parallelgp.kernel.subtrees import DEPTH_LIMIT, Alphabet, breed_subtrees, ramped_trees
from parallelgp.kernel.trees import ARITY, KINDS, LEAF, UNUSED, lengths


def alphabet(*names):
    return Alphabet(np.array([KINDS[name] for name in names]), np.array([3, 5]))


def depth(tree):
    """It also checks the spans."""
    stack = []
    for node in tree[tree["kind"] != UNUSED]:
        arguments = [stack.pop() for _ in range(ARITY[node["kind"]])]
        assert node["span"] == 1 + sum(span for span, _ in arguments)
        stack.append((node["span"], max((1 + below for _, below in arguments), default=0)))
    [(_, deepest)] = stack
    return deepest


def test_the_first_trees_are_ramped_and_half_are_full():
    trees = ramped_trees(alphabet("add", "mul"), 600, 127, key=1)
    depths = np.array([depth(tree) for tree in trees])
    full = lengths(trees) == 2 ** (depths + 1) - 1
    assert depths.max() == 6
    assert all(40 < np.sum(full & (depths == each)) < 90 for each in (3, 4, 5, 6))
    assert set(trees["column"][trees["kind"] == LEAF]) == {3, 5}


@pytest.mark.parametrize("max_nodes", [1, 2, 7, 150])
@pytest.mark.parametrize("names", [("add", "sin", "iflte"), ("sin",), ("div",)])
def test_children_are_whole_trees_within_the_limits(names, max_nodes):
    trees = ramped_trees(alphabet(*names), 60, max_nodes, key=2)
    for key in range(15):
        order = np.argsort([-depth(tree) for tree in trees])
        parents = order[np.random.default_rng(key).integers(20, size=(60, 2))]
        trees = breed_subtrees(alphabet(*names), trees, parents, key)
    deepest = max(map(depth, trees))
    assert deepest == DEPTH_LIMIT if max_nodes == 150 else deepest < max_nodes


def test_without_crossover_or_mutation_children_are_copies():
    trees, parents = ramped_trees(alphabet("add"), 9, 31, key=3), np.arange(8).reshape(4, 2)
    assert (breed_subtrees(alphabet("add"), trees, parents, 0, 0.0, 0.0) == trees[:8:2]).all()
    assert (breed_subtrees(alphabet("add"), trees, parents, 0, 1.0, 0.0) != trees[:8:2]).any()
