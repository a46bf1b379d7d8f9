"""A tree's fitness: the loss that it would remove, by a score test, less its price."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.randomness import mix
from parallelgp.kernel.sums import Parts, total
from parallelgp.kernel.trees import LEAF, TREES, Trees, length
from parallelgp.methods.terms.head import Floats
from parallelgp.methods.terms.tuning import Tuning

UNFIT = -1e30  # a tree that is constant or overflows
_FLOATS = types.float64[::1]


def judge_trees(
    trees: Trees, sums: Parts, totals: Floats, tuning: Tuning
) -> tuple[Floats, NDArray[np.int64]]:
    """Fitness, and niche: trees that use the same columns for the same class share one."""
    fitness, niches = np.empty(len(trees)), np.empty(len(trees), np.int64)
    prices = tuning.node_price, tuning.weight_price
    _judge(trees, total(sums), totals, tuning.ridge, *prices, fitness, niches)
    return fitness, niches


@compiled(
    types.void,
    TREES,
    types.float64[:, ::1],
    _FLOATS,
    *[types.float64] * 3,
    _FLOATS,
    types.int64[::1],
)
def _judge(
    trees: Trees,
    sums: Floats,
    totals: Floats,
    ridge: float,
    node_price: float,
    weight_price: float,
    fitness: Floats,
    niches: Any,
) -> None:
    n_targets = len(totals)
    n_scores = n_targets // 2
    for i in range(len(trees)):
        mean, mean_square = sums[i, 0] / totals[0], sums[i, n_targets] / totals[0]
        variance = mean_square - mean * mean
        paying, best, best_score = 0.0, 0.0, 0
        for k in range(1, 1 + n_scores):
            linear, squared = sums[i, k], sums[i, n_targets + k]
            centre = linear / (totals[k] + 1e-9)
            pull = sums[i, n_scores + k] - centre * totals[n_scores + k]
            gain = pull * pull / (2 * (squared * 1.0001 - centre * linear + ridge * variance))
            paying += max(gain - weight_price, 0.0)
            if gain > best:
                best, best_score = gain, k
        size, columns = length(trees[i]), np.uint64(0)
        for position in range(size):
            node = trees[i, position]
            columns |= np.uint64(node["kind"] == LEAF) << np.uint64(node["column"] % 61)
        niches[i] = np.int64(mix(mix(columns) + np.uint64(best_score)) >> np.uint64(1))
        gain = paying if paying > 0 else best - weight_price
        usable = variance > 1e-6 + 1e-4 * mean * mean and np.isfinite(paying)
        fitness[i] = gain - node_price * size if usable else UNFIT
