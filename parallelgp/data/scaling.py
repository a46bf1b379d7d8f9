"""A centre and a spread for each numeric column, at any magnitude."""

import math
import sys

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.summary import Summary
from parallelgp.data.table import Table

TAIL = 0.005  # the share of values at each end that is pulled in before measuring the spread
FEWEST_TO_WINSORISE = 20
WILD = 10  # typical deviations; a standard deviation beyond this measures the outliers alone


def centres_and_spreads(summary: Summary, pilot: Table) -> dict[str, tuple[float, float]]:
    """For each numeric column that varies. The centre is a short constant near the median."""
    lows, highs = summary.numbers["low"], summary.numbers["high"]
    ranges = {
        name: (low, high)
        for name, low, high in zip(summary.numeric_names, lows, highs, strict=True)
        if low < high
    }
    names = list(ranges)
    scales = {}
    for part, values in pilot.blocks(names):
        for name, median, spread in zip(names[part], *_measure(values), strict=True):
            low, high = ranges[name]
            centre = low / 2 + high / 2 if math.isnan(median) else median
            spread = min(max(spread or high - low, sys.float_info.min), sys.float_info.max)
            scales[name] = _shorten(centre, spread), spread
    return scales


def _measure(values: NDArray[np.float64]) -> tuple[list[float], list[float]]:
    """Each column's median (NaN if it is empty) and spread (0 if it is constant)."""
    values = np.sort(np.pad(values, ((0, 0), (0, 1)), constant_values=np.nan))  # NaN sorts last
    counts = np.count_nonzero(~np.isnan(values), axis=1, keepdims=True)

    def ranked(rank: NDArray[np.intp]) -> NDArray[np.float64]:
        return np.take_along_axis(values, rank, axis=1)

    medians = ranked((counts - 1) // 2) / 2 + ranked(counts // 2) / 2

    def deviation(tail: NDArray[np.intp]) -> NDArray[np.float64]:
        low, high = ranked(tail), ranked(counts - 1 - tail)
        _, exponent = np.frexp(np.maximum(-low, high))  # scaled below 1, squares cannot overflow
        scaled = np.ldexp(np.clip(values, low, high), -exponent)
        scaled -= np.nansum(scaled, axis=1, keepdims=True) / np.maximum(counts, 1)
        variance = np.nansum(scaled * scaled, axis=1, keepdims=True) / np.maximum(counts, 1)
        return np.where(low < high, np.ldexp(np.sqrt(variance), exponent), 0.0)

    tail = np.where(counts >= FEWEST_TO_WINSORISE, np.ceil(counts * TAIL), 0).astype(np.intp)
    spreads = deviation(tail)
    if not spreads.all():
        spreads = np.where(spreads > 0, spreads, deviation(np.zeros_like(tail)))
    with np.errstate(over="ignore"):
        distances = np.sort(np.where(values == medians, np.nan, abs(values - medians)))
        middle = np.count_nonzero(~np.isnan(distances), axis=1, keepdims=True) // 2
        typical = np.take_along_axis(distances, middle, axis=1)
        spreads = np.where(spreads > WILD * typical, 3 * typical, spreads)
    return medians.ravel().tolist(), spreads.ravel().tolist()


def _shorten(centre: float, spread: float) -> float:
    """Rounds at the spread's second digit, which moves it by at most a twentieth of the spread."""
    try:
        return round(centre, 1 - math.floor(math.log10(spread))) + 0.0
    except OverflowError:
        return centre
