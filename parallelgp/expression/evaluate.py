"""Float64 evaluation of expressions, straight from the primitive table. Nothing is protected."""

from collections.abc import Callable
from functools import cache
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.expression.formula import BASE_FUNCTIONS, interpret
from parallelgp.expression.nodes import Call, Constant, Expression, Input, Leaf, walk
from parallelgp.expression.primitives import Primitive

# From the values of the inputs, as float64 arrays or scalars, to those of an expression.
Evaluator = Callable[[Any], Any]


def evaluate(
    expression: Expression, values_of: Callable[[Input], NDArray[np.float64]]
) -> NDArray[np.float64]:
    """The value on each row, silently infinite or NaN where the arithmetic says so.

    An expression without inputs gives a 0-d array. A bare input is returned without a copy.
    """
    values = {source: values_of(source) for source in inputs(expression)}
    with np.errstate(all="ignore"):
        return np.asarray(evaluator(expression, lambda source: source)(values))


def inputs(*expressions: Expression) -> tuple[Input, ...]:
    """The distinct inputs, in order of appearance."""
    nodes = (node for expression in expressions for node in walk(expression))
    return tuple(dict.fromkeys(node.input for node in nodes if isinstance(node, Leaf)))


def evaluator(expression: Expression, key_of: Callable[[Input], Any]) -> Evaluator:
    """A function of `values`, which holds each input at `values[key_of(input)]`."""
    if isinstance(expression, Constant):
        constant = np.float64(expression.value)  # a Python float would raise on 1 / 0
        return lambda values: constant
    if isinstance(expression, Call):
        function = numpy_function(expression.primitive)
        arguments = [evaluator(argument, key_of) for argument in expression.arguments]
        match arguments:  # the usual arities are spelt out, for the speed of single rows
            case [a]:
                return lambda values: function(a(values))
            case [a, b]:
                return lambda values: function(a(values), b(values))
        return lambda values: function(*[argument(values) for argument in arguments])
    return _leaf_evaluator(key_of(expression.input), expression.scale, expression.centre)


def _leaf_evaluator(key: Any, scale: float, centre: float) -> Evaluator:
    if centre == 0:
        return itemgetter(key) if scale == 1 else lambda values: scale * values[key]
    if scale == 1:
        return lambda values: values[key] - centre
    if scale == -1:  # as it is printed: -(x - centre) would differ in the sign of zero
        return lambda values: centre - values[key]
    return lambda values: scale * (values[key] - centre)


def if_le(a: Any, b: Any, c: Any, d: Any) -> Any:
    return np.where(a <= b, c, d)


NUMPY_FUNCTIONS = {name: if_le if name == "if_le" else getattr(np, name) for name in BASE_FUNCTIONS}


@cache
def numpy_function(primitive: Primitive) -> Callable[..., Any]:
    return interpret(primitive.formula, primitive.arity, NUMPY_FUNCTIONS, np.float64)
