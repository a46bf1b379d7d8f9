"""Expressions in the user's column names and units. They are immutable and hashable."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from parallelgp.expression.primitives import PRIMITIVES, Primitive


@dataclass(frozen=True)
class Number:
    """A numeric column, with `fill` standing in for a missing or infinite cell."""

    column: str
    fill: float


@dataclass(frozen=True)
class Equals:
    """1 where a text column holds `category`, else 0."""

    column: str
    category: str


@dataclass(frozen=True)
class Missing:
    """1 where a column's cell is missing, else 0."""

    column: str


Input = Number | Equals | Missing


@dataclass(frozen=True)
class Leaf:
    """scale * (input - centre)."""

    input: Input
    scale: float = 1.0
    centre: float = 0.0


@dataclass(frozen=True)
class Constant:
    value: float


@dataclass(frozen=True)
class Call:
    """A primitive applied to as many arguments as its arity."""

    primitive: Primitive
    arguments: tuple[Expression, ...]


Expression = Leaf | Constant | Call


def call(name: str, *arguments: Expression) -> Call:
    """A call of a primitive in the table."""
    return Call(PRIMITIVES[name], arguments)


def walk(expression: Expression) -> Iterator[Expression]:
    """Every node, arguments before their call."""
    nodes, waiting = [], [expression]
    while waiting:
        nodes.append(node := waiting.pop())
        if isinstance(node, Call):
            waiting += node.arguments
    return reversed(nodes)


def size(expression: Expression) -> int:
    return sum(1 for _ in walk(expression))
