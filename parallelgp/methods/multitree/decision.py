"""From the best trees to a classifier: OR-ing, heuristic rules and weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.expression.nodes import Expression, call, size
from parallelgp.methods.finishing import Finisher
from parallelgp.model.forms.firing import Cell, Detector

Fires = NDArray[np.bool_]  # [class][row]
NO_ANSWER = -1
STRENGTH_DECIMALS = 3


class Decision(NamedTuple):
    cell: Cell
    errors: dict[str, float]
    """The weighted share of rows without their own class, after each stage."""
    silent: float
    """The share on which no tree fires."""
    is_paired: bool


def decide(
    finisher: Finisher,
    best: Sequence[Expression],
    partner: Sequence[Expression],
    max_size: int | None = None,
) -> Decision:
    """`partner` may be empty. `best` and its strengths must fit in `max_size`."""

    def firing(outputs: Sequence[Expression]) -> Fires:
        return np.array([finisher.values(output) >= 0 for output in outputs])

    def share(rows: NDArray[np.bool_]) -> float:
        return float(np.average(rows, weights=finisher.weights))

    def room_beside(outputs: Sequence[Expression]) -> float:
        return (max_size or np.inf) - sum(map(size, outputs)) - len(outputs)

    codes, outputs, fires = finisher.codes, best, firing(best)
    errors, is_paired = {"none": share(_lone_answers(fires) != codes)}, False
    if partner:
        theirs = firing(partner)
        adds = np.count_nonzero(theirs & ~fires, axis=1)  # a tree that adds no row is left out
        pairs = [
            call("max", a, b) if new else a for a, b, new in zip(best, partner, adds, strict=True)
        ]
        error = share(_lone_answers(fires | theirs) != codes)
        if error < errors["none"] and room_beside(pairs) >= 0:
            outputs, fires, is_paired = pairs, fires | theirs, True
    answers = _lone_answers(fires)
    errors["or-ing"] = share(answers != codes)

    labels, strengths, needed = range(len(best)), _strengths(finisher, fires), []
    room = room_beside(outputs)
    for rule in finisher.overrides(labels, fires):
        if rule.label != max(rule.fired, key=strengths.__getitem__):  # else the weights say it too
            if len(rule.fired) + 1 > room:
                continue
            room -= len(rule.fired) + 1
            needed.append(rule)
        answers[(fires == np.isin(labels, rule.fired)[:, None]).all(axis=0)] = rule.label
    errors["rules"] = share(answers != codes)

    strongest = np.where(fires, np.array(strengths)[:, None], -1).argmax(axis=0)
    answers = np.where((answers == NO_ANSWER) & fires.any(axis=0), strongest, answers)
    errors["weights"] = share(answers != codes)
    cell = Cell(tuple(map(Detector, labels, outputs, strengths)), tuple(needed))
    return Decision(cell, errors, share(answers == NO_ANSWER), is_paired)


def _lone_answers(fires: Fires) -> NDArray[np.intp]:
    return np.where(fires.sum(axis=0) == 1, fires.argmax(axis=0), NO_ANSWER)


def _strengths(finisher: Finisher, fires: Fires) -> list[float]:
    """One minus the mean of a tree's rates of false positives and false negatives."""

    def rate(wrong: NDArray[np.bool_], among: NDArray[np.bool_]) -> float:
        weights = finisher.weights
        return float(weights[wrong & among].sum() / (weights[among].sum() or 1.0))

    owners = (finisher.codes == label for label in range(len(fires)))
    return [
        round(1 - (rate(fired, ~own) + rate(~fired, own)) / 2, STRENGTH_DECIMALS)
        for fired, own in zip(fires, owners, strict=True)
    ]
