"""The steps that the published methods share: tournaments, one elite, and a record of progress."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.engine.method import Arrays, Stream, put, take
from parallelgp.errors import SharedInputError
from parallelgp.kernel.selection import tournaments
from parallelgp.kernel.vocabulary import Vocabulary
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

    def __init__(
        self, problem: Problem, settings: Settings, vocabulary: Vocabulary, fitness: Fitness | None
    ) -> None:
        if fitness is not None:
            raise SharedInputError(f"{settings.method} has its own fitness; `fitness` is for terms")
        self.problem, self.settings, self.vocabulary = problem, settings, vocabulary

    @abstractmethod
    def best(self, shared: Arrays) -> Member:
        """The best model so far, finished. Only the root calls it."""

    def noted(self, shared: Arrays, generation: int) -> Arrays:
        """`shared`, with its best model added to the history. Only the root calls it."""
        member = self.best(shared)
        earlier = shared.get("history", np.empty((0, 3)))
        return shared | {
            "history": np.vstack([earlier, (generation, member.log_loss, member.size)])
        }

    def select(self, population: Arrays, stream: Stream) -> NDArray[np.int64]:
        return select_by_tournament(population, stream)

    def survive(self, population: Arrays, children: Arrays) -> Arrays:
        return keep_one_elite(population, children)

    def progress(self, shared: Arrays) -> tuple[float, int]:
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
