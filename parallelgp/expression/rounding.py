"""Short constants."""

import math
from collections.abc import Mapping

from parallelgp.expression.nodes import Call, Constant, Expression, Input, Leaf


def round_to_digits(value: float, digits: int) -> float:
    return float(f"{value:.{digits}g}")


def round_expression(
    expression: Expression, digits: int, spreads: Mapping[Input, float]
) -> Expression:
    """A centre keeps its digits relative to its column's spread, however far from zero it lies."""
    match expression:
        case Leaf(source, scale, centre):
            decimals = digits - 1 - round(math.log10(spreads[source]))
            return Leaf(source, round_to_digits(scale, digits), round(centre, decimals) + 0.0)
        case Constant(value):
            return Constant(round_to_digits(value, digits))
        case Call(primitive, arguments):
            return Call(primitive, tuple(round_expression(a, digits, spreads) for a in arguments))
