"""Lists of trees, and their breeding. A population is NODE[list][tree][position].

A list's trees come first, and the spare ones are empty.
"""

from typing import Any

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.breeding import copy_nodes
from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.randomness import (
    COUNTER,
    Counter,
    bell,
    below,
    new_counter,
    restart,
    uniform,
)
from parallelgp.kernel.subtrees import ALPHABET, Alphabet, graft, grow, pick_node
from parallelgp.kernel.trees import CONSTANT, NODE, TREES, UNUSED, Trees, empty_trees, length

FIRST_TREES, MOST_TREES, GENERATIONS_PER_TREE = 2, 12, 3
DEEPEST = 3  # of a new tree
CALL_SHARE = 0.5  # of the points of crossover and mutation
STEP = 0.1
OPERATORS = SUBTREE, SPLICE, RESIZE, TUNE = 0, 1, 2, 3

Lists = NDArray[np.void]
_LISTS, _INTEGERS = numba.from_dtype(NODE)[:, :, ::1], types.int64[::1]


def length_cap(generation: int) -> int:
    return min(MOST_TREES, FIRST_TREES + generation // GENERATIONS_PER_TREE)


def is_tree(lists: Lists) -> NDArray[np.bool_]:
    return lists["kind"][..., 0] != UNUSED


def with_only(lists: Lists, kept: NDArray[np.bool_]) -> Lists:
    """The other trees are removed, and the gaps closed."""
    order = np.argsort(~kept, axis=1, kind="stable")
    masked = lists.view(np.uint8) * kept[..., None]
    return masked[np.arange(len(lists))[:, None], order].view(NODE)


def random_lists(alphabet: Alphabet, count: int, max_nodes: int, key: int) -> Lists:
    lists = np.zeros((count, MOST_TREES, max_nodes), NODE)
    _random_lists(alphabet, key, new_counter(), lists)
    return lists


def breed(
    alphabet: Alphabet,
    lists: Lists,
    parents: NDArray[np.int64],
    cap: int,
    key: int,
    operators: tuple[int, ...] = OPERATORS,
) -> Lists:
    """A child of at most `cap` trees for each pair, by one of the equally likely `operators`."""
    children = np.zeros((len(parents), *lists.shape[1:]), NODE)
    choices, spare = np.array(operators, np.int64), empty_trees(1, lists.shape[2])
    _breed(alphabet, lists, parents, choices, cap, key, new_counter(), spare, children)
    return children


@subroutine
def _count(trees: Trees) -> int:
    n = 0
    while n < len(trees) and trees[n, 0]["kind"] != UNUSED:
        n += 1
    return n


@subroutine
def _append(trees: Trees, start: int, stop: int, child: Trees) -> None:
    """As many as there is room for."""
    at, zero = _count(child), np.int64(0)
    for i in range(min(stop - start, len(child) - at)):
        copy_nodes(trees[start + i], zero, length(trees[start + i]), child[at + i], zero)


@subroutine
def _new_tree(alphabet: Alphabet, counter: Counter, out: Trees) -> int:
    return grow(alphabet, below(counter, DEEPEST + 1), np.bool_(False), counter, out)


@compiled(types.void, ALPHABET, types.int64, COUNTER, _LISTS)
def _random_lists(alphabet: Alphabet, key: int, counter: Counter, out: Lists) -> None:
    for index in range(len(out)):
        restart(counter, key, index)
        for tree in range(FIRST_TREES):
            _new_tree(alphabet, counter, out[index, tree])


@compiled(
    types.void,
    ALPHABET,
    _LISTS,
    types.int64[:, ::1],
    _INTEGERS,
    *[types.int64] * 2,
    COUNTER,
    TREES,
    _LISTS,
)
def _breed(
    alphabet: Alphabet,
    lists: Lists,
    parents: Any,
    operators: Any,
    cap: int,
    key: int,
    counter: Counter,
    spare: Trees,
    children: Lists,
) -> None:
    for index in range(len(children)):
        restart(counter, key, index)
        own, mate, child = lists[parents[index, 0]], lists[parents[index, 1]], children[index, :cap]
        n, n_mate, zero = _count(own), _count(mate), np.int64(0)
        operator, at = operators[below(counter, len(operators))], below(counter, n)
        if n == 0 or (operator == RESIZE and n < cap and (n == 1 or uniform(counter) < 0.5)):
            _append(own, zero, n, child)
            _new_tree(alphabet, counter, child[n])
        elif operator == TUNE:
            _append(own, zero, n, child)
            for tree in range(n):
                for position in range(child.shape[1]):
                    node = child[tree, position]
                    if node["kind"] == CONSTANT:
                        node["scale"] += STEP * (1 + abs(node["scale"])) * bell(counter)
        elif operator == SPLICE:
            _append(own, zero, at + 1, child)
            _append(mate, below(counter, n_mate), n_mate, child)
        else:
            _append(own, zero, at, child)
            if operator == SUBTREE:
                if n_mate and uniform(counter) < 0.5:
                    donor = mate[below(counter, n_mate)]
                    root = pick_node(donor, CALL_SHARE, counter)
                else:
                    donor = spare[0]
                    root = _new_tree(alphabet, counter, donor) - 1
                cut = pick_node(own[at], CALL_SHARE, counter)
                graft(alphabet, own[at], cut, donor, root, child[at])
            _append(own, at + 1, n, child)
