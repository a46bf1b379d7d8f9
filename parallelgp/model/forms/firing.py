"""An expression for each class, which fires where it is 0 or more."""

import math
from dataclasses import dataclass, replace
from functools import partial, reduce

from parallelgp.expression.nodes import Constant, Expression, Input, Leaf, call
from parallelgp.model.model import Model, Score


@dataclass(frozen=True)
class Bound:
    """low < input <= high."""

    input: Input
    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Detector:
    """Classes are given by their positions in the model's `classes`."""

    label: int
    output: Expression
    strength: float
    """From 0 to 1. Of several that fire, the strongest wins."""


@dataclass(frozen=True)
class Override:
    """Where the detectors of exactly the classes `fired` fire, the class is `label`."""

    fired: tuple[int, ...]
    label: int


@dataclass(frozen=True)
class Cell:
    """A box of the input space. In one that just answers, the only detector is Constant(1)."""

    detectors: tuple[Detector, ...]
    overrides: tuple[Override, ...] = ()
    bounds: tuple[Bound, ...] = ()


@dataclass(frozen=True)
class Firing:
    """The cells do not overlap, and cover every row."""

    cells: tuple[Cell, ...]
    abstains: bool = False
    """Where none fires. If not, the class is that of the largest output."""
    sharpness: float = 1.0
    """A factor on all scores, which sets how confident the probabilities are."""


def firing_model(blank: Model, firing: Firing) -> Model:
    zero, one = Constant(0.0), Constant(1.0)
    terms: list[Expression] = []
    weights: list[list[tuple[int, float]]] = [[] for _ in blank.classes]

    def add(label: int, term: Expression, cell: Cell) -> None:
        for bound in cell.bounds:
            if bound.low > -math.inf:
                term = call("iflte", Leaf(bound.input), Constant(bound.low), zero, term)
            if bound.high < math.inf:
                term = call("iflte", Leaf(bound.input), Constant(bound.high), term, zero)
        weights[label].append((len(terms), firing.sharpness))
        terms.append(term)

    for cell in firing.cells:
        for each in cell.detectors:
            silent = call("add", one, call("softsign", each.output))
            add(
                each.label,
                call("iflte", zero, each.output, Constant(2 + each.strength), silent),
                cell,
            )
        for override in cell.overrides:
            tests = (
                call(
                    "iflte",
                    zero,
                    d.output,
                    *((one, zero) if d.label in override.fired else (zero, one)),
                )
                for d in cell.detectors
            )
            add(
                override.label,
                reduce(partial(call, "mul"), tests, call("add", one, Constant(3.0))),
                cell,
            )
    return replace(blank, terms=tuple(terms), scores=tuple(Score(0.0, tuple(w)) for w in weights))
