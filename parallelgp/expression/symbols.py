"""Values that write down the NumPy arithmetic done on them, as a formula in the base functions."""

from __future__ import annotations

import ast
import functools
import math
from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from parallelgp.expression.formula import LONGEST_FORMULA
from parallelgp.expression.primitives import BASE_FUNCTIONS

HIGHEST_POWER = 16


class Untraceable(Exception):
    """The message says what to write instead."""


class Symbol(NDArrayOperatorsMixin):
    def __init__(self, formula: str, exact: bool) -> None:
        """Unless `exact`, a < b is written as not b <= a: shorter, but not the same for a NaN."""
        self.formula, self.exact = ast.unparse(ast.parse(formula)), exact
        if len(self.formula) > LONGEST_FORMULA:
            raise Untraceable(f"its formula has over {LONGEST_FORMULA} characters; split it up")

    def __array_ufunc__(self, ufunc: Any, method: str, *values: Any, **options: Any) -> Any:
        name = ufunc.__name__ if method == "__call__" else f"{ufunc.__name__}.{method}"
        if "where" in options:
            raise Untraceable(f"it passes where= to {name}; use np.where")
        return _translation(name)(*values)

    def __array_function__(self, function: Any, _: Any, values: Any, options: Any) -> Any:
        return _translation(function.__name__)(*values, **options)

    def __bool__(self) -> bool:
        raise Untraceable(
            "Python's if, and, or, min and max cannot be traced; use np.where, &, |, np.minimum"
            " and np.maximum"
        )

    def __float__(self) -> float:
        raise Untraceable("it needs a plain number, as math's functions do; use NumPy's")

    def __array__(self, *_: Any, **__: Any) -> Any:
        raise Untraceable("it makes an array of an argument; compute with the arguments directly")

    def astype(self, _: Any) -> Symbol:
        """As in (a > b).astype(float). The probes catch a cast that changes a value."""
        return self


class Condition(Symbol):
    """`choose(x, y)` is x where it holds, and y elsewhere. As a number it is 1 or 0."""

    def __init__(self, choose: Callable[[Any, Any], Symbol]) -> None:
        self.choose, indicator = choose, choose(1, 0)
        super().__init__(indicator.formula, indicator.exact)


def formula_of(value: Any) -> str:
    if isinstance(value, Symbol):
        return value.formula
    if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
        kind = value if isinstance(value, Real) else f"a value of type {type(value).__name__}"
        raise Untraceable(f"it yields or uses {kind}; keep to its arguments and finite numbers")
    return repr(float(value))


def _translation(name: str) -> Callable[..., Any]:
    if name not in _TRANSLATIONS:
        raise Untraceable(
            f"a formula has no {name}; build it from + - * / **, comparisons, np.where and"
            f" {', '.join(_CALLS)}"
        )
    return _TRANSLATIONS[name]


def _written(template: str, *values: Any) -> Symbol:
    formula = template.format(*(f"({formula_of(value)})" for value in values))
    return Symbol(formula, any(getattr(value, "exact", False) for value in values))


def _as(template: str) -> Callable[..., Symbol]:
    return functools.partial(_written, template)


def _at_most(a: Any, b: Any) -> Condition:
    return Condition(lambda x, y: _written("if_le({}, {}, {}, {})", a, b, x, y))


def _less(a: Any, b: Any) -> Condition:
    not_above = _not(_at_most(b, a))
    return _both(not_above, _at_most(a, b)) if not_above.exact else not_above


def _where(condition: Any, x: Any, y: Any) -> Symbol:
    if not isinstance(condition, Condition):
        raise Untraceable("np.where, &, | and ~ need comparisons, such as a > 0")
    return condition.choose(x, y)


def _not(condition: Any) -> Condition:
    return Condition(lambda x, y: _where(condition, y, x))


def _both(first: Any, second: Any) -> Condition:
    return Condition(lambda x, y: _where(first, _where(second, x, y), y))


def _power(base: Any, exponent: Any) -> Any:
    if isinstance(exponent, Symbol) or abs(exponent) > HIGHEST_POWER or exponent % 1:
        is_root = not isinstance(exponent, Symbol) and exponent == 0.5
        return np.sqrt(base) if is_root else np.exp(exponent * np.log(base))
    if exponent == 0:
        return 1.0
    product = functools.reduce(np.multiply, [base] * int(abs(exponent)))
    return product if exponent > 0 else 1 / product


def _clip(a: Any, a_min: Any = None, a_max: Any = None) -> Any:
    a = a if a_min is None else np.maximum(a, a_min)
    return a if a_max is None else np.minimum(a, a_max)


_CALLS = {
    name: _as(f"{name}({', '.join(['{}'] * arity)})")
    for name, arity in BASE_FUNCTIONS.items()
    if hasattr(np, name)
}
# By the name of NumPy's function, which for np.abs is "absolute".
_TRANSLATIONS: dict[str, Callable[..., Any]] = {
    **{getattr(np, name).__name__: call for name, call in _CALLS.items()},
    "add": _as("{} + {}"),
    "subtract": _as("{} - {}"),
    "multiply": _as("{} * {}"),
    "divide": _as("{} / {}"),
    "negative": _as("-{}"),
    "positive": _as("{}"),
    "reciprocal": _as("1.0 / {}"),
    "square": _as("{0} * {0}"),
    "hypot": _as("sqrt({0} * {0} + {1} * {1})"),
    "sign": _as("if_le({0}, 0.0, if_le(0.0, {0}, 0.0, -1.0), if_le(0.0, {0}, 1.0, {0}))"),
    "tan": _as("sin({0}) / cos({0})"),
    "sinh": _as("(exp({0}) - exp(-{0})) / 2.0"),
    "cosh": _as("(exp({0}) + exp(-{0})) / 2.0"),
    "expm1": _as("exp({}) - 1.0"),
    "expit": _as("1.0 / (1.0 + exp(-{}))"),
    "log1p": _as("log(1.0 + {})"),
    "logaddexp": _as("maximum({0}, {1}) + log(1.0 + exp(-abs({0} - {1})))"),
    "log2": lambda a: np.log(a) / math.log(2),
    "log10": lambda a: np.log(a) / math.log(10),
    "exp2": lambda a: _power(2, a),
    "power": _power,
    "clip": _clip,
    "where": _where,
    "zeros_like": lambda _: 0.0,
    "ones_like": lambda _: 1.0,
    "less_equal": _at_most,
    "greater_equal": lambda a, b: _at_most(b, a),
    "less": _less,
    "greater": lambda a, b: _less(b, a),
    "equal": lambda a, b: _both(a <= b, b <= a),
    "not_equal": lambda a, b: _not(a == b),
    "fabs": _CALLS["abs"],
    **dict.fromkeys(("invert", "logical_not"), _not),
    **dict.fromkeys(("bitwise_and", "logical_and"), _both),
    **dict.fromkeys(("bitwise_or", "logical_or"), lambda p, q: _not(_both(_not(p), _not(q)))),
}
