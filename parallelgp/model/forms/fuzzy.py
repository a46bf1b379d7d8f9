"""Fuzzy rules. The class of the strongest rule wins."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from parallelgp.expression.nodes import Constant, Expression, Input, Leaf, call
from parallelgp.model.forms.halves import by_halves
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

    @cached_property
    def terms(self) -> tuple[Expression, ...]:
        """For each class, -log of its strongest rule's strength, which cannot underflow."""
        return tuple(
            _joined("min", [_joined("add", [*map(_distance, rule)]) for rule in own])
            for own in self.by_class
        )

    @property
    def size(self) -> int:
        return sum(len(rule) + 1 for own in self.by_class for rule in own)

    def check(self, n_classes: int) -> None:
        if len(self.by_class) != n_classes or not all(own and all(own) for own in self.by_class):
            raise ValueError("each class needs a rule, and each rule a clause")
        if not all(clause.width > 0 for own in self.by_class for rule in own for clause in rule):
            raise ValueError("a width must be above 0")


def fuzzy_model(blank: Model, rules: FuzzyRules) -> Model:
    rules.check(len(blank.classes))
    scores = tuple(Score(0.0, ((index, -rules.sharpness),)) for index in range(len(rules.terms)))
    return replace(blank, terms=rules.terms, scores=scores, form=rules)


def _distance(clause: Clause) -> Expression:
    offset = Leaf(clause.input, 1.0, clause.centre)
    return call("square", call("div", offset, Constant(clause.width)))


def _joined(name: str, parts: list[Expression]) -> Expression:
    return by_halves(partial(call, name), parts)
