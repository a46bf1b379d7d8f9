"""The epochs of a run, and the step of learning at which each row joins in."""

from typing import NamedTuple

import numpy as np

from parallelgp.methods.multitree.forests import Integers
from parallelgp.methods.problem import Problem

STEPS = 5
PARTS = 3 * STEPS  # of a run; the first third of them are the steps
LONGEST_EPOCH = 100
_LOT_BITS = 10


def default_generations(n_classes: int, n_features: int) -> int:
    """A child has one new tree and seldom a new feature, so more of either takes longer."""
    by_classes = n_classes**2 * max(25, 6 * n_classes)
    return min(max(150, by_classes, min(n_features // 10, 600)), 1300)


class Schedule(NamedTuple):
    generations: int

    def part(self, generation: int) -> int:
        """From 1 to PARTS. A run too short to have them all skips the early ones."""
        return -(-PARTS * generation // self.generations)

    def ends_part(self, generation: int) -> bool:
        return self.part(generation + 1) > self.part(generation)

    def ends_epoch(self, generation: int) -> bool:
        return self.ends_part(generation) or generation % LONGEST_EPOCH == 0

    def is_milestone(self, generation: int) -> bool:
        """Whether the history gets an entry: at the start, at each third, and now and then."""
        ends_third = self.ends_part(generation) and self.part(generation) % STEPS == 0
        return ends_third or generation % (10 * LONGEST_EPOCH) == 0

    def step_after(self, generation: int) -> int:
        return min(STEPS, self.part(generation + 1))


def joining_steps(problem: Problem, codes: Integers, weights: Integers) -> Integers:
    """From 1 to STEPS for each row of the shard. Each step adds an equal part of each class, and
    the first has a row of every class. Collective."""
    n_classes = len(problem.class_weights)
    cells = (codes << _LOT_BITS) + (problem.lots >> (16 - _LOT_BITS))
    counts = np.bincount(cells[weights > 0], minlength=n_classes << _LOT_BITS)
    counts = problem.layout.shard_group.add(counts).reshape(n_classes, -1)
    before, totals = counts.cumsum(axis=1) - counts, counts.sum(axis=1, keepdims=True)
    return np.minimum(STEPS, 1 + STEPS * before // np.maximum(totals, 1)).reshape(-1)[cells]
