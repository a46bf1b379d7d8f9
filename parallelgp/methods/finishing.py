"""From evolved trees to a finished model, on the root's sample of the training rows."""

import functools
from bisect import bisect_left
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from parallelgp.expression.evaluate import evaluate
from parallelgp.expression.nodes import Constant, Expression, Input
from parallelgp.expression.pruning import is_finite_throughout
from parallelgp.expression.rounding import round_expression
from parallelgp.methods.problem import Problem
from parallelgp.metrics import log_loss
from parallelgp.model.forms.firing import Override
from parallelgp.model.front import Member
from parallelgp.model.inputs import input_reader
from parallelgp.model.model import Model
from parallelgp.model.rule import answers

Floats = NDArray[np.float64]
DIGITS = (3, 4, 6, 17)
FEWEST_ROWS, LEAST_SHARE = 3, 0.6  # of a heuristic rule
SHARPNESSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1.0, 1.5, 2.0, 3.0, 5.0)
HOPELESS = 1e4  # a row whose class is this far behind would set the sharpness all by itself


class Finisher:
    def __init__(self, problem: Problem) -> None:
        assert problem.pilot is not None
        self.table, self.codes = problem.pilot.table, problem.pilot.codes
        weights = problem.pilot.weights.astype(np.float64)
        self.weights: Floats = weights if weights.any() else np.ones_like(weights)
        self.spreads = {feature.input: feature.spread for feature in problem.schema.features}
        self.values_of = functools.cache(self._read)

    def values(self, expression: Expression) -> Floats:
        return np.broadcast_to(evaluate(expression, self.values_of), len(self.codes))

    def is_finite(self, expression: Expression) -> bool:
        return is_finite_throughout(expression, self.values_of)

    def detector_output(self, expression: Expression) -> Expression:
        """With the fewest digits that fire on the same rows. One that is not finite never fires."""
        fires = self.values(expression) >= 0
        for digits in DIGITS:
            short = round_expression(expression, digits, self.spreads)
            changed = self.weights[(self.values(short) >= 0) != fires].sum()
            if changed <= 1e-3 * self.weights.sum() and self.is_finite(short):
                return short
        return Constant(-1.0)

    def overrides(
        self, labels: Sequence[int], fires: NDArray[np.bool_], rows: NDArray[np.bool_] | None = None
    ) -> tuple[Override, ...]:
        """The heuristic rules, from `fires` as [detector][row] and the detectors' `labels`."""
        conflicts = np.flatnonzero((fires.sum(axis=0) > 1) & (True if rows is None else rows))
        patterns, members = np.unique(fires[:, conflicts].T, axis=0, return_inverse=True)
        found = []
        for index in np.flatnonzero(np.bincount(members) >= FEWEST_ROWS):
            covered = conflicts[members == index]
            votes = np.bincount(self.codes[covered], self.weights[covered])
            if votes.max() >= LEAST_SHARE * votes.sum() > 0:
                fired = tuple(np.compress(patterns[index], labels).tolist())
                found.append(Override(fired, int(votes.argmax())))
        return tuple(found)

    def calibrated(self, model_at: Callable[[float], Model]) -> Member:
        """The model whose sharpness, a factor on all of its scores, gives the least log loss."""
        scores = model_at(1.0).class_scores(self.table).clip(-1e100, 1e100)
        behind = scores.T.max(axis=0) - scores[np.arange(len(scores)), self.codes]
        weights = self.weights * (behind < HOPELESS)

        @functools.cache
        def loss(at: int) -> float:
            return log_loss(SHARPNESSES[at] * scores, self.codes, weights)

        # The loss is convex in the factor, so it falls and then rises.
        at = bisect_left(range(len(SHARPNESSES) - 1), True, key=lambda i: loss(i) <= loss(i + 1))
        return self.member(model_at(SHARPNESSES[at]))

    def member(self, model: Model) -> Member:
        scores = model.class_scores(self.table)
        right = answers(scores.T, model.threshold) == self.codes
        loss = log_loss(scores, self.codes, self.weights)
        return Member(model, float(np.average(right, weights=self.weights)), loss)

    def _read(self, source: Input) -> Floats:
        return input_reader(source, self.table.columns[source.column])(slice(None))
