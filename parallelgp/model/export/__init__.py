"""A model as text in another notation. Every export predicts the labels that the model does."""

from collections.abc import Callable

from parallelgp.model.export.python import python_module
from parallelgp.model.export.text import text_formula
from parallelgp.model.model import Model

EXPORTS: dict[str, Callable[[Model], str]] = {"text": text_formula, "python": python_module}
