"""Combining many values without nesting deeply, which Python, compilers and SQL all limit."""

from collections.abc import Callable, Sequence
from typing import TypeVar

V = TypeVar("V")


def by_halves(combine: Callable[[V, V], V], values: Sequence[V]) -> V:
    if len(values) == 1:
        return values[0]
    half = len(values) // 2
    return combine(by_halves(combine, values[:half]), by_halves(combine, values[half:]))
