"""From a list of trees to the printed model: short, clipped terms, and perceptrons refitted."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from parallelgp.expression.evaluate import inputs
from parallelgp.expression.nodes import Constant, Expression, Number, call
from parallelgp.expression.pruning import prune
from parallelgp.expression.rounding import round_expression, round_to_digits
from parallelgp.expression.simplify import simplify_term
from parallelgp.kernel.randomness import uniforms
from parallelgp.methods.finishing import DIGITS, Finisher, Floats
from parallelgp.methods.helpr.perceptrons import CLIP, mean_and_spread, targets_for, train
from parallelgp.methods.problem import Problem
from parallelgp.model.front import Member
from parallelgp.model.model import Model, Score

CLIP_NODES = 4  # a min, a max and their bounds
TOLERANCE = 0.02  # standard deviations by which rounding may move a feature, on average
SCORE_SPREAD = 2.0  # before calibration; a perceptron's own scale means nothing


class Feature(NamedTuple):
    term: Expression
    mean: float
    spread: float
    standard: Floats
    """(term - mean) / spread on the root's rows."""


def score_count(n_classes: int) -> int:
    """The perceptrons of two classes mirror each other, so only the second is printed."""
    return 1 if n_classes == 2 else n_classes


def to_member(
    expressions: Iterable[Expression], problem: Problem, pilot: Finisher, key: int
) -> Member:
    by_term = {}
    for expression in expressions:
        with np.errstate(all="ignore"):
            if feature := _feature(expression, pilot, len(pilot.codes) == problem.n_rows):
                by_term[feature.term] = feature
    n_classes, features = len(problem.class_weights), list(by_term.values())
    if not features:
        likeliest = problem.class_weights.argmax()
        return pilot.calibrated(
            lambda bias: replace(
                problem.blank,
                scores=tuple(Score(bias if k == likeliest else 0.0) for k in range(n_classes)),
            )
        )

    x = np.stack([np.ones(len(pilot.codes)), *(feature.standard for feature in features)], axis=1)
    order = np.argsort(uniforms(key, 0, len(x)), kind="stable")
    targets = targets_for(pilot.codes, pilot.weights, n_classes)
    learnt = train(x.astype(np.float32), targets, order[pilot.weights[order] > 0])
    weights = learnt.T[:n_classes][-score_count(n_classes) :].astype(np.float64)
    spread = np.mean([(x * own).sum(axis=1).std() for own in weights]) or 1.0

    def model_at(sharpness: float) -> Model:
        scores = [_score(own * (sharpness * SCORE_SPREAD / spread), features) for own in weights]
        mirror = [Score(0.0)] * (n_classes - len(scores))
        return replace(problem.blank, terms=tuple(by_term), scores=(*mirror, *scores))

    return pilot.calibrated(model_at)


def _feature(expression: Expression, pilot: Finisher, sees_all_rows: bool) -> Feature | None:
    """With the fewest digits that keep its values. None if it is constant or not finite."""
    if not pilot.is_finite(expression):
        return None
    expression = prune(expression, pilot.values_of) if sees_all_rows else expression
    expression = simplify_term(expression, pilot.spreads)[1]
    if exact := _clipped(expression, pilot):
        for digits in DIGITS:
            short = _clipped(round_expression(expression, digits, pilot.spreads), pilot)
            if short and abs(short.standard - exact.standard).mean() <= TOLERANCE:
                return short
    return None


def _clipped(expression: Expression, pilot: Finisher) -> Feature | None:
    values = pilot.values(expression)
    unit = float(abs(values).max())  # so that squares do not overflow
    mean, spread = (unit * each for each in mean_and_spread(values / unit))
    if not (1e-300 < spread < 1e300 and pilot.is_finite(expression)):
        return None
    decimals = 1 - math.floor(math.log10(spread))
    low, high = (round(mean + side * CLIP * spread, decimals) + 0.0 for side in (-1, 1))
    term, is_open = expression, any(isinstance(each, Number) for each in inputs(expression))
    if is_open or values.min() < low:  # indicators alone cannot stray on new rows
        term = call("max", term, Constant(low))
    if is_open or values.max() > high:
        term = call("min", term, Constant(high))
    return Feature(term, mean, spread, (values.clip(low, high) - mean) / spread)


def _score(weights: Floats, features: list[Feature]) -> Score:
    """The weights take in each feature's spread, and the bias its mean."""
    bias, *rest = weights.tolist()
    short = [round_to_digits(w / f.spread, DIGITS[0]) for w, f in zip(rest, features, strict=True)]
    bias -= sum(weight * f.mean for weight, f in zip(short, features, strict=True))
    decimals = DIGITS[0] - 1 - math.floor(math.log10(abs(weights).max() or 1))
    return Score(round(bias, decimals) + 0.0, tuple(pair for pair in enumerate(short) if pair[1]))
