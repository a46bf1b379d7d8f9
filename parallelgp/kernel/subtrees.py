"""The textbook operators on trees: ramped half-and-half, subtree crossover and subtree mutation.

A leaf is a plain column or a constant, and a lone leaf has depth 0. The subroutines are for methods
that breed in their own way.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.breeding import copy_nodes, splice
from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.randomness import COUNTER, Counter, below, new_counter, restart, uniform
from parallelgp.kernel.trees import ARITY, CALL, CONSTANT, LEAF, TREES, Trees, empty_trees, length

SHALLOWEST, DEEPEST_START, DEPTH_LIMIT, MUTATION_DEPTH = 2, 6, 12, 3
CROSSOVER, MUTATION = 0.75, 0.15  # the other children are copies
CALL_SHARE = 0.9  # of the points of crossover
CONSTANT_SHARE = 0.25  # of the leaves
_LEVEL_BITS = 3  # one integer counts the arguments that are still owed at each depth


class Alphabet(NamedTuple):
    kinds: NDArray[np.int64]
    columns: NDArray[np.int64]
    arities: NDArray[np.int64] = ARITY
    constant_range: float = 2.0
    """Constants are drawn evenly between minus this and this."""


ALPHABET = types.NamedTuple((*[types.int64[::1]] * 3, types.float64), Alphabet)


def ramped_trees(
    alphabet: Alphabet, count: int, max_nodes: int, key: int, deepest: int = DEEPEST_START
) -> Trees:
    trees = empty_trees(count, max_nodes)
    _ramped_trees(alphabet, deepest, key, new_counter(), trees)
    return trees


def breed_subtrees(
    alphabet: Alphabet,
    trees: Trees,
    parents: NDArray[np.int64],
    key: int,
    crossover: float = CROSSOVER,
    mutation: float = MUTATION,
) -> Trees:
    """A child for each pair of parents. One that would be too large or deep is the first parent."""
    children, spare = empty_trees(len(parents), trees.shape[1]), empty_trees(1, trees.shape[1])
    _breed(alphabet, trees, parents, crossover, mutation, key, new_counter(), spare, children)
    return children


@subroutine
def set_leaf(alphabet: Alphabet, counter: Counter, node: Any) -> None:
    node.kind, node.span, node.column, node.scale, node.centre = LEAF, 1, 0, 1.0, 0.0
    if uniform(counter) < CONSTANT_SHARE:
        node.kind, node.scale = CONSTANT, alphabet.constant_range * (2 * uniform(counter) - 1)
    else:
        node.column = alphabet.columns[below(counter, len(alphabet.columns))]


@subroutine
def _next_level(owed: int, level: int, arity: int) -> tuple[int, int]:
    """Step past a node, from the root down: the new `owed`, and the next node's depth or -1."""
    owed += (arity << (_LEVEL_BITS * (level + 1))) - (1 << (_LEVEL_BITS * level))
    level += 1
    while level >= 0 and not owed >> (_LEVEL_BITS * level):
        level -= 1
    return owed, level


@subroutine
def grow(alphabet: Alphabet, deepest: int, full: bool, counter: Counter, out: Trees) -> int:
    """Write a random tree that fits in `out`, and return its length."""
    size, promised, owed, level = 0, 1, np.int64(1), np.int64(0)
    while level >= 0:
        kind = alphabet.kinds[below(counter, len(alphabet.kinds))]
        branches = level < deepest and (full or level == 0 or uniform(counter) < 0.5)
        node = out[size]
        if branches and promised + alphabet.arities[kind] <= len(out):
            node["kind"], node["column"], node["scale"], node["centre"] = kind, 0, 0.0, 0.0
            promised += alphabet.arities[kind]
        else:
            set_leaf(alphabet, counter, node)
        owed, level = _next_level(owed, level, alphabet.arities[node["kind"]])
        size += 1
    for i in range(size // 2):  # the root came first, and postfix order has it last
        a, b = out[i], out[size - 1 - i]
        a["kind"], b["kind"] = b["kind"], a["kind"]
        a["column"], b["column"] = b["column"], a["column"]
        a["scale"], b["scale"] = b["scale"], a["scale"]
    for end in range(size):
        span = 1
        for _ in range(alphabet.arities[out[end]["kind"]]):
            span += out[end - span]["span"]
        out[end]["span"] = span
    return size


@subroutine
def grow_ramped(alphabet: Alphabet, deepest: int, counter: Counter, out: Trees) -> int:
    shallowest = min(SHALLOWEST, deepest)
    depth = shallowest + below(counter, deepest - shallowest + 1)
    return grow(alphabet, depth, uniform(counter) < 0.5, counter, out)


@subroutine
def _reach(alphabet: Alphabet, tree: Trees, root: int, stop: int) -> tuple[int, int]:
    """Going down from `root` to the node at `stop`: that node's depth, and the greatest so far."""
    owed, level, deepest = np.int64(1), np.int64(0), 0
    for at in range(root, stop, -1):
        owed, level = _next_level(owed, level, alphabet.arities[tree[at]["kind"]])
        deepest = max(deepest, level)
    return int(level), deepest


@subroutine
def pick_node(tree: Trees, call_share: float, counter: Counter) -> int:
    """A call, with this chance if the tree has one, and otherwise a leaf."""
    size = length(tree)
    wants_call = size > 1 and uniform(counter) < call_share
    while True:
        at = below(counter, size)
        if (tree[at]["kind"] >= CALL) == wants_call:
            return at


@subroutine
def graft(alphabet: Alphabet, tree: Trees, cut: int, donor: Trees, root: int, child: Trees) -> None:
    """Into an empty `child`, write `tree` with the donor's subtree at `root` for its own at `cut`.

    If that would be too large or too deep, write `tree` as it is.
    """
    size = length(tree)
    height = _reach(alphabet, donor, root, root + 1 - donor[root]["span"])[1]
    fits = size - tree[cut]["span"] + donor[root]["span"] <= len(child)
    if fits and _reach(alphabet, tree, size - 1, cut)[0] + height <= DEPTH_LIMIT:
        splice(tree, size, cut, donor, root, child)
    else:
        copy_nodes(tree, np.int64(0), size, child, np.int64(0))


@compiled(types.void, ALPHABET, types.int64, types.int64, COUNTER, TREES)
def _ramped_trees(alphabet: Alphabet, deepest: int, key: int, counter: Counter, out: Trees) -> None:
    for index in range(len(out)):
        restart(counter, key, index)
        grow_ramped(alphabet, deepest, counter, out[index])


@compiled(
    types.void,
    ALPHABET,
    TREES,
    types.int64[:, ::1],
    types.float64,
    types.float64,
    types.int64,
    COUNTER,
    TREES,
    TREES,
)
def _breed(
    alphabet: Alphabet,
    trees: Trees,
    parents: NDArray[np.int64],
    crossover: float,
    mutation: float,
    key: int,
    counter: Counter,
    spare: Trees,
    children: Trees,
) -> None:
    for index in range(len(children)):
        restart(counter, key, index)
        tree, donor, draw = trees[parents[index, 0]], trees[parents[index, 1]], uniform(counter)
        cut = pick_node(tree, CALL_SHARE, counter)
        if draw < crossover:
            root = pick_node(donor, CALL_SHARE, counter)
        elif draw < crossover + mutation:
            donor, depth = spare[0], below(counter, MUTATION_DEPTH + 1)
            root = grow(alphabet, depth, np.bool_(False), counter, donor) - 1
        else:
            donor, root = tree, cut
        graft(alphabet, tree, cut, donor, root, children[index])
