"""Bounds on a formula's value, which prove it finite where probes could miss a pole."""

from __future__ import annotations

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from parallelgp.expression.formula import interpret
from parallelgp.expression.primitives import BASE_FUNCTIONS, PARAMETERS, PRIMITIVES

ORDINARY = 1e6  # the size of an argument


@dataclass(frozen=True)
class Interval:
    """Both bounds are NaN if the value may be anything but finite."""

    low: float
    high: float
    origin: object
    """How the value was computed. Equal origins have equal values, so their product is a square."""

    def __add__(self, other: Interval) -> Interval:
        return _at_corners(np.add, self, other)

    def __sub__(self, other: Interval) -> Interval:
        return _at_corners(np.subtract, self, other)

    def __mul__(self, other: Interval) -> Interval:
        if self.origin == other.origin:
            return _at_corners(np.square, abs(self))
        return _at_corners(np.multiply, self, other)

    def __truediv__(self, other: Interval) -> Interval:
        if other.low <= 0 <= other.high:
            return _spanning([np.nan], "/")
        return _at_corners(np.divide, self, other)

    def __neg__(self) -> Interval:
        return _at_corners(np.negative, self)

    def __abs__(self) -> Interval:
        nearest_zero = np.clip(0, self.low, self.high)
        return _spanning(np.abs([self.low, self.high, nearest_zero]), ("abs", self))


def is_total(formula: str, arity: int) -> bool:
    """Whether every step is sure to be finite, on arguments of ordinary size."""
    arguments = [Interval(-ORDINARY, ORDINARY, name) for name in PARAMETERS[:arity]]
    function = interpret(formula, arity, _FUNCTIONS, lambda value: Interval(value, value, value))
    with np.errstate(all="ignore"):
        return bool(np.isfinite(function(*arguments).low))


def _spanning(values: Any, origin: object) -> Interval:
    if not np.isfinite(values).all():
        return Interval(np.nan, np.nan, None)
    return Interval(np.min(values), np.max(values), origin)


def _at_corners(function: Callable[..., Any], *arguments: Interval) -> Interval:
    """For a function that is monotonic in each argument."""
    corners = np.meshgrid(*([each.low, each.high] for each in arguments))
    return _spanning(function(*corners), (function, *arguments))


def _monotonic(name: str) -> Callable[..., Interval]:
    return lambda *arguments: _at_corners(getattr(np, name), *arguments)


def _wave(name: str) -> Callable[..., Interval]:
    return lambda x: _spanning([-1, 1, 0 * x.low], (name, x))


def _by_the_table(name: str) -> Callable[..., Interval]:
    """If it is total, it is finite on ordinary arguments, but may be of any size."""

    def bounds(x: Interval) -> Interval:
        is_finite = PRIMITIVES[name].total and abs(x).high <= ORDINARY
        largest = sys.float_info.max if is_finite else np.nan
        return _spanning([-largest, largest], (name, x))

    return bounds


_FUNCTIONS: dict[str, Callable[..., Interval]] = {
    **{name: _by_the_table(name) for name in BASE_FUNCTIONS},  # unless more is known below
    **{name: _monotonic(name) for name in ("sqrt", "exp", "log", "tanh", "minimum", "maximum")},
    **{name: _wave(name) for name in ("sin", "cos")},
    "abs": Interval.__abs__,
    "if_le": lambda a, b, c, d: _spanning([c.low, c.high, d.low, d.high], ("if_le", a, b, c, d)),
}
