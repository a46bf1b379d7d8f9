"""Incremental learning: the generations of each search, and their stages."""

import math
from fractions import Fraction
from typing import NamedTuple

from parallelgp.config import Settings
from parallelgp.parallel.layout import share

GENERATIONS = 60  # for each search, by default
LONGEST_EPOCH = 10  # generations between looks at the best tree of all islands


class Schedule(NamedTuple):
    """Of one search. Its generations count from 0, and its stages from 1."""

    generations: int
    increment: Fraction

    @classmethod
    def of(cls, search: int, n_searches: int, settings: Settings) -> "Schedule":
        planned = settings.generations
        generations = GENERATIONS if planned is None else len(share(planned, search, n_searches))
        return cls(generations, Fraction(settings.increment).limit_denominator(10**6))

    @property
    def n_stages(self) -> int:
        return math.ceil(1 / self.increment)

    def stage(self, generation: int) -> int:
        if self.generations < 2:  # the rule below would never get to all rows
            return self.n_stages
        return min(self.n_stages, 1 + 2 * generation * (self.n_stages - 1) // self.generations)

    def share(self, generation: int) -> Fraction:
        """Of the sequence of rows."""
        return min(Fraction(1), self.stage(generation) * self.increment)

    def epoch_end(self, generation: int) -> int:
        """The first generation of the next epoch, for one that starts here."""
        latest = min(generation + LONGEST_EPOCH, self.generations)
        later = range(generation + 1, latest)
        return next((g for g in later if self.stage(g) > self.stage(generation)), latest)
