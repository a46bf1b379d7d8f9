"""Dropping the parts of a tree that decide no training row's sign."""

from typing import Any

import numpy as np
from numba import types

from parallelgp.kernel.breeding import splice
from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.trees import TREES, Trees, empty_trees, length, lengths
from parallelgp.methods.gpce.examiner import Examiner


def shortened(tree: Trees, examiner: Examiner) -> Trees:
    """Replace calls by one of their arguments, the largest saving first. Collective."""
    signs = examiner.signs(tree)
    while size := int(tree["span"].max()) - 1:
        variants = empty_trees(size, len(tree))
        _hoist_each(tree[None], variants)
        variants = variants[~examiner.together(variants, signs).any(axis=1)]
        if not len(variants):
            break
        tree = variants[lengths(variants).argmin()]
    return tree


@compiled(types.void, TREES, TREES)
def _hoist_each(trees: Any, variants: Any) -> None:
    """A variant for each node but the root, in which it takes its parent's place."""
    tree = trees[0]
    for node in range(len(variants)):
        parent = node + 1
        while parent - tree[parent]["span"] >= node:
            parent += 1
        splice(tree, length(tree), parent, tree, np.int64(node), variants[node])
