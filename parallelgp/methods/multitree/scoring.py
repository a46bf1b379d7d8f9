"""Scoring forests on the rows of one step."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.kernel.softmax import LABEL, WEIGHT
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.multitree.forests import Forests, Integers, distinct_trees
from parallelgp.methods.multitree.hits import (
    FAULTS,
    HITS,
    MISSES,
    count_hits,
    make_rows,
    whole_weights,
)
from parallelgp.methods.multitree.schedule import STEPS, joining_steps
from parallelgp.methods.problem import Problem
from parallelgp.parallel.layout import share


class Marks(NamedTuple):
    """By individual, as shares of the rows' weight."""

    earned: NDArray[np.float64]
    """f: a row earns 1 / (trees firing) if its own is among them. If it had to fire alone, no
    change to one tree could improve on always answering with the commonest class."""
    unfitness: NDArray[np.float64]
    """By tree. That of a tree that is not finite on all training rows is over 1."""
    faults: Integers
    """The number of such trees."""


class Exam:
    """The rows that are active at a step. Making one is collective."""

    def __init__(self, problem: Problem, step: int, vocabulary: Vocabulary) -> None:
        labels, weights = (
            problem.labels[:, i].reshape(-1)[: len(problem.rows)] for i in (LABEL, WEIGHT)
        )
        codes, totals = labels.astype(np.int64), problem.class_weights
        if step < STEPS:  # classes weigh alike, or a rare one's tree falls silent for good
            weights = weights * np.minimum(totals.mean() / np.where(totals, totals, 1), 1e6)[codes]
        whole = whole_weights(weights)
        whole *= joining_steps(problem, codes, whole) <= step
        n_classes = len(problem.class_weights)
        self._layout, self._vocabulary = problem.layout, vocabulary
        self._rows = make_rows(problem.x, codes, whole, n_classes)
        self._total = max(1, int(self._layout.shard_group.add(whole.sum(keepdims=True))[0]))

    def measure(self, forests: Forests, partner: Forests | None = None) -> Integers:
        """On this rank's shard. With a `partner`, each forest is OR-ed with that one."""
        everyone = forests if partner is None else np.concatenate([forests, partner[None]])
        firsts, which = distinct_trees(everyone)
        members = which[:, None]
        if partner is not None:
            members = np.stack(np.broadcast_arrays(which[:-1], which[-1]), axis=1).copy()
        trees = everyone.reshape(-1, everyone.shape[2]).take(firsts, axis=0)
        return count_hits(trees, members, self._rows, self._vocabulary)

    def marks(self, measures: Integers) -> Marks:
        is_faulty = measures[:, FAULTS] > 0
        earned = (measures[:, HITS] / np.arange(1, 1 + measures.shape[2])).sum(axis=1)
        unfitness = np.where(is_faulty, 2.0, measures[:, MISSES] / self._total)
        return Marks(earned / self._total, unfitness, is_faulty.sum(axis=1))

    def mark_together(self, forests: Forests, partner: Forests | None = None) -> Marks:
        """Of forests that all ranks have. The shard groups split them. Collective."""
        layout = self._layout
        mine = share(len(forests), layout.group_index, layout.n_groups)
        part = slice(mine.start, mine.stop)
        measures = np.zeros((len(forests), 3, forests.shape[1]), np.int64)
        measures[part] = self.measure(forests[part], partner)
        return self.marks(layout.world.add(measures))
