"""Removing the branches of an expression that make no difference on given rows."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from parallelgp.expression.evaluate import evaluate
from parallelgp.expression.nodes import Call, Constant, Expression, Input, walk
from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.expression.simplify import times

Values = Callable[[Input], NDArray[np.float64]]


def prune(expression: Expression, values_of: Values) -> Expression:
    """The same values on these rows, such as `a` for a max(a, b) in which `a` always wins."""
    if not isinstance(expression, Call):
        return expression
    arguments = tuple(prune(argument, values_of) for argument in expression.arguments)
    call = Call(expression.primitive, arguments)
    values = evaluate(call, values_of)
    if values.min() == values.max() and np.isfinite(values.min()):
        return Constant(float(values.min()))
    for argument in arguments:
        own = evaluate(argument, values_of)
        if (own == values).all():
            return argument
        if (own == -values).all() and (negated := times(-1.0, argument)):
            return negated
    return call


def is_finite_throughout(expression: Expression, values_of: Values) -> bool:
    """In its value, and at each partial primitive, whose overflow a min or tanh could hide."""
    calls = (node for node in walk(expression) if isinstance(node, Call))
    risky = (call for call in calls if not PRIMITIVES[call.primitive].total)
    return all(np.isfinite(evaluate(node, values_of)).all() for node in {expression, *risky})
