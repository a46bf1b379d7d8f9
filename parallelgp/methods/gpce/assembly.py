"""From the trees found so far to a model: strengths of association and heuristic rules."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.expression.nodes import Constant, Expression, size
from parallelgp.kernel.trees import Trees
from parallelgp.methods.finishing import Finisher
from parallelgp.methods.gpce.partition import Box
from parallelgp.methods.gpce.plan import Plan
from parallelgp.methods.problem import Problem
from parallelgp.methods.tidying import readable
from parallelgp.model.forms.firing import Bound, Cell, Detector, Firing, Override, firing_model
from parallelgp.model.front import Member
from parallelgp.model.model import Score

Mask = NDArray[np.bool_]
STRENGTH_DECIMALS = 3


def make_cell(
    outputs: dict[int, Expression], inside: Mask, finisher: Finisher, bounds: tuple[Bound, ...] = ()
) -> Cell:
    """A heuristic rule that only repeats the verdict of the strengths is left out."""
    labels = sorted(outputs)
    fires = np.array([finisher.values(outputs[label]) >= 0 for label in labels]) & inside
    strengths = {}
    for label, fired in zip(labels, fires, strict=True):
        own, everyone = (
            finisher.weights[r].sum() for r in (fired & (finisher.codes == label), fired)
        )
        strengths[label] = round(float(own / everyone), STRENGTH_DECIMALS) if everyone else 0.0
    overrides = tuple(
        rule
        for rule in finisher.overrides(labels, fires)
        if rule.label != max(rule.fired, key=strengths.__getitem__)
    )
    return Cell(tuple(Detector(k, outputs[k], strengths[k]) for k in labels), overrides, bounds)


def firings(cell: Cell, finisher: Finisher) -> Mask:
    """[detector][row], inside the cell or not."""
    return np.array([finisher.values(each.output) >= 0 for each in cell.detectors])


class Assembler:
    """Only the root has one."""

    def __init__(
        self,
        problem: Problem,
        settings: Settings,
        plan: Plan,
        finisher: Finisher,
        decode: Callable[[Trees], Expression],
    ) -> None:
        self.problem, self.settings, self.plan, self._decode = problem, settings, plan, decode
        self.finisher = finisher
        self.inside = [box.contains(len(self.finisher.codes), self._is_above) for box in plan.boxes]
        self._outputs: dict[int, tuple[bytes, Expression]] = {}

    def is_finite(self, tree: Trees) -> bool:
        """In float64, which the search's float32 does not quite settle."""
        return self.finisher.is_finite(self._decode(tree))

    def member(self, trees: Trees) -> Member:
        blank = self.problem.blank
        if self.settings.max_size == 1:  # too small for a detector
            (label,) = self.plan.boxes[0].classes
            scores = tuple(Score(float(k == label)) for k in range(len(blank.classes)))
            return self.finisher.member(replace(blank, scores=scores))
        firing = Firing(self.cells(trees), self.settings.abstain)
        return self.finisher.calibrated(lambda s: firing_model(blank, replace(firing, sharpness=s)))

    def cells(self, trees: Trees) -> tuple[Cell, ...]:
        """From a tree for each of the first searches."""
        outputs: list[dict[int, Expression]] = [{} for _ in self.plan.boxes]
        for search, (at, label) in enumerate(self.plan.searches[: len(trees)]):
            outputs[at][label] = self._output(search, trees[search])
        cells = list(map(self._cell, self.plan.boxes, outputs, self.inside))
        return tuple(cells if self.settings.max_size is None else self._within_size(cells))

    def _output(self, search: int, tree: Trees) -> Expression:
        if self._outputs.get(search, (None,))[0] != tree.tobytes():
            self._outputs[search] = tree.tobytes(), readable(self._decode(tree), self.finisher)
        return self._outputs[search][1]

    def _cell(self, box: Box, outputs: dict[int, Expression], inside: Mask) -> Cell:
        """Of the classes that have no expression, the heaviest always fires."""
        finisher, features = self.finisher, self.problem.schema.features
        if waiting := sorted(set(box.classes) - set(outputs)):
            held = np.bincount(finisher.codes, finisher.weights * inside, max(waiting) + 1)
            outputs = outputs | {max(waiting, key=held.__getitem__): Constant(1.0)}
        bounds = tuple(Bound(features[at].input, *ends) for at, ends in box.limits.items())
        return make_cell(outputs, inside, finisher, bounds)

    def _within_size(self, cells: Sequence[Cell]) -> list[Cell]:
        """The heuristic rules that put most right get the room that the expressions left."""
        assert self.settings.max_size
        room = self.settings.max_size - sum(box.n_bounds for box in self.plan.boxes)
        room -= sum(1 + size(each.output) for cell in cells for each in cell.detectors)
        gains: dict[tuple[int, Override], float] = {}
        for at, cell in enumerate(cells):
            fires = firings(cell, self.finisher)
            for rule in cell.overrides:
                gains[at, rule] = self._gain(rule, cell, fires, self.inside[at])
        kept = set()
        for at, rule in sorted(gains, key=gains.__getitem__, reverse=True):
            if (cost := len(rule.fired) + 1) <= room:
                kept.add((at, rule))
                room -= cost
        return [
            replace(cell, overrides=tuple(rule for rule in cell.overrides if (at, rule) in kept))
            for at, cell in enumerate(cells)
        ]

    def _gain(self, rule: Override, cell: Cell, fires: Mask, inside: Mask) -> float:
        pattern = np.array([each.label in rule.fired for each in cell.detectors])
        rows = inside & (fires == pattern[:, None]).all(axis=0)
        fired = (each for each in cell.detectors if each.label in rule.fired)
        loser = max(fired, key=lambda each: each.strength).label
        codes, weights = self.finisher.codes[rows], self.finisher.weights[rows]
        return float(weights[codes == rule.label].sum() - weights[codes == loser].sum())

    def _is_above(self, feature: int, limit: float) -> Mask:
        return self.finisher.values_of(self.problem.schema.features[feature].input) > limit
