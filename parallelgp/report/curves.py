"""Shares with their intervals, and the ROC and calibration curves."""

from math import nan
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.metrics import wilson_interval

Floats = NDArray[np.float64]
Z_95 = 1.959963984540054


class Share(NamedTuple):
    """With its 95% Wilson interval. NaN if there are no rows."""

    value: float
    low: float
    high: float
    hits: int
    rows: int


def share(hits: int, rows: int) -> Share:
    hits, rows = int(hits), int(rows)
    if not rows:
        return Share(nan, nan, nan, 0, 0)
    return Share(hits / rows, *wilson_interval(hits / rows, rows, Z_95), hits, rows)


class Roc(NamedTuple):
    false_positive_rates: Floats
    true_positive_rates: Floats
    area: float


def roc(is_positive: NDArray[np.bool_], probabilities: Floats) -> Roc | None:
    """None unless there are rows of both kinds. Rows that tie move the curve together."""
    if is_positive.all() or not is_positive.any():
        return None
    levels, level_of_row = np.unique(-probabilities, return_inverse=True)
    false, true = (
        np.bincount(level_of_row[rows] + 1, minlength=len(levels) + 1).cumsum() / rows.sum()
        for rows in (~is_positive, is_positive)
    )
    return Roc(false, true, float(np.trapezoid(true, false)))


def calibration(
    happened: NDArray[np.bool_], probabilities: Floats, n_bins: int
) -> list[tuple[float, Share]]:
    """For each of the equally wide bins that has rows: the mean forecast, and what was observed."""
    bins = np.linspace(0, 1, n_bins + 1)[1:-1].searchsorted(probabilities)
    return [
        (float(probabilities[rows].mean()), share(happened[rows].sum(), rows.sum()))
        for rows in (bins == each for each in np.unique(bins))
    ]
