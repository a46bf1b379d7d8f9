"""The functions that primitives' formulas may use, on `Lanes`, to about float32 precision."""

import functools
import math
from collections.abc import Callable, Sequence

from llvmlite import ir
from numba.core import cgutils
from numpy.polynomial import Chebyshev, Polynomial

from parallelgp.expression.primitives import BASE_FUNCTIONS
from parallelgp.kernel.lanes import FLOAT, INT, Lanes

_ROUNDER = 1.5 * 2**23 + 127  # adding it rounds to an integer, and adds float32's exponent bias
_LEAST_NORMAL = 2.0**-126
_SHORT_TURN = 6.28125  # nearly 2 pi, in so few bits that its multiples are exact


def minimum(a: Lanes, b: Lanes | float) -> Lanes:
    return a.where("<", b, a, b)


def maximum(a: Lanes, b: Lanes | float) -> Lanes:
    return a.where(">", b, a, b)


def _polynomial(x: Lanes, coefficients: Sequence[float]) -> Lanes:
    result = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        result = result.times_plus(x, coefficient)
    return result


def _exp2(x: Lanes) -> Lanes:
    # At these bounds the exponent field is all zeros or all ones: the result is 0 or infinity.
    x = minimum(x.like(128.0), maximum(x.like(-127.0), x))
    shifted = x + _ROUNDER
    fit = Chebyshev.interpolate(lambda fraction: 2.0**fraction, 5, domain=[-0.5, 0.5])
    series = [1.0, *fit.convert(kind=Polynomial).coef[1:].round(9)]
    return shifted.on_bits("shl", 23) * _polynomial(x - (shifted - _ROUNDER), series)


def exp(x: Lanes) -> Lanes:
    return _exp2(x * math.log2(math.e))


def tanh(x: Lanes) -> Lanes:
    return 1.0 - 2.0 / (_exp2(x * (2 * math.log2(math.e))) + 1.0)


def plain_log(x: Lanes) -> Lanes:
    """For x that is positive, finite and not denormal."""
    exponent = x.on_bits("lshr", 23).on_bits("or_", 0x4B000000) - (2.0**23 + 127)
    mantissa = x.on_bits("and_", 0x007FFFFF).on_bits("or_", 0x3F800000)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    twice_artanh = ratio * _polynomial(ratio * ratio, [2 / odd for odd in range(1, 15, 2)])
    return exponent.times_plus(math.log(2), twice_artanh)


def log(x: Lanes) -> Lanes:
    normal = x.where("<", _LEAST_NORMAL, x * 2.0**23, x)
    inside = plain_log(normal) - x.where("<", _LEAST_NORMAL, 23 * math.log(2), 0)
    return x.where(">", 0, x.where("<", math.inf, inside, x), x.where("==", 0, -math.inf, math.nan))


def _angle(x: Lanes) -> Lanes:
    """Less its whole turns. Where float32 cannot count them, it is still some angle."""
    turns = (x * (1 / math.tau)).call("rint")
    angle = turns.times_plus(_SHORT_TURN - math.tau, turns.times_plus(-_SHORT_TURN, x))
    return minimum(x.like(3.2), maximum(x.like(-3.2), angle))


def _wave(angle: Lanes, first: int) -> Lanes:
    series = [(-1) ** n / math.factorial(2 * n + first) for n in range(10 - first)]
    return _polynomial(angle * angle, series)


def sin(x: Lanes) -> Lanes:
    angle = _angle(x)
    return angle * _wave(angle, 1)


def cos(x: Lanes) -> Lanes:
    return _wave(_angle(x), 0)


def from_c_library(name: str, x: Lanes) -> Lanes:
    """A lane at a time, for a base function that has no vector form here."""
    code, result = x.code, x.value
    function = cgutils.get_or_insert_function(
        code.module, ir.FunctionType(FLOAT, [FLOAT]), f"{name}f"
    )
    for lane in map(INT, range(x.value.type.count)):
        value = code.call(function, [code.extract_element(x.value, lane)])
        result = code.insert_element(result, value, lane)
    return Lanes(code, result)


# `minimum` and `maximum` are one instruction each, which drops a NaN in `a`. In the table they
# stand alone, and a search checks their arguments itself.
QUICK_FUNCTIONS: dict[str, Callable[..., Lanes]] = {
    **{name: functools.partial(from_c_library, name) for name in BASE_FUNCTIONS},
    "abs": abs,
    "sqrt": lambda x: x.call("sqrt"),
    "exp": exp,
    "log": log,
    "tanh": tanh,
    "sin": sin,
    "cos": cos,
    "minimum": minimum,
    "maximum": maximum,
    "if_le": lambda a, b, c, d: a.where("<=", b, c, d),
}
FUNCTIONS = QUICK_FUNCTIONS | {
    "minimum": lambda a, b: a.where("==", a, minimum(a, b), a),
    "maximum": lambda a, b: a.where("==", a, maximum(a, b), a),
}
