"""From a user's Python function to a primitive, which keeps only the function's formula."""

import inspect
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from parallelgp.errors import InputError
from parallelgp.expression.definitions import check_signature, define
from parallelgp.expression.evaluate import numpy_function
from parallelgp.expression.primitives import PARAMETERS, Primitive
from parallelgp.expression.symbols import Symbol, Untraceable, formula_of

PROBES = (1.0, -1.0, 0.0, 0.37, -2.6, 1e-4, 45.0, -45.0, 1e30, -1e30, np.nan)


def make_primitive(name: str, function: Callable[..., Any]) -> Primitive:
    """A primitive for `primitives=`, from an element-wise NumPy function of 1 to 4 arguments.

    >>> make_primitive("ratio", lambda a, b: a / (1 + abs(b)))
    <primitive ratio(a, b) = a / (1.0 + abs(b))>
    """
    if not callable(function):
        raise InputError("make_primitive takes a name and then a function")
    arity = _arity(function)
    check_signature(name, arity)
    for exact in False, True:
        try:
            formula = formula_of(function(*(Symbol(each, exact) for each in PARAMETERS[:arity])))
        except Untraceable as error:
            raise InputError(f"primitive {name!r}: {error}") from None
        except Exception as error:
            raise _failure(name, error) from error
        primitive = define(name, arity, formula)
        if not (difference := _difference(primitive, function)):
            return primitive
    raise InputError(
        f"{difference}; the function must depend on its arguments alone, and a power of a"
        " number that may be negative needs a small whole exponent"
    )


def _arity(function: Callable[..., Any]) -> int:
    """The arguments without a default."""
    if isinstance(function, np.ufunc):
        return function.nin
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise InputError(f"{function!r} has no signature; wrap it in a lambda") from None
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)


def _failure(name: str, error: Exception) -> InputError:
    return InputError(
        f"primitive {name!r} raised {error!r}; it must be NumPy arithmetic, element by element"
    )


@np.errstate(all="ignore")
def _difference(primitive: Primitive, function: Callable[..., Any]) -> str | None:
    """The first probe on which the formula and the function disagree, in words."""
    probes = np.array(list(itertools.product(PROBES, repeat=primitive.arity))).T
    try:
        real, again, nearby = (
            np.asarray(function(*probes * factor), np.float64).reshape(probes.shape[1])
            for factor in (1, 1, 1 + 1e-14)
        )
    except Exception as error:
        raise _failure(primitive.name, error) from error
    if not np.array_equal(real, again, equal_nan=True):
        return f"primitive {primitive.name!r} gave two answers for the same arguments"
    traced = numpy_function(primitive)(*probes)
    # a**3 and a*a*a round differently, which shows where the function is steep.
    rounding = np.nan_to_num(1e3 * abs(nearby - real), posinf=0)
    wrong = np.flatnonzero(~np.isclose(traced, real, 1e-9, 1e-9 + rounding, equal_nan=True))
    if not len(wrong):
        return None
    at = wrong[0]
    call = f"{primitive.name}({', '.join(f'{value:g}' for value in probes[:, at])})"
    return f"{call} is {real[at]:.10g}, but its trace {primitive.formula} gives {traced[at]:.10g}"
