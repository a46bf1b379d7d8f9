"""Percentile bootstrap intervals, at 95%."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from parallelgp.metrics import share

RESAMPLES, RESAMPLES_AT_ONCE = 1000, 50


def ratio_intervals(
    parts: NDArray[Any], wholes: NDArray[Any], seed: int = 0
) -> NDArray[np.float64]:
    """The estimate, low and high of each column's `sum(parts) / sum(wholes)`, resampling rows.

    NaN for a column whose wholes are all 0.
    """
    # Rows that are alike are drawn together, so the time hardly grows with their number.
    kinds, counts = np.unique(np.hstack([parts, wholes]), axis=0, return_counts=True)
    random, kinds = np.random.default_rng(seed), kinds.astype(np.float64)
    sums = [
        random.multinomial(len(parts), counts / len(parts), RESAMPLES_AT_ONCE) @ kinds
        for _ in range(RESAMPLES // RESAMPLES_AT_ONCE)
    ]
    ratios = share(*np.hsplit(np.concatenate(sums), 2))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        low, high = np.nanpercentile(ratios, [2.5, 97.5], axis=0)
    return np.stack([share(*np.hsplit(counts @ kinds, 2)), low, high], axis=1)


def mean_interval(values: ArrayLike, seed: int = 0) -> tuple[float, float, float]:
    """The mean of some results, such as those of ten runs, and its low and high."""
    column = np.asarray(values, np.float64).reshape(-1, 1)
    first = column[0, 0]  # taken out, so that a constant's interval is exactly that constant
    mean, low, high = first + ratio_intervals(column - first, np.ones_like(column), seed)[0]
    return float(mean), float(low), float(high)
