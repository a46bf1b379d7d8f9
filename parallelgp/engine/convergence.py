"""Each island's best and median fitness over the generations, in bounded space."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.method import Arrays

MOST_POINTS, FEWEST_POINTS = 512, 4  # for each island
POINTS_IN_ALL = 1 << 15

Record = NDArray[np.float64]
"""[island][recorded generation][best, median]"""


def recorded_generations(latest: int, n_islands: int) -> range:
    """Those on record once `latest` has run. The step doubles whenever room runs out."""
    return range(0, latest + 1, 1 << (latest // _room(n_islands)).bit_length())


def _room(n_islands: int) -> int:
    return max(FEWEST_POINTS, min(MOST_POINTS, POINTS_IN_ALL // n_islands))


class Recorder:
    """For one rank's islands. What it keeps depends only on the generation and the island count."""

    def __init__(self, n_islands: int, mine: range, generation: int, saved: Record | None) -> None:
        self._n_islands, self._kept = n_islands, recorded_generations(generation, n_islands)
        self._points = np.full((len(mine), _room(n_islands), 2), np.nan)
        if saved is not None:
            self.record[:] = saved[mine.start : mine.stop]

    @property
    def record(self) -> Record:
        return self._points[:, : len(self._kept)]

    def note(self, generation: int, populations: Iterable[Arrays]) -> None:
        kept = recorded_generations(generation, self._n_islands)
        if kept.step > self._kept.step:
            thinned = self.record[:, ::2]
            self._points[:, : thinned.shape[1]] = thinned
        self._kept = kept
        if kept[-1] == generation:
            for points, population in zip(self.record, populations, strict=True):
                points[-1] = _best_and_median(population["fitness"])


def _best_and_median(fitness: NDArray[np.float64]) -> tuple[float, float]:
    """NaN is the least fit, as in migration. One sort is far quicker than `np.median`."""
    negated, middle = np.sort(-fitness), len(fitness) // 2
    return -negated.item(0), -(negated.item(middle) + negated.item(~middle)) / 2
