"""Cutting the feature space into boxes that hold fewer classes."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.schema import Feature
from parallelgp.expression.rounding import round_to_digits
from parallelgp.methods.problem import Labelled
from parallelgp.model.inputs import input_reader

PRESENT_SHARE = 0.02  # of a class
FEWEST_ROWS = 20  # on each side of a cut


class Box(NamedTuple):
    classes: tuple[int, ...]
    limits: dict[int, tuple[float, float]]
    """low < value <= high, by the feature's position and in the user's units."""

    @property
    def n_bounds(self) -> int:
        return sum(math.isfinite(end) for ends in self.limits.values() for end in ends)

    def contains(
        self, n_rows: int, is_above: Callable[[int, float], NDArray[np.bool_]]
    ) -> NDArray[np.bool_]:
        """Which rows lie in it, given a test of a feature against a limit."""
        inside = np.ones(n_rows, bool)
        for feature, (low, high) in self.limits.items():
            inside &= is_above(feature, low) & ~is_above(feature, high)
        return inside


class Cutter:
    def __init__(self, rows: Labelled, features: Sequence[Feature]) -> None:
        self._rows, self._features = rows, features
        self._weights = rows.weights.astype(np.float64)
        totals = np.bincount(rows.codes, self._weights)
        self._least = np.where(totals > 0, totals * PRESENT_SHARE * (1 - 1e-9), np.inf)

    def boxes(self, depth: int) -> list[Box]:
        return self._divide(np.flatnonzero(self._weights), {}, depth)

    def _divide(
        self, rows: NDArray[np.intp], limits: dict[int, tuple[float, float]], depth: int
    ) -> list[Box]:
        held = np.bincount(self._rows.codes[rows], self._weights[rows], len(self._least))
        present = tuple(np.flatnonzero(held >= self._least).tolist()) or (int(held.argmax()),)
        if depth and len(present) > 1 and len(rows) >= 2 * FEWEST_ROWS:
            count, _, feature, cut = min(
                self._best_cut(feature, rows, present) for feature in range(len(self._features))
            )
            if count < len(present) * len(rows):
                low, high = limits.get(feature, (-math.inf, math.inf))
                below = self._values(feature)[rows] <= cut
                return [
                    *self._divide(rows[below], limits | {feature: (low, cut)}, depth - 1),
                    *self._divide(rows[~below], limits | {feature: (cut, high)}, depth - 1),
                ]
        return [Box(present, limits)]

    def _best_cut(
        self, feature: int, rows: NDArray[np.intp], present: Sequence[int]
    ) -> tuple[float, float, int, float]:
        """The classes beside each row, summed; minus the gap; the feature; and the cut."""
        values = self._values(feature)
        rows = rows[values[rows].argsort(kind="stable")]
        values, codes, weights = values[rows], self._rows.codes[rows], self._weights[rows]
        sizes = np.arange(FEWEST_ROWS, len(rows) - FEWEST_ROWS + 1)
        sizes = sizes[values[sizes - 1] < values[sizes]]
        if not len(sizes):
            return math.inf, 0.0, feature, 0.0
        counts = np.zeros(len(sizes), np.int64)
        for code in present:
            running = np.where(codes == code, weights, 0).cumsum()
            below, least = running[sizes - 1], self._least[code]
            counts += (below >= least) * sizes
            counts += (running[-1] - below >= least) * (len(rows) - sizes)
        sizes = sizes[counts == counts.min()]
        half_gaps = values[sizes] / 2 - values[sizes - 1] / 2
        size = sizes[half_gaps.argmax()]
        gap = float(half_gaps.max()) / self._features[feature].spread
        return int(counts.min()), -gap, feature, _midway(*values[size - 1 : size + 1].tolist())

    def _values(self, feature: int) -> NDArray[np.float64]:
        source = self._features[feature].input
        return input_reader(source, self._rows.table.columns[source.column])(slice(None))


def _midway(low: float, high: float) -> float:
    """With few digits."""
    middle, slack = low / 2 + high / 2, high / 100 - low / 100
    shortened = (round_to_digits(middle, digits) for digits in range(1, 18))
    return next((cut for cut in shortened if abs(cut - middle) <= slack and cut < high), low)
