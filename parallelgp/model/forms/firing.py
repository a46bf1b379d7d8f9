"""An expression for each class, which fires where it is 0 or more."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from parallelgp.expression.nodes import Constant, Expression, Input, size
from parallelgp.model.forms.cells import Bound, merged, require_partition

if TYPE_CHECKING:
    from parallelgp.model.model import Model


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

    @property
    def labels(self) -> list[int]:
        return [each.label for each in self.detectors]

    @property
    def just_answers(self) -> bool:
        return [each.output for each in self.detectors] == [Constant(1.0)]

    @property
    def size(self) -> int:
        if self.just_answers:
            return len(self.bounds) + 1
        rules = sum(size(each.output) + 1 for each in self.detectors)
        return len(self.bounds) + rules + sum(len(each.fired) + 1 for each in self.overrides)

    def check(self, n_classes: int) -> None:
        labels = set(self.labels)
        if not labels or self.labels != sorted(labels.intersection(range(n_classes))):
            raise ValueError("a cell needs detectors for some of the classes, once each, in order")
        if not all(0 <= each.strength <= 1 for each in self.detectors):
            raise ValueError("a strength must be from 0 to 1")
        for each in self.overrides:
            if not each.fired or [*each.fired] != sorted(labels.intersection(each.fired)):
                raise ValueError("an override must list some of its cell's classes, in order")
            if each.label not in labels:
                raise ValueError("an override names a class from outside its cell")
        if len({each.fired for each in self.overrides}) < len(self.overrides):
            raise ValueError("two overrides have the same pattern")


@dataclass(frozen=True)
class Firing:
    """The cells do not overlap, and cover every row."""

    cells: tuple[Cell, ...]
    abstains: bool = False
    """Where none fires. If not, the class is that of the largest output."""
    sharpness: float = 1.0
    """A factor on all scores, which sets how confident the probabilities are."""

    @property
    def terms(self) -> tuple[Expression, ...]:
        return tuple(each.output for cell in self.cells for each in cell.detectors)

    @property
    def bounded(self) -> tuple[Input, ...]:
        return tuple(bound.input for cell in self.cells for bound in cell.bounds)

    @property
    def size(self) -> int:
        return sum(cell.size for cell in self.cells)

    def check(self, n_classes: int) -> None:
        require_partition([cell.bounds for cell in self.cells])
        for cell in self.cells:
            cell.check(n_classes)


def firing_model(blank: Model, firing: Firing) -> Model:
    """Overrides that name a class from outside their cell are dropped."""
    firing = replace(firing, cells=tuple(map(_tidied, firing.cells)))
    return replace(blank, terms=firing.terms, scores=(), form=firing)


def _tidied(cell: Cell) -> Cell:
    """In the order of the classes, with the shortest strengths that keep their ranking."""
    strengths, labels = {float(each.strength) for each in cell.detectors}, set(cell.labels)
    digits = 3
    while len({round(strength, digits) for strength in strengths}) < len(strengths):
        digits += 1
    detectors = (
        Detector(int(each.label), each.output, round(float(each.strength), digits))
        for each in sorted(cell.detectors, key=lambda each: each.label)
    )
    overrides = (
        Override(tuple(sorted(map(int, each.fired))), int(each.label))
        for each in cell.overrides
        if each.label in labels
    )
    tidy = Cell(tuple(detectors), tuple(overrides), merged(cell.bounds))
    if tidy.just_answers:  # its strength is not printed
        return Cell((replace(tidy.detectors[0], strength=1.0),), (), tidy.bounds)
    return tidy
