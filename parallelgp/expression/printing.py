"""Expressions as infix text that keeps the computed order of operations, in any notation.

Signs are moved only where IEEE arithmetic gives the same bits, as in a + -2*x = a - 2*x.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum

from parallelgp.expression.nodes import Call, Constant, Expression, Input, Leaf, walk
from parallelgp.expression.primitives import BASE_FUNCTIONS, PARAMETERS, Primitive

LINE_WIDTH = 100


class Binding(IntEnum):
    """How tightly a piece of text holds together. A leading minus sign binds as a product."""

    SUM = 1
    PRODUCT = 2
    POWER = 3
    ATOM = 4


@dataclass(frozen=True)
class Printed:
    parts: tuple[str, ...]
    """The summands, all but the first with their signs. A line may break between them."""
    binding: Binding

    def __str__(self) -> str:
        return " ".join(self.parts)

    def operand(self, binding: Binding) -> str:
        """The text, in parentheses unless it binds at least as tightly as `binding`."""
        return str(self) if self.binding >= binding else f"({self})"


def atom(text: str) -> Printed:
    return Printed((text,), Binding.PRODUCT if text.startswith("-") else Binding.ATOM)


def applied(function: str, arguments: Iterable[object]) -> Printed:
    return atom(f"{function}({', '.join(map(str, arguments))})")


class Notation(ABC):
    """The layout that all exports share. Each says how to spell numbers, inputs and functions."""

    product_gap = ""
    """What stands on each side of * and /."""

    @abstractmethod
    def number(self, value: float) -> str: ...

    @abstractmethod
    def input(self, source: Input) -> str: ...

    @abstractmethod
    def function(self, primitive: Primitive, arguments: tuple[Expression, ...]) -> Printed: ...

    def expression(self, expression: Expression) -> Printed:
        if isinstance(expression, Constant):
            return atom(self.number(expression.value))
        if isinstance(expression, Leaf):
            return self.leaf(expression)
        primitive = expression.primitive
        if sign := arithmetic_sign(primitive):
            left, right = map(self.expression, expression.arguments)
            return self.infix(left, sign, right)
        return self.function(primitive, expression.arguments)

    def leaf(self, leaf: Leaf) -> Printed:
        value, centre = atom(self.input(leaf.input)), atom(self.number(leaf.centre))
        if leaf.centre == 0:
            return self.scaled(leaf.scale, value)
        if leaf.scale == -1:
            return self.infix(centre, "-", value)
        return self.scaled(leaf.scale, self.infix(value, "-", centre))

    def scaled(self, factor: float, value: Printed) -> Printed:
        if factor == 1:
            return value
        if factor == -1:
            text = self.operand(value, Binding.PRODUCT)
            return Printed((text[1:] if text.startswith("-") else f"-{text}",), Binding.PRODUCT)
        return self.infix(atom(self.number(factor)), "*", value)

    def operand(self, value: Printed, binding: Binding) -> str:
        return value.operand(binding)

    def infix(self, left: Printed, sign: str, right: Printed) -> Printed:
        if sign in "*/":
            factors = (left.operand(Binding.PRODUCT), sign, right.operand(Binding.POWER))
            return Printed((self.product_gap.join(factors),), Binding.PRODUCT)
        summand = self.operand(right, Binding.PRODUCT)
        if summand.startswith("-"):
            sign, summand = "-" if sign == "+" else "+", summand[1:]
        return Printed((*left.parts, f"{sign} {summand}"), Binding.SUM)

    def weighted_sum(self, bias: float, summands: Iterable[tuple[float, Printed]]) -> Printed:
        products = [self.scaled(weight, value) for weight, value in summands]
        total = products.pop(0) if products and bias == 0 else atom(self.number(bias))
        for product in products:
            total = self.infix(total, "+", product)
        return total


def wrapped(first_prefix: str, parts: Iterable[str], later_prefix: str) -> Iterator[str]:
    """Lines of about LINE_WIDTH. Unlike textwrap, it never breaks inside a part."""
    first, *others = parts
    line = first_prefix + first
    for part in others:
        if len(line) + len(part) < LINE_WIDTH:
            line += f" {part}"
        else:
            yield line
            line = later_prefix + part
    yield line


def signature(name: str, primitive: Primitive) -> str:
    return str(applied(name, PARAMETERS[: primitive.arity]))


def arithmetic_sign(primitive: Primitive) -> str | None:
    """The sign of a primitive that is one of the four operations."""
    sign = primitive.infix
    return sign if sign in ("+", "-", "*", "/") and primitive.formula == f"a {sign} b" else None


def base_function(primitive: Primitive) -> str | None:
    """The base function that a primitive merely names, as min does minimum."""
    matches = (name for name in BASE_FUNCTIONS if primitive.formula == signature(name, primitive))
    return next(matches, None)


def primitives_in(expressions: Iterable[Expression]) -> list[Primitive]:
    """Those that are called, by name."""
    nodes = (node for expression in expressions for node in walk(expression))
    called = {node.primitive for node in nodes if isinstance(node, Call)}
    return sorted(
        called, key=lambda primitive: (primitive.name, primitive.formula, primitive.arity)
    )
