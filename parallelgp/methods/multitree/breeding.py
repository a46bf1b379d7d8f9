"""Making and varying forests. The tree to vary is drawn by its unfitness."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.breeding import copy_nodes
from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.randomness import (
    COUNTER,
    Counter,
    below,
    new_counter,
    restart,
    uniform,
    weighted,
)
from parallelgp.kernel.subtrees import (
    ALPHABET,
    CROSSOVER,
    DEEPEST_START,
    MUTATION,
    Alphabet,
    graft,
    grow_ramped,
    pick_node,
    set_leaf,
)
from parallelgp.kernel.trees import CALL, NODE, Trees, length
from parallelgp.methods.multitree.forests import BITS, FORESTS, INTEGERS, Bits, Forests, Integers

CALL_SHARE = 0.8  # of the points of crossover
MUTATED_SHARE = 0.02  # of a tree's nodes
_EVERY_FEATURE = np.empty((0, 0), np.uint64)


def random_forests(
    alphabet: Alphabet, shape: tuple[int, int, int], subsets: Bits | None, key: int
) -> Forests:
    """With `subsets`, each individual has features from its own alone."""
    forests, spare = np.zeros(shape, NODE), np.empty_like(alphabet.columns)
    subsets = _EVERY_FEATURE if subsets is None else subsets
    _random_forests(alphabet, subsets, key, new_counter(), spare, forests)
    return forests


def breed(
    alphabet: Alphabet,
    forests: Forests,
    unfitness: NDArray[np.float64],
    subsets: Bits | None,
    parents: Integers,
    key: int,
) -> tuple[Forests, Integers]:
    """A child for each pair of parents, and which of its trees was mutated, or -1."""
    children = np.zeros((len(parents), *forests.shape[1:]), NODE)
    mutated, spare = np.full(len(parents), -1), np.empty_like(alphabet.columns)
    odds = np.where(unfitness.any(axis=1, keepdims=True), unfitness, 1.0).cumsum(axis=1)
    subsets = _EVERY_FEATURE if subsets is None else subsets
    _breed(alphabet, forests, odds, subsets, parents, key, new_counter(), spare, children, mutated)
    return children, mutated


@subroutine
def _narrowed(alphabet: Alphabet, subsets: Bits, index: int, spare: Integers) -> Alphabet:
    if len(subsets) == 0:
        return alphabet
    count = np.int64(0)
    for column in alphabet.columns:
        spare[count] = column
        count += np.int64(subsets[index, column >> 6] >> np.uint64(column & 63)) & 1
    return Alphabet(alphabet.kinds, spare[:count], alphabet.arities, alphabet.constant_range)


@subroutine
def _mutate_points(alphabet: Alphabet, tree: Trees, counter: Counter) -> None:
    size = length(tree)
    for _ in range(max(1, round(MUTATED_SHARE * size))):
        node = tree[below(counter, size)]
        old, seen = node["kind"], 0
        if old < CALL:
            set_leaf(alphabet, counter, node)
        for kind in alphabet.kinds:  # each other primitive of this arity is as likely to stay
            if kind != old and alphabet.arities[kind] == alphabet.arities[old]:
                seen += 1
                if below(counter, seen) == 0:
                    node["kind"] = kind


@compiled(types.void, ALPHABET, BITS, types.int64, COUNTER, INTEGERS, FORESTS)
def _random_forests(
    alphabet: Alphabet, subsets: Bits, key: int, counter: Counter, spare: Integers, out: Forests
) -> None:
    for index in range(len(out)):
        restart(counter, key, index)
        own = _narrowed(alphabet, subsets, index, spare)
        for label in range(out.shape[1]):
            grow_ramped(own, np.int64(DEEPEST_START), counter, out[index, label])


@compiled(
    types.void,
    ALPHABET,
    FORESTS,
    types.float64[:, ::1],
    BITS,
    types.int64[:, ::1],
    types.int64,
    COUNTER,
    INTEGERS,
    FORESTS,
    INTEGERS,
)
def _breed(
    alphabet: Alphabet,
    forests: Forests,
    odds: Any,
    subsets: Bits,
    parents: Integers,
    key: int,
    counter: Counter,
    spare: Integers,
    children: Forests,
    mutated: Integers,
) -> None:
    for index in range(len(children)):
        restart(counter, key, index)
        first, mate, child = parents[index, 0], parents[index, 1], children[index]
        drawn, draw = weighted(counter, odds[first]), uniform(counter)
        crosses = draw < CROSSOVER
        for label in range(len(child)):
            tree, donor = forests[first, label], forests[mate, label]
            if crosses and label == drawn:
                cut = pick_node(tree, CALL_SHARE, counter)
                root = pick_node(donor, CALL_SHARE, counter)
                graft(alphabet, tree, cut, donor, root, child[label])
            else:
                source = donor if crosses and label > drawn else tree
                copy_nodes(source, np.int64(0), length(source), child[label], np.int64(0))
        if not crosses and draw < CROSSOVER + MUTATION:
            _mutate_points(_narrowed(alphabet, subsets, first, spare), child[drawn], counter)
            mutated[index] = drawn
