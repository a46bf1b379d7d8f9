"""A user's own measure of a classifier, and how any method's models are put to it."""

import inspect
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from reprlib import repr as brief
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.errors import InputError
from parallelgp.methods.finishing import Finisher
from parallelgp.methods.problem import Problem
from parallelgp.model import rule
from parallelgp.model.front import Front, Member

Floats = NDArray[np.float64]
# Changes to a class's bias, in a coarse round and a fine one. Of equals, the first is taken.
SHIFTS = ((0.5, -0.5, 1, -1, 2, -2, 3, -3, 5, -5), (0.1, -0.1, 0.2, -0.2, 0.3, -0.3))


@dataclass(frozen=True)
class Fitness:
    function: Callable[..., Any]
    greater_is_better: bool
    weights_parameter: str | None

    def __call__(self, codes: NDArray[Any], probabilities: Floats, weights: Floats) -> float:
        """Higher is fitter, and NaN is the least fit."""
        weighting = {self.weights_parameter: weights.copy()} if self.weights_parameter else {}
        try:
            value = self.function(codes.astype(np.int64), probabilities.copy(), **weighting)
        except Exception as error:
            raise InputError(
                f"{self} raised {error!r}; it gets class positions of shape {codes.shape} and"
                f" probabilities of shape {probabilities.shape}"
            ) from error
        if not isinstance(value, Real):
            raise InputError(f"{self} must return one number, not {brief(value)}")
        if math.isnan(value):
            return -math.inf
        return float(value) if self.greater_is_better else -float(value)

    def __repr__(self) -> str:
        return f"fitness {getattr(self.function, '__name__', type(self.function).__name__)}"


def make_fitness(
    function: Callable[..., Any], *, greater_is_better: bool | None = None, n_classes: int = 2
) -> Fitness:
    """Check `function(y, probabilities)`, on made-up rows of `n_classes` classes, for `fitness=`.

    y holds positions in `classes_`. The rows' weights go to a third argument, or to one that is
    called `sample_weight`. Greater is better by default, if the function bears that out.
    """
    if isinstance(function, Fitness):
        greater_is_better, function = function.greater_is_better, function.function
    fitness = Fitness(function, greater_is_better in (None, True), _weights_parameter(function))
    codes = np.arange(20 * n_classes) % n_classes
    noise = np.random.default_rng(0).dirichlet(np.ones(n_classes), len(codes))
    ordinary, again, right, wrong = (
        fitness(
            codes, (noise + lean * np.eye(n_classes)[guesses]) / (1 + lean), np.ones(len(codes))
        )
        for lean, guesses in ((0, codes), (0, codes), (9, codes), (9, codes - 1))
    )
    if not math.isfinite(ordinary):
        raise InputError(f"{fitness} must return a finite number for ordinary predictions")
    if ordinary != again:
        raise InputError(f"{fitness} gave two answers for the same rows; it must not be random")
    if greater_is_better is None and right < wrong:
        raise InputError(
            f"{fitness} is greater for wrong predictions than for right ones; if it is a loss, pass"
            " make_fitness(function, greater_is_better=False)"
        )
    return fitness


def _weights_parameter(function: Callable[..., Any]) -> str | None:
    try:
        signature = inspect.signature(function)
        later = list(signature.parameters.values())[2:]
        wanted = (
            p.name
            for p in later
            if p.name in ("sample_weight", "weights")
            or (p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD)
        )
        name = next(wanted, None)
        signature.bind(0, 0, **({name: 0} if name else {}))
    except (TypeError, ValueError):
        raise InputError(
            "fitness must be a function of (y, probabilities) or (y, probabilities, weights),"
            f" not {brief(function)}"
        ) from None
    return name


class Referee:
    """Judges scores on the pilot rows, which only the root has and no layout changes."""

    def __init__(self, fitness: Fitness, problem: Problem) -> None:
        self._fitness, self.rows = fitness, Finisher(problem)

    def __call__(self, scores: Floats) -> float:
        """`scores` is [row][class]."""
        probabilities = rule.softmax(rule.finite(scores.T)).T
        return self._fitness(self.rows.codes, probabilities, self.rows.weights)

    def best_shifts(self, scores: Floats) -> Floats:
        """What to add to each class's score, found class by class."""
        n_classes = scores.shape[1]
        directions = np.eye(n_classes)[int(n_classes == 2) :]
        shifts, best = np.zeros(n_classes), self(scores)
        for steps in SHIFTS:
            for direction in directions:
                for trial in shifts + np.outer(steps, direction):
                    if (value := self(scores + trial)) > best:
                        shifts, best = trial, value
        return shifts

    def front(self, members: Sequence[Member], max_size: int | None) -> Front:
        """The members with their best biases. The pick is the smallest of the fittest."""
        shifted = [self._shifted(member, max_size) for member in members]
        pick = max(shifted, key=lambda m: (self(m.model.class_scores(self.rows.table)), -m.size))
        return Front.around(pick, shifted)

    def _shifted(self, member: Member, max_size: int | None) -> Member:
        model = member.model
        shifts = self.best_shifts(model.class_scores(self.rows.table))
        biases = np.array([score.bias for score in model.scores])
        biases += shifts - shifts[abs(biases).argmin()]  # a class without a bias stays so
        pairs = zip(model.scores, biases.tolist(), strict=True)
        model = replace(model, scores=tuple(replace(s, bias=round(b, 9) + 0.0) for s, b in pairs))
        if not shifts.any() or model.size > (max_size or math.inf):
            return member
        return self.rows.member(model)
