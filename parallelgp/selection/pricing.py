"""What a subset pays for its columns, in units of its accuracy's chance variation.

Among thousands of subsets, some noise always seems to help. So a column that tells nothing about
the labels on its own pays much more, which a real interaction easily earns.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import chdtrc

from parallelgp.selection.sample import Sample

PER_COLUMN, PER_SILENT_COLUMN = 0.03, 2.0
SIGNIFICANCE = 0.02
BINS = 4


def price(
    accuracy: NDArray[np.float64],
    n_rows: int,
    n_columns: NDArray[np.int64],
    n_silent: NDArray[np.int64],
) -> NDArray[np.float64]:
    """The silent columns' part grows slowly, or a search would shed them before they could meet."""
    chance = np.sqrt((1 - accuracy) * n_rows + 1) / n_rows
    return chance * (PER_COLUMN * n_columns + PER_SILENT_COLUMN * np.log1p(n_silent))


def silent_columns(sample: Sample, owners: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Those with no feature whose quartiles are related to the classes, by a chi-squared test."""
    codes = np.unique(sample.codes, return_inverse=True)[1]
    chances = np.array([_chance_of_independence(feature, codes) for feature in sample.x.T])
    return np.bincount(owners, chances * np.bincount(owners)[owners] < SIGNIFICANCE) == 0


def _chance_of_independence(values: NDArray[np.float32], codes: NDArray[np.int64]) -> float:
    """A value that fills a quartile, such as an indicator's 0, gets a bin to itself."""
    ordered, n_classes = np.sort(values), codes.max() + 1
    below, up_to = (ordered.searchsorted(values, side) for side in ("left", "right"))
    is_common = (up_to - below) * BINS >= len(values)
    bins = 2 * (below * BINS // len(values)) + is_common
    counts = np.bincount(bins * n_classes + codes, minlength=2 * BINS * n_classes)
    counts = counts.reshape(-1, n_classes)
    counts = counts[counts.any(axis=1)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(values)
    freedom = (len(counts) - 1) * (n_classes - 1)
    return float(chdtrc(freedom, ((counts - expected) ** 2 / expected).sum())) if freedom else 1.0
