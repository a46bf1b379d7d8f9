"""What is evolved, and how it is scored. Each method is a package with a `make` function."""

from importlib import import_module
from typing import Protocol

from parallelgp.config import Settings
from parallelgp.engine.method import Arrays, Method
from parallelgp.methods.problem import Problem
from parallelgp.model.front import Front
from parallelgp.model.model import Model


class Classifier(Method, Protocol):
    def progress(self, shared: Arrays) -> tuple[float, int]:
        """The training log loss and the size of the latest model."""

    def history(self, shared: Arrays) -> list[tuple[int, float, int]]:
        """The generation and the `progress` at the end of each epoch."""

    def finish(self, shared: Arrays) -> Model:
        """The best model so far. Only the root calls it, and it changes nothing."""

    def front(self, shared: Arrays) -> Front:
        """Like `finish`, whose model is its pick, but with the other sizes too."""


def load_method(name: str) -> None:
    """Compile the method's code, or load it from the cache."""
    import_module(f"{__name__}.{name}")


def make_method(problem: "Problem", settings: Settings) -> Classifier:
    return import_module(f"{__name__}.{settings.method}").make(problem, settings)
