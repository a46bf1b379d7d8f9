"""Small, readable classifiers found by island-model genetic programming."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from parallelgp.estimators.artmap import FuzzyARTMAPClassifier
    from parallelgp.estimators.classifier import GPClassifier
    from parallelgp.estimators.selector import GeneticSelector
    from parallelgp.estimators.transformer import GPTransformer
    from parallelgp.expression.tracing import make_primitive
    from parallelgp.methods.fitness import make_fitness
    from parallelgp.model.storage import load_model

__version__ = "0.1.0"
__all__ = [
    "FuzzyARTMAPClassifier",
    "GPClassifier",
    "GPTransformer",
    "GeneticSelector",
    "load_model",
    "make_fitness",
    "make_primitive",
]
_HOMES = {
    "GPClassifier": "estimators.classifier",
    "GPTransformer": "estimators.transformer",
    "FuzzyARTMAPClassifier": "estimators.artmap",
    "GeneticSelector": "estimators.selector",
    "load_model": "model.storage",
    "make_fitness": "methods.fitness",
    "make_primitive": "expression.tracing",
}


def __getattr__(name: str) -> Any:
    """Names load on first use, so that predicting needs neither Numba nor scikit-learn."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
