"""Trees as flat arrays. A population is NODE[tree][position], each tree in postfix order."""

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.hints import either

# A node's kind. UNUSED pads a tree to the population's width; primitive p has kind CALL + p.
# The user's own count from OWN, so that the table can grow and checkpoints keep their meaning.
UNUSED, LEAF, CONSTANT, CALL = range(4)
OWN = 64
KINDS = {name: CALL + index for index, name in enumerate(PRIMITIVES)}
ARITY = np.array([0] * CALL + [primitive.arity for primitive in PRIMITIVES.values()])

# A leaf is scale * (column - centre), and a constant is its scale. `span` counts the nodes of the
# subtree that ends here, so a call's last argument ends just before it, each other a span sooner.
NODE = np.dtype(
    [("kind", "i2"), ("span", "i2"), ("column", "i4"), ("scale", "f4"), ("centre", "f4")]
)
Trees = NDArray[np.void]
TREES = numba.from_dtype(NODE)[:, ::1]


def empty_trees(count: int, max_nodes: int) -> Trees:
    return np.zeros((count, max_nodes), NODE)


def lengths(trees: Trees) -> NDArray[np.int64]:
    out = np.empty(len(trees), np.int64)
    _lengths(np.ascontiguousarray(trees), out)
    return out


def join_trees(*parts: Trees, axis: int = 0) -> Trees:
    """As bytes, since NumPy would copy records a field at a time."""
    return np.concatenate([part.view(np.uint8) for part in parts], axis).view(NODE)


def leaf_trees(columns: NDArray[np.int64], max_nodes: int) -> Trees:
    """A tree for each column, that is just that column."""
    trees = empty_trees(len(columns), max_nodes)
    trees[:, 0] = (LEAF, 1, 0, 1.0, 0.0)
    trees["column"][:, 0] = columns
    return trees


@subroutine
def length(tree: Trees) -> int:
    low, left = 0, len(tree) + 1
    while left > 1:
        half = left >> 1
        low = either(tree[low + half - 1]["kind"] != UNUSED, low + half, low)
        left -= half
    return low


@compiled(types.void, TREES.copy(readonly=True), types.int64[::1])
def _lengths(trees: Trees, out: NDArray[np.int64]) -> None:
    for index in range(len(trees)):
        out[index] = length(trees[index])
