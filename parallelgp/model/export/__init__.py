"""A model in another notation. Every export that predicts gives the labels that the model does."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from parallelgp.errors import InputError, suggestion

if TYPE_CHECKING:
    from parallelgp.model.model import Model


@dataclass(frozen=True)
class Export:
    """A function of this package, which is imported only when it is called."""

    module: str
    function: str
    suffix: str
    """That of a file in this format."""

    def __call__(self, model: Model) -> str | bytes:
        return getattr(import_module(f"{__name__}.{self.module}"), self.function)(model)


EXPORTS = {
    "text": Export("text", "text_formula", ".txt"),
    "python": Export("python", "python_module", ".py"),
    "c": Export("c", "c_source", ".c"),
    "sql": Export("sql", "sql_query", ".sql"),
    "latex": Export("latex", "latex_document", ".tex"),
    "sympy": Export("sympy", "sympy_module", ".py"),
    "sexp": Export("sexp", "s_expressions", ".sexp"),
    "onnx": Export("onnx", "onnx_bytes", ".onnx"),
}


def find_export(name: str) -> Export:
    if name not in EXPORTS:
        raise InputError(f"unknown format {name!r}; {suggestion(name, EXPORTS)}")
    return EXPORTS[name]
