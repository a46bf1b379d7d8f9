"""From the outputs of firing rules to scores, in operations that `predict` and all exports have.

A detector's *bid* is its strength where it fires, and else its output, which is negative or NaN.
So the largest bid belongs to the strongest that fires or, if none does, to the largest output.
The winner is found by comparisons alone, and its score is then put above the others.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from parallelgp.expression.nodes import Input
from parallelgp.model.forms.firing import Cell, Firing
from parallelgp.model.forms.halves import by_halves

FIRED = 2.0  # times the sharpness, the least score of a class that fires
LEAD = 0.5  # of the winner; one that did not fire stays below FIRED
ABSENT = -1e300  # the bid of a class outside the cell, whose score is as good as 0
PATTERN_BITS = 48  # a float64 holds their sum exactly


@dataclass(frozen=True)
class Arithmetic:
    """Some kind of value: arrays, code or steps."""

    operation: Callable[..., Any]
    """From the name of an operation or a base function, and its operands."""
    number: Callable[[float], Any]
    input: Callable[[Input], Any]
    shared: Callable[[str, Any], Any] = lambda hint, value: value
    """Is given each value that is used more than once."""

    def __call__(self, name: str, *operands: Any) -> Any:
        values = (self.number(float(x)) if type(x) in (int, float) else x for x in operands)
        return self.operation(name, *values)

    def total(self, values: Sequence[Any]) -> Any:
        return by_halves(partial(self, "+"), values)

    def if_equal(self, a: Any, b: float, then: Any, otherwise: Any) -> Any:
        return self("if_le", self("abs", self("-", a, b)), 0, then, otherwise)


class Region(NamedTuple):
    cells: list[Cell]
    values: list[Any]
    """The winning class, the largest bid, and then each class's bid."""


def firing_scores(
    firing: Firing, n_classes: int, outputs: Sequence[Any], do: Arithmetic
) -> list[Any]:
    """`outputs` are the values of `firing.terms`."""
    remaining = iter(outputs)
    regions = [
        _decided(cell, n_classes, [next(remaining) for _ in cell.detectors], do)
        for cell in firing.cells
    ]
    winner, best, *bids = by_halves(partial(_united, do), regions).values
    top = do.shared("top", do("+", _merit(best, do), LEAD))
    return [
        do("*", float(firing.sharpness), do.if_equal(winner, label, top, _merit(bid, do)))
        for label, bid in enumerate(bids)
    ]


def _merit(bid: Any, do: Arithmetic) -> Any:
    silent = do("if_le", bid, 0, do("/", 1, do("+", 1, do("abs", bid))), 0)
    return do("if_le", 0, bid, do("+", FIRED, bid), silent)


def _decided(cell: Cell, n_classes: int, outputs: list[Any], do: Arithmetic) -> Region:
    bids = {
        each.label: do.shared("bid", do("if_le", 0, output, float(each.strength), output))
        for each, output in zip(cell.detectors, outputs, strict=True)
    }
    winner, best = by_halves(partial(_higher, do), [*bids.items()])
    if cell.overrides:
        named = _overriding(cell, outputs, do)
        winner = do.shared("chosen", do("if_le", named, 0, winner, do("-", named, 1)))
    return Region([cell], [winner, best, *(bids.get(label, ABSENT) for label in range(n_classes))])


def _higher(do: Arithmetic, first: tuple[Any, Any], second: tuple[Any, Any]) -> tuple[Any, Any]:
    """Of two pairs of class and bid. The first wins a tie, and any number beats NaN."""
    a, b = first[1], second[1]
    label, bid = (
        do.shared(hint, do("if_le", b, a, x, do("if_le", b, b, y, x)))
        for hint, x, y in zip(("chosen", "bid"), first, second, strict=True)
    )
    return label, bid


def _overriding(cell: Cell, outputs: list[Any], do: Arithmetic) -> Any:
    """One more than the class that an override names, or 0. Patterns are compared as numbers."""
    named: list[Any] = [each.label + 1 for each in cell.overrides]
    for start in range(0, len(outputs), PATTERN_BITS):
        word = slice(start, start + PATTERN_BITS)
        bits = {label: 2**place for place, label in enumerate(cell.labels[word])}
        pairs = zip(outputs[word], bits.values(), strict=True)
        pattern = do.shared("pattern", do.total([do("if_le", 0, x, bit, 0) for x, bit in pairs]))
        named = [
            do.if_equal(pattern, sum(bits.get(label, 0) for label in each.fired), value, 0)
            for each, value in zip(cell.overrides, named, strict=True)
        ]
    return do.shared("named", do.total(named))


def _united(do: Arithmetic, first: Region, second: Region) -> Region:
    within = do.shared("within", do.total([_inside(cell, do) for cell in first.cells]))
    values = [
        a if a is b is ABSENT else do.shared("local", do("if_le", within, 0, b, a))
        for a, b in zip(first.values, second.values, strict=True)
    ]
    return Region(first.cells + second.cells, values)


def _inside(cell: Cell, do: Arithmetic) -> Any:
    inside: Any = 1
    for bound in cell.bounds:
        if bound.low > -math.inf:
            inside = do("if_le", do.input(bound.input), float(bound.low), 0, inside)
        if bound.high < math.inf:
            inside = do("if_le", do.input(bound.input), float(bound.high), inside, 0)
    return inside
