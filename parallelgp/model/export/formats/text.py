"""The formula as a person would write it, which is also `str(model)`."""

import re
from collections.abc import Iterator

from parallelgp.expression.primitives import PARAMETERS
from parallelgp.expression.printing import (
    Printed,
    applied,
    atom,
    primitives_in,
    wrapped,
)
from parallelgp.model.export.expansion import operations_in
from parallelgp.model.export.text import BARE_COLUMN, NOTATION, TextNotation, quoted, term_numbers
from parallelgp.model.forms import wording
from parallelgp.model.model import Model

INDENT = "    "


def export(model: Model) -> str:
    if model.form:
        paragraphs = [*_rules(model), wording.explanation(model)]
    else:
        paragraphs = [*_equations(model), _rule(model)]
    paragraphs += [_definitions(model), _fill_ins(model)]
    return "\n\n".join("\n".join(lines) for lines in paragraphs if lines)


def _rules(model: Model) -> Iterator[list[str]]:
    notation = TextNotation(primitives_in(model.terms))

    def spelt(piece: wording.Piece) -> str:
        if isinstance(piece, wording.Column):
            return quoted(piece.name, BARE_COLUMN)
        if isinstance(piece, wording.Value):
            return quoted(piece.name, wording.BARE_WORD)
        return piece if isinstance(piece, str) else "\n".join(notation.expression(piece).parts)

    def lines(sentence: wording.Sentence, margin: str) -> Iterator[str]:
        parts = [part for phrase in sentence for part in "".join(map(spelt, phrase)).split("\n")]
        return wrapped(margin, parts, margin + INDENT)

    for heading, rules in wording.paragraphs(model):
        margin = "  " if heading else ""
        opening = lines(heading, "") if heading else ()
        yield [*opening, *(line for rule in rules for line in lines(rule, margin))]


def _equations(model: Model) -> tuple[list[str], list[str]]:
    """The lines that define the named terms, and those of the scores."""
    prefix = "t"
    while any(re.fullmatch(rf"{prefix}\d+", column) for column in model.columns):
        prefix += "_"
    notation, numbers = TextNotation(primitives_in(model.terms)), term_numbers(model)
    named: list[tuple[str, Printed]] = []
    references = []
    for index, term in enumerate(model.terms):
        printed = notation.expression(term)
        if index in numbers:
            name = f"{prefix}{numbers[index]}"
            named.append((name, printed))
            printed = atom(name)
        references.append(printed)
    scores = [
        (
            f"score({quoted(str(label))})",
            notation.weighted_sum(score.bias, [(w, references[i]) for i, w in score.summands]),
        )
        for label, score in zip(model.classes, model.scores, strict=True)
    ]
    return _lines(named), _lines(scores)


def _lines(equations: list[tuple[str, Printed]]) -> list[str]:
    return [
        line for name, value in equations for line in wrapped(f"{name} = ", value.parts, INDENT)
    ]


def _rule(model: Model) -> list[str]:
    lines = [
        f"Predict {quoted(model.target)} as the class with the largest score, the first on a tie.",
        "The probabilities are the softmax of the scores.",
    ]
    if not all(primitive.total for primitive in primitives_in(model.terms)):
        lines.append("A score that is undefined, such as 0/0, counts as minus infinity.")
    return lines


def _definitions(model: Model) -> list[str]:
    primitives = primitives_in(model.terms)
    notation, lines = TextNotation(primitives), []
    for primitive, name in notation.function_names.items():
        parameters = [*map(atom, PARAMETERS[: primitive.arity])]
        lines.append(f"{applied(name, parameters)} = {notation.formula(primitive, parameters)}")
    if "log" in operations_in(primitives):
        lines.append("log is the natural logarithm.")
    return lines


def _fill_ins(model: Model) -> list[str]:
    parts = [
        f"{quoted(column, BARE_COLUMN)} = {NOTATION.number(model.fill_ins[column])},"
        for column in model.used_columns
        if column in model.fill_ins
    ]
    if not parts:
        return []
    parts[-1] = parts[-1].removesuffix(",")
    return list(wrapped("Where a number is missing, use: ", parts, INDENT))
