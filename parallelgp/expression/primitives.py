"""The primitive table. Prediction, the search kernel and every export derive from it."""

from dataclasses import dataclass
from typing import Literal

PARAMETERS = ("a", "b")
# A formula is a Python expression in PARAMETERS, numbers, + - * / and these functions.
BASE_FUNCTIONS = ("abs", "sqrt", "exp", "tanh", "minimum", "maximum")


@dataclass(frozen=True)
class Primitive:
    name: str
    arity: int
    formula: str
    infix: str | None = None
    """The sign that is printed between the arguments, in place of a call."""
    total: bool = True
    """Whether arguments of ordinary size always give a finite result."""
    scaling: Literal["together", "separately"] | None = None
    """How a positive factor moves through it: f(ka, kb) = k f(a, b), or f(ka, b) = k f(a, b)."""


PRIMITIVES = {
    primitive.name: primitive
    for primitive in (
        Primitive("add", 2, "a + b", infix="+", scaling="together"),
        Primitive("sub", 2, "a - b", infix="-", scaling="together"),
        Primitive("mul", 2, "a * b", infix="*", scaling="separately"),
        Primitive("div", 2, "a / b", infix="/", total=False),
        Primitive("min", 2, "minimum(a, b)", scaling="together"),
        Primitive("max", 2, "maximum(a, b)", scaling="together"),
        Primitive("hypot", 2, "sqrt(a * a + b * b)", scaling="together"),
        Primitive("abs", 1, "abs(a)", scaling="together"),
        Primitive("relu", 1, "maximum(a, 0.0)", scaling="together"),
        Primitive("square", 1, "a * a"),
        Primitive("softsign", 1, "a / (1.0 + abs(a))"),
        Primitive("bump", 1, "1.0 / (1.0 + a * a)"),
        Primitive("gauss", 1, "exp(-(a * a))"),
        Primitive("sqrtabs", 1, "sqrt(abs(a))"),
        Primitive("tanh", 1, "tanh(a)"),
        Primitive("exp", 1, "exp(a)", total=False),
    )
}
