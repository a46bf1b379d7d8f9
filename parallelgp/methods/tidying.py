"""From an evolved expression to a readable one that fires on the same rows."""

import numpy as np

from parallelgp.expression.nodes import Call, Constant, Expression, call, size
from parallelgp.expression.pruning import prune
from parallelgp.expression.simplify import tidy, times
from parallelgp.methods.finishing import Finisher


def readable(expression: Expression, finisher: Finisher) -> Expression:
    """Simplified and rounded, and never larger. One that is not finite never fires."""
    if not finisher.is_finite(expression):
        return Constant(-1.0)
    values = finisher.values(expression)
    fires = values >= 0
    if fires.all() or not fires.any():
        return Constant(1.0 if fires.all() else -1.0)
    # Where none fires the outputs are compared, so they need a common scale.
    factor = 1 / float(np.median(-values[~fires]))
    simple = _as_sums(prune(expression, finisher.values_of))
    simple = tidy(_scaled(factor, simple) or simple, finisher.spreads)
    # Reordering can turn an exact zero, which fires, into a tiny negative number.
    is_same = np.array_equal(finisher.values(simple) >= 0, fires) and finisher.is_finite(simple)
    return finisher.detector_output(
        simple if is_same and size(simple) <= size(expression) else expression
    )


def _as_sums(expression: Expression) -> Expression:
    """Signs and constant factors move into the leaves, so that like summands can be merged."""
    if not isinstance(expression, Call):
        return expression
    arguments = tuple(map(_as_sums, expression.arguments))
    whole = Call(expression.primitive, arguments)
    match expression.primitive.name, arguments:
        case "sub", (first, second) if negated := _scaled(-1.0, second):
            return call("add", first, negated)
        case "div", (rest, Constant(value)) if value:
            return _scaled(1 / value, rest) or whole
        case "mul", (Constant(value), rest) | (rest, Constant(value)):
            return _scaled(value, rest) or whole
    return whole


def _scaled(factor: float, expression: Expression) -> Expression | None:
    """As `times`, but through quotients too."""
    if not isinstance(expression, Call):
        return times(factor, expression)
    primitive, (first, *others) = expression.primitive, expression.arguments
    if primitive.name in ("mul", "div"):
        parts = [_scaled(factor, first), *others]
    elif primitive.name in ("add", "sub"):
        parts = [_scaled(factor, part) for part in expression.arguments]
    elif primitive.name == "iflte":
        parts = [first, others[0], *(_scaled(factor, part) for part in others[1:])]
    else:
        return times(factor, expression)
    return Call(primitive, tuple(filter(None, parts))) if all(parts) else None
