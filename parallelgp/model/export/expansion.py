"""Primitives taken apart into operations: + - * /, `negative` and the base functions.

An export that can spell these few can spell every primitive.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from parallelgp.expression.formula import interpret
from parallelgp.expression.primitives import BASE_FUNCTIONS, Primitive
from parallelgp.expression.printing import Notation, Printed, atom, primitives_in
from parallelgp.model.model import Model

SIGNS = ("+", "-", "*", "/")

V = TypeVar("V")


@dataclass(slots=True, eq=False)
class Operand:
    """Gives Python's operators to any kind of value. A float beside one counts as a number."""

    value: Any
    operation: Callable[..., Any]
    """From an operation's name and its operands' values to the result."""
    number: Callable[[float], Any]

    def apply(self, name: str, *operands: Operand | float) -> Operand:
        values = [x.value if isinstance(x, Operand) else self.number(x) for x in operands]
        return Operand(self.operation(name, *values), self.operation, self.number)

    def __add__(self, other: Operand | float) -> Operand:
        return self.apply("+", self, other)

    def __radd__(self, other: float) -> Operand:
        return self.apply("+", other, self)

    def __sub__(self, other: Operand | float) -> Operand:
        return self.apply("-", self, other)

    def __rsub__(self, other: float) -> Operand:
        return self.apply("-", other, self)

    def __mul__(self, other: Operand | float) -> Operand:
        return self.apply("*", self, other)

    def __rmul__(self, other: float) -> Operand:
        return self.apply("*", other, self)

    def __truediv__(self, other: Operand | float) -> Operand:
        return self.apply("/", self, other)

    def __neg__(self) -> Operand:
        return self.apply("negative", self)


def expand(
    primitive: Primitive,
    arguments: Sequence[V],
    operation: Callable[..., V],
    number: Callable[[float], V],
) -> V:
    """The primitive's formula, built by calls of `operation(name, *operands)` and `number`."""
    operands = [Operand(argument, operation, number) for argument in arguments]
    functions = {name: partial(operands[0].apply, name) for name in BASE_FUNCTIONS}
    formula = interpret(
        primitive.formula,
        primitive.arity,
        functions,
        lambda value: Operand(number(value), operation, number),
    )
    return formula(*operands).value


def operations_of(model: Model) -> set[str]:
    """Those of the terms, and of the way from them to the scores."""
    return operations_in(primitives_in(model.terms)) | ({"if_le"} if model.firing else set())


def operations_in(primitives: Iterable[Primitive]) -> set[str]:
    names: set[str] = set()
    for primitive in primitives:
        expand(
            primitive, [None] * primitive.arity, lambda name, *_: names.add(name), lambda _: None
        )
    return names


class FormulaNotation(Notation):
    """A notation that can also print what a primitive computes."""

    @abstractmethod
    def base(self, name: str, operands: tuple[Printed, ...]) -> Printed:
        """A call of a base function."""

    def operation(self, name: str, *operands: Printed) -> Printed:
        if name in SIGNS:
            return self.infix(operands[0], name, operands[1])
        return self.scaled(-1, operands[0]) if name == "negative" else self.base(name, operands)

    def formula(self, primitive: Primitive, arguments: Sequence[Printed]) -> Printed:
        return expand(primitive, arguments, self.operation, lambda value: atom(self.number(value)))
