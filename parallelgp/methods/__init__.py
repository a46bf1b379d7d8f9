"""What is evolved, and how it is scored. The method `fuzzy` is `Fuzzy` in `fuzzy/method.py`.

Every command imports this file on its way to the methods' settings, so it loads nothing slow.
"""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from parallelgp.config import Settings
    from parallelgp.expression.primitives import Primitive
    from parallelgp.kernel.vocabulary import Vocabulary
    from parallelgp.methods.classifier import Classifier
    from parallelgp.methods.fitness import Fitness
    from parallelgp.methods.problem import Problem


def load_method(name: str, primitives: Iterable[Primitive] = ()) -> Vocabulary:
    """Compile the method's code and the primitives, or load them from the cache."""
    from parallelgp.kernel.hints import keep_freed_memory
    from parallelgp.kernel.vocabulary import Vocabulary

    keep_freed_memory()
    import_module(f"{__name__}.{name}.method")
    return Vocabulary(primitives)


def make_method(
    problem: Problem, settings: Settings, vocabulary: Vocabulary, fitness: Fitness | None
) -> Classifier:
    module = import_module(f"{__name__}.{settings.method}.method")
    return getattr(module, settings.method.capitalize())(problem, settings, vocabulary, fitness)
