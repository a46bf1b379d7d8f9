"""The rows of `bench_all.py`, with a module for each group.

A function under `@cases` returns a row, or a list of them. Each side of a row is a command or a
*job*: a function that does its imports and reading, and returns the step to time. Jobs run in
processes of their own, which import their module, so a module imports libraries only in functions.
"""

import itertools
from collections.abc import Callable, Iterable
from functools import partial
from importlib import import_module
from types import SimpleNamespace
from typing import Any

from benchmarking import Row

Case = Callable[[], Row | list[Row]]
Step = Callable[[], Any]

GROUPS = (
    *("start_up", "kernel", "methods", "growth", "selection", "artmap", "prototypes", "textures"),
    *("reading", "validation", "prediction", "maps", "exports", "report", "checkpoints"),
)
SIZES, INTERFACES = ("small", "large"), ("python", "command", "mpi")

options = SimpleNamespace()  # the script's flags, and its scratch `folder`
_CASES: dict[str, Case] = {}


def cases(feature: str, *axes: Iterable[Any]) -> Callable[[Any], Any]:
    """Registers a case for each way to take one argument from each axis."""

    def register(function: Any) -> Any:
        for arguments in itertools.product(*axes):
            _CASES[f"{feature} {', '.join(map(str, arguments))}"] = partial(function, *arguments)
        return function

    return register


def all_cases() -> dict[str, Case]:
    for group in GROUPS:
        import_module(f"{__name__}.{group}")
    return _CASES


def scaled(amount: int, least: int = 1) -> int:
    return max(min(least, amount), round(amount * options.scale))
