"""A tree's fitness: the loss that it would remove, by a score test, less its price."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.machine import tree_sums
from parallelgp.kernel.randomness import mix
from parallelgp.kernel.sums import total
from parallelgp.kernel.trees import LEAF, TREES, UNUSED, Trees
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.terms.focus import Rows
from parallelgp.methods.terms.head import Floats
from parallelgp.methods.terms.tariff import Tariff

UNFIT = -1e30
VARIANCE_FLOOR = 0.01  # added to a term's, so that the ridge holds back one that touches few rows
_FLOATS = types.float64[::1]


def gains_on(rows: Rows, trees: Trees, vocabulary: Vocabulary, tariff: Tariff) -> Floats:
    """`tree_gains`, on rows that this rank has all of."""
    sums = tree_sums(trees, rows.x, rows.targets, 1 + len(rows.totals) // 2, vocabulary)
    return tree_gains(trees, total(sums), rows.totals, tariff)[0]


def fitness_on(rows: Rows, trees: Trees, vocabulary: Vocabulary, tariff: Tariff) -> Floats:
    return gains_on(rows, trees, vocabulary, tariff) - tariff.prices(trees)


def tree_gains(
    trees: Trees, sums: Floats, totals: Floats, tariff: Tariff
) -> tuple[Floats, NDArray[np.int64]]:
    """The gain after the weights' prices, and the niche: its columns and its best class.

    `sums` are from `tree_sums` on targets that add up to `totals`: the weight, each score's
    curvature, then each score's residual. A tree that is constant or overflows is UNFIT.
    """
    gains, niches = np.empty(len(trees)), np.empty(len(trees), np.int64)
    _gains(trees, sums, totals, tariff.ridges, tariff.weight_price, gains, niches)
    return gains, niches


def varies(mean: Any, variance: Any) -> Any:
    """By enough for float32 to measure it."""
    return variance > 1e-6 + 1e-4 * mean * mean


_varies = subroutine(varies)


@compiled(
    types.void,
    TREES,
    types.float64[:, ::1],
    _FLOATS,
    _FLOATS,
    types.float64,
    _FLOATS,
    types.int64[::1],
)
def _gains(
    trees: Trees,
    sums: Floats,
    totals: Floats,
    ridges: Floats,
    weight_price: float,
    gains: Floats,
    niches: Any,
) -> None:
    n_targets = len(totals)
    n_scores = n_targets // 2
    for i in range(len(trees)):
        size, columns = 0, np.uint64(0)
        for node in trees[i]:
            if node["kind"] == UNUSED:
                break
            bit = np.uint32(node["column"]) % np.uint32(61)
            size, columns = size + 1, columns | np.uint64(node["kind"] == LEAF) << np.uint64(bit)
        mean = sums[i, 0] / totals[0]
        variance = sums[i, n_targets] / totals[0] - mean * mean
        ridge = ridges[size] * (variance + VARIANCE_FLOOR)
        paying, best, best_score = 0.0, 0.0, 0
        for k in range(1, 1 + n_scores):
            linear, squared = sums[i, k], sums[i, n_targets + k]
            centre = linear / (totals[k] + 1e-9)
            pull = sums[i, n_scores + k] - centre * totals[n_scores + k]
            # The margin keeps rounding from making the curvature vanish.
            gain = pull * pull / (2 * (squared * 1.0001 - centre * linear + ridge))
            paying += max(gain - weight_price, 0.0)
            if gain > best:
                best, best_score = gain, k
        gain = paying if paying > 0 else best - weight_price
        gains[i] = gain if _varies(mean, variance) and np.isfinite(paying) else UNFIT
        niches[i] = np.int64(mix(mix(columns) + np.uint64(best_score)) >> np.uint64(1))
