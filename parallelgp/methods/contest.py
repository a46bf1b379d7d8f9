"""A search for one individual that is a whole classifier. The best so far is the champion."""

from abc import abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.method import Arrays, Stream, Tally, take
from parallelgp.methods.classic import Classic

FINALISTS = 4
_PREFIX = "champion_"


class Contest(Classic):
    splits_rows: bool
    epoch_length: int

    @property
    @abstractmethod
    def default_generations(self) -> int:
        """A whole number of epochs."""

    @abstractmethod
    def start(self, previous: Arrays | None, stream: Stream) -> Arrays: ...

    @abstractmethod
    def measure(self, genes: Arrays) -> NDArray[Any]: ...

    @abstractmethod
    def judge(self, genes: Arrays, measures: NDArray[Any]) -> Arrays: ...

    @abstractmethod
    def enter(self, shared: Arrays) -> None: ...

    @abstractmethod
    def groomed(self, finalists: Arrays) -> Arrays:
        """As they would be delivered, with their fitness then. Collective."""

    def prepare(self) -> Arrays:
        """The shared arrays that never change. Collective."""
        return {}

    def begin(self) -> Arrays:
        shared = self.prepare()
        self.enter(shared)
        stream = Stream(self.settings.seed, 0)
        first = self.scored(take(self.start(None, stream), np.arange(FINALISTS)))
        return self.end_epoch(shared, first, stream)

    def scored(self, genes: Arrays) -> Arrays:
        """For a few individuals. Collective in a shard group."""
        measures, group = self.measure(genes), self.problem.layout.shard_group
        return self.judge(genes, group.add(measures) if self.splits_rows else measures)

    def ends_epoch(self, generation: int) -> bool:
        return generation % self.epoch_length == 0

    def nominate(self, population: Arrays, stream: Stream, tally: Tally) -> Arrays:
        return _fittest(population, FINALISTS)

    def end_epoch(self, shared: Arrays, nominees: Arrays | None, stream: Stream) -> Arrays:
        world, generation = self.problem.layout.world, stream.generation
        finalists = world.broadcast(_fittest(nominees, FINALISTS) if nominees else None)
        winner = _fittest(self.groomed(finalists), 1)
        shared = shared | {"generation": np.array(generation)}
        if not generation or winner["fitness"] > champion(shared)["fitness"]:
            shared |= {_PREFIX + name: array for name, array in winner.items()}
        # Finishing a model is serial work, so the history's entries grow further apart.
        due = (generation // self.epoch_length).bit_count() <= 1
        if due or generation == self.settings.generations or self.converged(shared):
            return self.noted(shared, generation)
        return shared

    def converged(self, shared: Arrays) -> bool:
        planned = self.settings.generations or self.default_generations
        return int(shared["generation"]) >= planned


def champion(shared: Arrays) -> Arrays:
    """As a population of one."""
    return {
        name.removeprefix(_PREFIX): array
        for name, array in shared.items()
        if name.startswith(_PREFIX)
    }


def _fittest(population: Arrays, count: int) -> Arrays:
    return take(population, np.argsort(-population["fitness"], kind="stable")[:count])
