"""Putting trees to the training rows: what they should do on each row, and how well they do it."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.engine.method import Stream
from parallelgp.kernel.machine import tree_values
from parallelgp.kernel.tiles import Tiles, to_tiles
from parallelgp.kernel.trees import CONSTANT, Trees, empty_trees
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.gpce.feeding import Feed
from parallelgp.methods.gpce.misses import Misses, count_misses
from parallelgp.methods.gpce.partition import Box
from parallelgp.methods.problem import Problem
from parallelgp.parallel.layout import share

NOT_FINITE = -1.0  # the fitness of a tree that is so on any training row
TIE_BREAK = 1e-13  # for each node


class Examiner:
    """Everything but `misses` and `fitness` is collective."""

    def __init__(self, problem: Problem, settings: Settings, vocabulary: Vocabulary) -> None:
        self._problem, self._settings, self._vocabulary = problem, settings, vocabulary
        self._box: Box | None = None
        self._lesson: tuple[int, Fraction] | None = None

    def present(self, box: Box, label: int, prefix: Fraction) -> None:
        """From now on, fitness is for this class, on this share of its sequence in the box."""
        problem, feeding = self._problem, self._settings.feeding
        if box is self._box and (label, prefix) == self._lesson:
            return
        weights = self._column(problem.labels, 1)
        if box is not self._box:
            codes = self._column(problem.labels, 0).astype(np.int32)
            self._inside = box.contains(len(codes), self._is_above)
            held, key = self._inside & (weights > 0), Stream(self._settings.seed, 0).key("feed")
            shards = problem.layout.shard_group
            self.feed = Feed(codes, held, box.classes, feeding == "plain", shards, key)
        self._box, self._lesson = box, (label, prefix)
        targets = self.feed.occurrences(label, prefix) * weights
        own, other = self._aim_at(targets)
        if feeding == "balanced" and own and other:
            own, other = self._aim_at(np.where(targets > 0, targets * (other / own), targets))
        self._total = max(1, own + other)

    def misses(self, trees: Trees) -> Misses:
        """On this rank's shard."""
        return count_misses(trees, self._problem.x, self._targets, self._vocabulary)

    def fitness(self, misses: Misses, lengths: NDArray[np.int64]) -> NDArray[np.float64]:
        """The weighted share of right signs. Of two equal trees, the smaller is just ahead."""
        hits = np.where(misses[:, 1], NOT_FINITE, 1 - misses[:, 0] / self._total)
        return hits - TIE_BREAK * lengths

    def signs(self, tree: Trees) -> Tiles:
        """Targets that ask for the tree's own sign on each row in the box."""
        values = self._column(tree_values(tree[None], self._problem.x, self._vocabulary), 0)
        return to_tiles((np.where(values >= 0, 1, -1) * self._inside)[None], 0)

    def together(self, trees: Trees, targets: Tiles | None = None) -> Misses:
        """On all rows, for trees that every rank has. Each shard group takes some of them."""
        layout, targets = self._problem.layout, self._targets if targets is None else targets
        mine = share(len(trees), layout.group_index, layout.n_groups)
        part, misses = slice(mine.start, mine.stop), np.zeros((len(trees), 2), np.int64)
        misses[part] = count_misses(trees[part], self._problem.x, targets, self._vocabulary)
        return layout.world.add(misses)

    def _aim_at(self, targets: NDArray[np.float32]) -> list[int]:
        """The weight of the own rows and of the others: what the two constant signs miss."""
        self._targets, constants = to_tiles(targets[None], 0), empty_trees(2, 1)
        constants[:, 0] = [(CONSTANT, 1, 0, sign, 0.0) for sign in (-1.0, 1.0)]
        return self._problem.layout.shard_group.add(self.misses(constants))[:, 0].tolist()

    def _column(self, tiles: Tiles, column: int) -> NDArray[np.float32]:
        return tiles[:, column].ravel()[: len(self._problem.rows)]

    def _is_above(self, position: int, limit: float) -> NDArray[np.bool_]:
        feature = self._problem.schema.features[position]
        standardised = np.float64((limit - feature.centre) / feature.spread)
        return self._column(self._problem.x, position) > standardised
