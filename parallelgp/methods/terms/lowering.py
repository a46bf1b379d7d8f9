"""From the search's head to the model that is printed: tidy terms and short constants."""

from dataclasses import replace

import numpy as np

from parallelgp.expression.nodes import Expression, Input
from parallelgp.expression.pruning import Values, is_finite_throughout, prune
from parallelgp.expression.rounding import round_expression, round_to_digits
from parallelgp.expression.simplify import simplify_term
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.decoding import to_expression
from parallelgp.methods.finishing import DIGITS, Finisher
from parallelgp.methods.problem import Problem
from parallelgp.methods.terms.head import Floats, Head
from parallelgp.metrics import log_loss
from parallelgp.model.front import Member
from parallelgp.model.model import Model, Score


def to_member(head: Head, problem: Problem, vocabulary: Vocabulary, max_size: int | None) -> Member:
    """With the fewest digits that cost no accuracy on training rows."""
    pilot = Finisher(problem)
    spreads, values_of, row_weights = pilot.spreads, pilot.values_of, pilot.weights
    terms, weights, offsets = _tidy_terms(head, problem, vocabulary, spreads, values_of)

    def scores_of(terms: list[Expression], weights: Floats) -> Floats:
        return _model(problem, terms, weights, offsets).class_scores(pilot.table)

    def assess(scores: Floats, biases: Floats) -> tuple[float, float]:
        """The accuracy and the loss, with `biases` in place of the offsets."""
        scores = scores + np.pad(biases - offsets, (scores.shape[1] - len(biases), 0))
        right = np.average(scores.argmax(axis=1) == pilot.codes, weights=row_weights)
        return float(right), log_loss(scores, pilot.codes, row_weights)

    exact_scores = scores_of(terms, weights)
    exact_accuracy, exact_loss = assess(exact_scores, offsets)
    for digits in DIGITS:
        short_terms = [round_expression(term, digits, spreads) for term in terms]
        is_finite = all(is_finite_throughout(term, values_of) for term in short_terms)
        if not is_finite and digits != DIGITS[-1]:  # rounding has moved a pole onto a row
            continue
        short_weights = np.vectorize(round_to_digits, otypes=[float])(weights, digits)
        # The biases absorb the mean effect of rounding everything else.
        scores = scores_of(short_terms, short_weights)
        biases = offsets + (exact_scores - scores)[row_weights > 0].mean(axis=0)[-len(offsets) :]
        biases = _shift(biases, weights).round(digits - 1)
        accuracy, loss = assess(scores, biases)
        if loss <= exact_loss * 1.005 + 1e-3 and accuracy >= exact_accuracy - 1e-3:
            break
    model = _model(problem, short_terms, short_weights, biases)
    if max_size is not None and model.size > max_size:
        biases = _merge(biases, weights).round(digits - 1)
        model = _model(problem, short_terms, short_weights, biases)
    return Member(model, *assess(scores, biases))


def _tidy_terms(
    head: Head,
    problem: Problem,
    vocabulary: Vocabulary,
    spreads: dict[Input, float],
    values_of: Values,
) -> tuple[list[Expression], Floats, Floats]:
    """Distinct terms, the most important first; their weights [score][term]; and the biases."""
    sees_all_rows = problem.pilot is not None and problem.pilot.table.n_rows == problem.n_rows
    weights = head.weights[:, 1:] / head.spreads
    biases = head.weights[:, 0] - (weights * head.means).sum(axis=1)
    by_term: dict[Expression, Floats] = {}
    for index in np.argsort(-(head.weights[:, 1:] ** 2).sum(axis=0), kind="stable"):
        term = to_expression(head.trees[index], problem.schema.features, vocabulary)
        term = prune(term, values_of) if sees_all_rows else term
        factor, term, offset = simplify_term(term, spreads)
        if not is_finite_throughout(term, values_of):  # in the user's units, so its mean stands in
            factor, offset = 0.0, head.means[index]
        biases += offset * weights[:, index]
        if factor:
            by_term[term] = by_term.get(term, 0) + factor * weights[:, index]
    return list(by_term), np.reshape(list(by_term.values()), (-1, len(biases))).T, biases


def _shift(biases: Floats, weights: Floats) -> Floats:
    """Only differences between scores matter, so the class with fewest weights needs no bias."""
    return biases if len(biases) == 1 else biases - biases[(weights != 0).sum(axis=1).argmin()]


def _merge(biases: Floats, weights: Floats) -> Floats:
    """Give no bias to the classes without weights, but for the likeliest if no class has any."""
    idle = (weights != 0).sum(axis=1) == 0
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
