"""Rules as sentences, which the text, LaTeX and MathML notations each set in their own way."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from parallelgp.expression.nodes import Constant, Equals, Expression, Input, Leaf, Number
from parallelgp.expression.printing import primitives_in
from parallelgp.model.forms.cells import Bound
from parallelgp.model.forms.decision import FIRED, LEAD
from parallelgp.model.forms.firing import Cell, Firing
from parallelgp.model.forms.fuzzy import Clause, FuzzyRules
from parallelgp.model.model import Model

MEMBERSHIP = "exp(-((x - c)/w)^2)"
BARE_WORD = re.compile(r"(?!(?:about|not|missing|AND|THEN)$)[\w.+-]+")


class Column(NamedTuple):
    name: str


class Value(NamedTuple):
    """A label or a category. As text, it is quoted unless it is a BARE_WORD."""

    name: str


Piece = str | Column | Value | Expression
"""A string is our own words and signs, with the spaces around them."""
Phrase = list[Piece]
Sentence = list[Phrase]
"""A line may break between its phrases."""


class Paragraph(NamedTuple):
    heading: Sentence
    """May be empty."""
    rules: list[Sentence]


def paragraphs(model: Model) -> list[Paragraph]:
    labels = [Value(str(label)) for label in model.classes]
    if isinstance(model.form, FuzzyRules):
        return [
            Paragraph([], [[*_all_of("IF ", map(_clause, rule)), ["THEN ", label]] for rule in own])
            for label, own in zip(labels, model.form.by_class, strict=True)
        ]
    assert model.form
    return [
        Paragraph(_all_of("WHERE ", map(_bound, cell.bounds)), [*_rules(cell, labels)])
        for cell in model.form.cells
    ]


def explanation(model: Model) -> list[str]:
    """How the rules give a class, in lines that hold none of the user's words."""
    if isinstance(model.form, FuzzyRules):
        return [*_fuzzy_explanation(model.form, model)]
    assert model.form
    return [*_firing_explanation(model.form)]


def _firing_explanation(firing: Firing) -> Iterator[str]:
    if len(firing.cells) > 1:
        yield "Use only the rules under the WHERE that holds for the row."
    if any(cell.overrides for cell in firing.cells):
        yield "A rule with EXACTLY comes first: it holds if those classes fire and no others do."
    yield "If one rule fires, predict its class. If several do, the strongest wins."
    outcome = "give no class" if firing.abstains else "the largest output wins"
    yield f"If none does, {outcome}. Ties go to the first."
    if not all(primitive.total for primitive in primitives_in(firing.terms)):
        yield "An output that is undefined, such as 0/0, never fires and is below all others."
    yield (
        f"The probabilities are the softmax of {float(firing.sharpness)!r} times the merits:"
        f" {FIRED:g} + strength if a class fires,"
    )
    yield f"else 1/(1 - output), or 0 without one. The winner gets the largest merit plus {LEAD}."


def _fuzzy_explanation(rules: FuzzyRules, model: Model) -> Iterator[str]:
    yield f"The clause x is about c (width w) holds to the degree {MEMBERSHIP}."
    if not all(isinstance(source, Number) for source in model.inputs):
        yield "For a category or a missing cell, x is 1 where the cell is that, and 0 elsewhere."
        yield "Unless a centre is given, c is then 1, or 0 after the word not."
    yield "A rule's strength is the product of its degrees."
    yield "Predict the class of the strongest rule, the first on a tie."
    yield (
        "A class's probability is in proportion to its greatest strength"
        f" to the power {float(rules.sharpness)!r}."
    )


def _all_of(opening: str, tests: Iterable[Phrase]) -> Sentence:
    return [["AND " if index else opening, *test] for index, test in enumerate(tests)]


def _rules(cell: Cell, labels: list[Value]) -> Iterator[Sentence]:
    if cell.just_answers:
        yield [["ALWAYS ", labels[cell.labels[0]]]]
        return
    for each in cell.detectors:
        outcome: Phrase = ["THEN ", labels[each.label], " (strength ", Constant(each.strength), ")"]
        yield [["IF ", each.output, " >= ", Constant(0.0)], outcome]
    for override in cell.overrides:
        fired = _all_of("IF EXACTLY ", ([labels[label]] for label in override.fired))
        yield [*fired, ["FIRE THEN ", labels[override.label]]]


def _bound(bound: Bound) -> Phrase:
    source, low, high = bound.input, bound.low, bound.high
    if not isinstance(source, Number) and (low < 0 <= high) != (low < 1 <= high):
        return _test(source, low < 1 <= high)
    if high == math.inf:
        return [Leaf(source), " > ", Constant(low)]
    below: Phrase = [Leaf(source), " <= ", Constant(high)]
    return below if low == -math.inf else [Constant(low), " < ", *below]


def _clause(clause: Clause) -> Phrase:
    source, centre = clause.input, Constant(clause.centre)
    width: Phrase = ["width ", Constant(clause.width), ")"]
    if isinstance(source, Number):
        return [Column(source.column), " is about ", centre, " (", *width]
    given: Phrase = [] if clause.centre in (0, 1) else ["centre ", centre, ", "]
    return [*_test(source, clause.centre >= 0.5), " (", *given, *width]


def _test(source: Input, holds: bool) -> Phrase:
    what = Value(source.category) if isinstance(source, Equals) else "missing"
    return [Column(source.column), " is " if holds else " is not ", what]
