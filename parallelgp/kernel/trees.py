"""Trees as flat arrays. A population is NODE[tree][position], each tree in postfix order."""

import numba
import numpy as np
from numpy.typing import NDArray

from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.kernel.compiler import subroutine

# A node's kind. UNUSED pads a tree to the population's width; primitive p has kind CALL + p.
# A `Vocabulary` numbers the user's own primitives on from there.
UNUSED, LEAF, CONSTANT, CALL = range(4)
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
    return trees["span"].max(axis=1).astype(np.int64)


def leaf_trees(columns: NDArray[np.int64], max_nodes: int) -> Trees:
    """A tree for each column, that is just that column."""
    trees = empty_trees(len(columns), max_nodes)
    trees[:, 0] = (LEAF, 1, 0, 1.0, 0.0)
    trees["column"][:, 0] = columns
    return trees


@subroutine
def length(tree: Trees) -> int:
    low, high = 0, len(tree)
    while low < high:
        middle = (low + high) // 2
        if tree[middle]["kind"] == UNUSED:
            high = middle
        else:
            low = middle + 1
    return low
