"""Finding the trees that are not finite on some row."""

import numpy as np
from numpy.typing import NDArray

from parallelgp.kernel.machine import tree_sums
from parallelgp.kernel.tiles import WIDTH, Tiles
from parallelgp.kernel.trees import NODE, Trees
from parallelgp.kernel.vocabulary import Vocabulary


def is_unsound(trees: Trees, x: Tiles, vocabulary: Vocabulary) -> NDArray[np.bool_]:
    """In its value, or at a partial primitive, whose overflow a later division could hide."""
    max_nodes, spans = trees.shape[1], trees["span"]
    is_root = spans == spans.max(axis=1, keepdims=True)
    owners, ends = np.nonzero(is_root | np.isin(trees["kind"], vocabulary.partial))
    sizes, steps = spans[owners, ends, None], np.arange(max_nodes)
    nodes = trees.view(np.uint8).reshape(-1, NODE.itemsize)
    places = (owners * max_nodes + ends)[:, None] + np.minimum(1 - sizes + steps, 0)
    subtrees = (nodes[places] * (steps < sizes)[..., None]).view(NODE)[..., 0]
    # Times zero, every finite value vanishes and every other becomes NaN.
    sums = tree_sums(subtrees, x, np.zeros((len(x), 1, WIDTH), np.float32), 0, vocabulary)
    return np.bincount(owners, np.isnan(sums).any(axis=(1, 2)), len(trees)) > 0
