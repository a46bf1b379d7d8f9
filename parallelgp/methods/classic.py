"""The steps that the published methods share: tournaments, one elite, and a record of progress."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.engine.method import Arrays, Stream, put, take
from parallelgp.errors import SharedInputError
from parallelgp.expression.nodes import Expression
from parallelgp.kernel.selection import tournaments
from parallelgp.kernel.trees import Trees
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.decoding import to_expression
from parallelgp.methods.finishing import Finisher
from parallelgp.methods.fitness import Fitness
from parallelgp.methods.problem import Problem
from parallelgp.model.front import Front, Member
from parallelgp.model.model import Model

ENTRANTS = 7


def select_by_tournament(population: Arrays, stream: Stream) -> NDArray[np.int64]:
    fitness = population["fitness"]
    return tournaments(fitness, len(fitness), ENTRANTS, stream.key("select"))


def keep_one_elite(population: Arrays, children: Arrays) -> Arrays:
    """The children, but for the least fit, whose place the fittest parent takes."""
    elite = take(population, population["fitness"].argmax(0, keepdims=True))
    put(children, children["fitness"].argmin(0, keepdims=True), elite)
    return children


class Classic(ABC):
    """`shared["history"]` has a row of generation, log loss and size for each `noted` model."""

    model_arrays: tuple[str, ...]
    """The shared arrays that decide the best model."""

    def __init__(
        self, problem: Problem, settings: Settings, vocabulary: Vocabulary, fitness: Fitness | None
    ) -> None:
        if fitness is not None:
            raise SharedInputError(f"{settings.method} has its own fitness; `fitness` is for terms")
        self.problem, self.settings, self.vocabulary = problem, settings, vocabulary
        self._latest: dict[tuple[bytes, ...], Member] = {}

    @abstractmethod
    def make_best(self, shared: Arrays) -> Member: ...

    @cached_property
    def finisher(self) -> Finisher:
        """Only the root has one."""
        return Finisher(self.problem)

    def decode(self, tree: Trees) -> Expression:
        return to_expression(tree, self.problem.schema.features, self.vocabulary)

    def best(self, shared: Arrays) -> Member:
        """The best model so far, finished once. Only the root calls it."""
        if (key := self._key(shared)) not in self._latest:
            self._latest = {key: self.make_best(shared)}
        return self._latest[key]

    def noted(self, shared: Arrays, generation: int) -> Arrays:
        """`shared`, with its best model added to the history. All ranks wait for the root here."""
        world = self.problem.layout.world
        best = self.best(shared) if world.is_root else None
        entry = world.broadcast((generation, best.log_loss, best.size) if best else None)
        return shared | {"history": np.vstack([shared.get("history", np.empty((0, 3))), entry])}

    def select(self, population: Arrays, stream: Stream) -> NDArray[np.int64]:
        return select_by_tournament(population, stream)

    def survive(self, population: Arrays, children: Arrays) -> Arrays:
        return keep_one_elite(population, children)

    def progress(self, shared: Arrays) -> tuple[float, int]:
        """The history may be behind a model that has just been saved."""
        if member := self._latest.get(self._key(shared)):
            return member.log_loss, member.size
        return self.history(shared)[-1][1:]

    def history(self, shared: Arrays) -> list[tuple[int, float, int]]:
        return [(int(at), loss, int(size)) for at, loss, size in shared["history"].tolist()]

    def findings(self, shared: Arrays) -> dict[str, Any]:
        return {}

    def finish(self, shared: Arrays) -> Model:
        return self.best(shared).model

    def front(self, shared: Arrays) -> Front:
        member = self.best(shared)
        return Front((member,), member)

    def _key(self, shared: Arrays) -> tuple[bytes, ...]:
        return tuple(shared[name].tobytes() for name in self.model_arrays)
