"""A model in another notation. Every export that predicts gives the labels that the model does."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from parallelgp.errors import InputError, suggestion

if TYPE_CHECKING:
    from parallelgp.model.model import Model

DEFAULT_EXPORT = "text"
EXPORTS = sorted(file.stem for file in Path(__file__).with_name("formats").glob("[a-z]*.py"))


def export_module(name: str) -> ModuleType:
    if name not in EXPORTS:
        raise InputError(f"unknown format {name!r}; {suggestion(name, EXPORTS)}")
    return import_module(f"{__name__}.formats.{name}")


def find_export(name: str) -> Callable[[Model], str | bytes]:
    return export_module(name).export


def suffix_of(name: str) -> str | None:
    return getattr(export_module(name), "SUFFIX", None)
