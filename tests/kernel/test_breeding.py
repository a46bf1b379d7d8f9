import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.kernel.breeding import Grammar, breed, random_trees
from parallelgp.kernel.trees import ARITY, CONSTANT, LEAF, UNUSED
from parallelgp.kernel.trees import KINDS as TABLE_KINDS
from tests.kernel.naive import flat, random_tree
from tests.model.examples import PROPERTY

ANCHORS = np.array([[0.5, -2, 0, 7], [1.5, 3, 1, 7]], np.float32)
INDICATOR, NEVER_DRAWN = 2, 3
KINDS = TABLE_KINDS | {"three": len(ARITY)}
ARITIES = {KINDS[name]: each.arity for name, each in PRIMITIVES.items()} | {KINDS["three"]: 3}


def grammar_of(names):
    kinds = np.array([KINDS[name] for name in names])
    odds, arities = np.cumsum([1.0, 1, 1, 0]), np.append(ARITY, 3)
    return Grammar(kinds, odds, np.arange(4) == INDICATOR, ANCHORS, arities)


def checked_length(tree, names):
    """Reads the tree as a stack machine would, and counts every span afresh."""
    nodes = [node for node in tree.tolist() if node[0] != UNUSED]
    assert not any(map(any, tree.tolist()[len(nodes) :]))
    stack = []
    for kind, span, column, scale, centre in nodes:
        assert kind in (LEAF, CONSTANT, *map(KINDS.get, names))
        assert np.isfinite(scale + centre)
        if kind == LEAF:
            assert 0 <= column < NEVER_DRAWN
            assert column != INDICATOR or centre in (0, 1)
        stack.append(1 + sum(stack.pop() for _ in range(ARITIES.get(kind, 0))))
        assert span == stack[-1]
    assert stack == [len(nodes)]
    return len(nodes)


@settings(PROPERTY, max_examples=25)
@given(
    st.lists(st.sampled_from(list(KINDS)), min_size=1, max_size=5),
    st.integers(1, 20),
    st.integers(0, 2**62),
)
@example(["abs", "tanh"], 6, 0)
@example(["mul"], 6, 0)
@example(["iflte"], 4, 0)
@example(["iflte"], 14, 0)
@example(["three", "abs"], 9, 0)
@example(["three", "iflte", "add", "abs"], 5, 0)
@example(["three", "iflte", "add", "abs"], 16, 0)
@example(["add", "tanh"], 1, 0)
@example(["add", "tanh"], 2, 0)
@example(["add", "tanh"], 3, 0)
@example(["add", "tanh"], 4, 0)
def test_the_longest_parents_have_well_formed_children(names, max_nodes, key):
    grammar, random = grammar_of(names), np.random.default_rng(key)
    trees = random_trees(grammar, 80, max_nodes + 5, max_nodes, key)
    for generation in range(5):
        sizes = np.array([checked_length(tree, names) for tree in trees])
        longest = np.flatnonzero(sizes >= np.quantile(sizes, 0.8))
        trees = breed(grammar, trees, random.choice(longest, (80, 2)), key + generation)
        assert trees.shape == (80, max_nodes)


def test_parents_that_fill_every_place_have_well_formed_children():
    names, random = ["add", "mul", "tanh", "iflte"], np.random.default_rng(0)
    for _ in range(10):
        parent = flat([random_tree(random, 4, INDICATOR, names)])
        children = breed(grammar_of(names), parent, np.zeros((200, 2), np.int64), 1)
        assert max(checked_length(child, names) for child in children) == parent.shape[1]


@pytest.mark.parametrize(
    ("names", "sizes"),
    [
        (["abs"], {1, 2}),
        (["iflte"], {1, 5}),
        (["three"], {1, 4, 7}),
        (["mul"], {1, 3, 5, 7}),
        (["abs", "mul"], set(range(1, 8))),
    ],
)
def test_random_trees_come_in_every_possible_length(names, sizes):
    trees = random_trees(grammar_of(names), 300, 7, 12, 0)
    assert {checked_length(tree, names) for tree in trees} == sizes


def test_a_child_depends_only_on_its_parents_place_and_key():
    grammar = grammar_of(["add", "abs", "max"])
    trees = random_trees(grammar, 50, 9, 9, 0)
    before, parents = trees.copy(), np.random.default_rng(0).integers(50, size=(200, 2))
    children = breed(grammar, trees, parents, 1)
    assert np.array_equal(trees, before)
    assert np.array_equal(breed(grammar, trees, parents[:70], 1), children[:70])
    for others in breed(grammar, trees, parents, 2), trees[parents[:, 0]]:
        assert (others != children).any(axis=1).mean() > 0.7
