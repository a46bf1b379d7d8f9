"""From the search's head to the model that is printed: tidy terms and short constants."""

from dataclasses import replace

import numpy as np

from parallelgp.expression.nodes import Expression
from parallelgp.expression.rounding import round_expression, round_to_digits
from parallelgp.expression.simplify import simplify_term
from parallelgp.methods.decoding import to_expression
from parallelgp.methods.problem import Problem
from parallelgp.methods.terms.head import Floats, Head
from parallelgp.metrics import log_loss
from parallelgp.model.front import Member
from parallelgp.model.model import Model, Score

DIGITS = (3, 4, 6, 17)
LOSS_TOLERANCE = 0.005  # the share by which rounding may raise the log loss


def to_member(head: Head, problem: Problem, max_size: int | None) -> Member:
    """With the fewest digits that cost no accuracy on training rows."""
    pilot = problem.pilot
    assert pilot is not None
    spreads = {feature.input: feature.spread for feature in problem.schema.features}
    order = np.argsort(-(head.weights[:, 1:] ** 2).sum(axis=0), kind="stable")
    weights = (head.weights[:, 1:] / head.spreads)[:, order]
    offsets = head.weights[:, 0] - (weights * head.means[order]).sum(axis=1)
    terms = []
    for column, tree in zip(weights.T, head.trees[order], strict=True):
        factor, term, offset = simplify_term(to_expression(tree, problem.schema.features), spreads)
        terms.append(term)
        offsets += column * offset
        column *= factor

    def assess(model: Model) -> tuple[Floats, float, float]:
        scores = model.class_scores(pilot.table)
        right = np.average(scores.argmax(axis=1) == pilot.codes, weights=pilot.weights)
        return scores, log_loss(scores, pilot.codes, pilot.weights), float(right)

    exact_scores, exact_loss, exact_accuracy = assess(_model(problem, terms, weights, offsets))
    for digits in DIGITS:
        short_terms = [round_expression(term, digits, spreads) for term in terms]
        short_weights = np.vectorize(round_to_digits, otypes=[float])(weights, digits)
        # The biases absorb the mean effect of rounding everything else.
        scores = _model(problem, short_terms, short_weights, offsets).class_scores(pilot.table)
        biases = offsets + (exact_scores - scores).mean(axis=0)[-len(offsets) :]
        biases = _shift(biases, weights).round(digits - 1)
        model = _model(problem, short_terms, short_weights, biases)
        _, loss, accuracy = assess(model)
        if loss <= exact_loss * (1 + LOSS_TOLERANCE) + 1e-4 and accuracy >= exact_accuracy - 1e-3:
            break
    if max_size is not None and model.size > max_size:
        biases = _merge(biases, weights).round(digits - 1)
        model = _model(problem, short_terms, short_weights, biases)
        _, loss, accuracy = assess(model)
    return Member(model, accuracy, loss)


def _shift(biases: Floats, weights: Floats) -> Floats:
    """Only differences between scores matter, so the class with fewest weights needs no bias."""
    return biases if len(biases) == 1 else biases - biases[(weights != 0).sum(axis=1).argmin()]


def _merge(biases: Floats, weights: Floats) -> Floats:
    """Give no bias to the classes without weights, but for the likeliest if no class has any."""
    idle = ~weights.any(axis=1)
    if idle.all():
        idle[biases.argmax()] = False
    top = biases[idle].max()
    return np.where(idle, 0.0, biases - top - np.log(np.exp(biases[idle] - top).mean()))


def _model(problem: Problem, terms: list[Expression], weights: Floats, biases: Floats) -> Model:
    scores = [
        Score(bias + 0.0, tuple((term, weight) for term, weight in enumerate(row) if weight))
        for bias, row in zip(biases.tolist(), weights.tolist(), strict=True)
    ]
    reference = [Score(0.0)] * (len(scores) == 1)
    return replace(problem.blank, terms=tuple(terms), scores=(*reference, *scores))
