"""The primitive table. Prediction, the search kernel and every export derive from it."""

from dataclasses import dataclass, field
from typing import Literal

PARAMETERS = ("a", "b", "c", "d")


@dataclass(frozen=True)
class Primitive:
    name: str
    arity: int
    formula: str
    """In a, b, c, d, decimal numbers, + - * / and the BASE_FUNCTIONS."""
    infix: str | None = field(default=None, compare=False)
    """The sign that is printed between the arguments, in place of a call."""
    total: bool = field(default=True, compare=False)
    """Whether arguments of ordinary size always give a finite result."""
    scaling: Literal["together", "separately"] | None = field(default=None, compare=False)
    """How a positive factor moves through it: f(ka, kb) = k f(a, b), or f(ka, b) = k f(a, b)."""

    @property
    def is_built_in(self) -> bool:
        return PRIMITIVES.get(self.name) == self

    @property
    def spelling(self) -> str:
        """How the setting `primitives` gives it: by its name, or else by its definition."""
        call = f"{self.name}({', '.join(PARAMETERS[: self.arity])})"
        return self.name if self.is_built_in else f"{call} = {self.formula}"

    def __repr__(self) -> str:
        return f"<primitive {self.spelling}>"


# Trees and checkpoints hold positions in this table, so a new entry goes last.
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
        Primitive("sin", 1, "sin(a)"),
        Primitive("cos", 1, "cos(a)"),
        Primitive("log", 1, "log(a)", total=False),
        Primitive("iflte", 4, "if_le(a, b, c, d)", scaling="together"),
    )
}

# What formulas may call, with the arities. An entry above whose formula is a call of its own name
# adds that function of the maths libraries. if_le(a, b, c, d) is c where a <= b, and d elsewhere,
# also if a or b is NaN.
BASE_FUNCTIONS = {
    **{name: 1 for name, primitive in PRIMITIVES.items() if primitive.formula == f"{name}(a)"},
    **{"sqrt": 1, "minimum": 2, "maximum": 2, "if_le": 4},
}
