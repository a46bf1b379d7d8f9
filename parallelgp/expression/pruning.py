"""Removing the branches of an expression that make no difference on given rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.expression.evaluate import evaluate, numpy_function
from parallelgp.expression.nodes import Call, Constant, Expression, Input, walk
from parallelgp.expression.simplify import times

Values = Callable[[Input], NDArray[np.float64]]


def prune(expression: Expression, values_of: Values) -> Expression:
    """The same values on these rows, such as `a` for a max(a, b) in which `a` always wins."""
    with np.errstate(all="ignore"):
        return _pruned_with_values(expression, values_of)[0]


def _pruned_with_values(expression: Expression, values_of: Values) -> tuple[Expression, Any]:
    if not isinstance(expression, Call):
        return expression, evaluate(expression, values_of)
    arguments = [_pruned_with_values(argument, values_of) for argument in expression.arguments]
    values = numpy_function(expression.primitive)(*(own for _, own in arguments))
    if values.min() == values.max() and np.isfinite(values.min()):
        return Constant(float(values.min())), values
    for argument, own in arguments:
        if (own == values).all():
            return argument, values
        if (own == -values).all() and (negated := times(-1.0, argument)):
            return negated, values
    return Call(expression.primitive, tuple(argument for argument, _ in arguments)), values


def is_finite_throughout(expression: Expression, values_of: Values) -> bool:
    """In its value, and at each partial primitive, whose overflow a min or tanh could hide."""
    calls = (node for node in walk(expression) if isinstance(node, Call))
    risky = (call for call in calls if not call.primitive.total)
    return all(np.isfinite(evaluate(node, values_of)).all() for node in {expression, *risky})
