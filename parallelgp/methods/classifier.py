"""What a method adds to the engine's steps, to train a classifier."""

from typing import Any, Protocol

from parallelgp.engine.method import Arrays, Method
from parallelgp.model.front import Front
from parallelgp.model.model import Model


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
