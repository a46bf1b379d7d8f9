"""What is evolved, and how it is scored. Each method is a package with a `make` function."""

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from parallelgp.config import Settings
from parallelgp.engine.method import Arrays, Method
from parallelgp.expression.primitives import Primitive
from parallelgp.methods.fitness import Fitness
from parallelgp.methods.problem import Problem
from parallelgp.model.front import Front
from parallelgp.model.model import Model

if TYPE_CHECKING:  # importing it compiles, which one rank of a node does first
    from parallelgp.kernel.vocabulary import Vocabulary


class Classifier(Method, Protocol):
    def progress(self, shared: Arrays) -> tuple[float, int]:
        """The training log loss and the size of the latest model."""

    def history(self, shared: Arrays) -> list[tuple[int, float, int]]:
        """The generation and the `progress` at the ends of epochs."""

    def findings(self, shared: Arrays) -> dict[str, Any]:
        """What else the search found, as JSON values: a ranking of columns, say. On the root."""

    def finish(self, shared: Arrays) -> Model:
        """The best model so far. Only the root calls it, and it changes nothing."""

    def front(self, shared: Arrays) -> Front:
        """Like `finish`, whose model is its pick, but with the other sizes too."""


def load_method(name: str, primitives: Iterable[Primitive] = ()) -> "Vocabulary":
    """Compile the method's code and the primitives, or load them from the cache."""
    from parallelgp.kernel.vocabulary import Vocabulary

    import_module(f"{__name__}.{name}")
    return Vocabulary(primitives)


def make_method(
    problem: Problem, settings: Settings, vocabulary: "Vocabulary", fitness: Fitness | None
) -> Classifier:
    method = import_module(f"{__name__}.{settings.method}")
    return method.make(problem, settings, vocabulary, fitness)
