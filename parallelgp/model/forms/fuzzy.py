"""Fuzzy rules. The class of the strongest rule wins."""

from dataclasses import dataclass, replace
from functools import reduce

from parallelgp.expression.nodes import Constant, Expression, Input, Leaf, call
from parallelgp.model.model import Model, Score


@dataclass(frozen=True)
class Clause:
    """Its membership is exp(-((input - centre) / width)^2)."""

    input: Input
    centre: float
    width: float


Rule = tuple[Clause, ...]
"""Its strength is the product of the memberships."""


@dataclass(frozen=True)
class FuzzyRules:
    by_class: tuple[tuple[Rule, ...], ...]
    """At least one for each class."""
    sharpness: float = 1.0
    """A factor on all scores, which sets how confident the probabilities are."""


def fuzzy_model(blank: Model, rules: FuzzyRules) -> Model:
    def chain(name: str, parts: list[Expression]) -> Expression:
        return reduce(lambda a, b: call(name, a, b), parts)

    def distance(c: Clause) -> Expression:
        return call("square", call("div", Leaf(c.input, 1.0, c.centre), Constant(c.width)))

    terms = tuple(
        chain("min", [chain("add", list(map(distance, rule))) for rule in own])
        for own in rules.by_class
    )
    scores = tuple(Score(0.0, ((index, -rules.sharpness),)) for index in range(len(terms)))
    return replace(blank, terms=terms, scores=scores)
