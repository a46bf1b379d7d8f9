"""From one individual's arrays to rules in the user's units, with short constants."""

from collections.abc import Sequence

import numpy as np

from parallelgp.data.schema import Feature
from parallelgp.expression.nodes import Leaf
from parallelgp.expression.rounding import round_expression, round_to_digits
from parallelgp.methods.finishing import DIGITS, Finisher
from parallelgp.methods.fuzzy.rules import Rules
from parallelgp.methods.problem import Problem
from parallelgp.model.forms.fuzzy import Clause, FuzzyRules, Rule, fuzzy_model
from parallelgp.model.front import Member


def to_member(individual: Rules, problem: Problem, pilot: Finisher) -> Member:
    """With the fewest digits that cost no accuracy on training rows."""
    features = problem.schema.features

    def accuracy(by_class: tuple[tuple[Rule, ...], ...]) -> float:
        predicted = fuzzy_model(problem.blank, FuzzyRules(by_class)).class_indices(pilot.table)
        return float(np.average(predicted == pilot.codes, weights=pilot.weights))

    exact = accuracy(to_rules(individual, features, DIGITS[-1]))
    for digits in (2, *DIGITS):
        by_class = to_rules(individual, features, digits)
        if accuracy(by_class) >= exact - 1e-3:
            break
    return pilot.calibrated(lambda factor: fuzzy_model(problem.blank, FuzzyRules(by_class, factor)))


def to_rules(
    individual: Rules, features: Sequence[Feature], digits: int
) -> tuple[tuple[Rule, ...], ...]:
    def clause(column: int, centre: float, width: float) -> Clause:
        feature = features[column]
        source, width = feature.input, round_to_digits(width * feature.spread, digits)
        exact = Leaf(source, 1.0, feature.centre + centre * feature.spread)
        short = round_expression(exact, digits, {source: width})
        assert isinstance(short, Leaf)
        return Clause(source, short.centre, width)

    return tuple(
        tuple(tuple(clause(*c) for c in sorted(rule) if c[2]) for rule in own if rule[0][2])
        for own in individual.tolist()
    )
