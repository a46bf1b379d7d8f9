"""The expressions alone, as S-expressions."""

import re

from parallelgp.expression.nodes import Call, Constant, Equals, Expression, Input, Missing
from parallelgp.expression.printing import arithmetic_sign
from parallelgp.model.export.text import NOTATION, quoted
from parallelgp.model.forms.firing import Firing
from parallelgp.model.model import Model

SUFFIX = ".sexp"

SYMBOL = re.compile(r"[^\W\d]\w*")


def export(model: Model) -> str:
    labels = [quoted(str(label), SYMBOL) for label in model.classes]
    if isinstance(model.form, Firing):
        heads = [
            f"output {number} {labels[label]}"
            for number, cell in enumerate(model.form.cells, start=1)
            for label in cell.labels
        ]
    elif model.form:
        heads = [f"distance {label}" for label in labels]
    else:
        heads = [f"term {index}" for index in range(len(model.terms))]
    lines = map("({} {})".format, heads, map(s_expression, model.terms))
    return "\n".join(lines) or "; The model has no terms."


def s_expression(expression: Expression) -> str:
    if isinstance(expression, Constant):
        return NOTATION.number(expression.value)
    if isinstance(expression, Call):
        name = arithmetic_sign(expression.primitive) or quoted(expression.primitive.name, SYMBOL)
        return f"({name} {' '.join(map(s_expression, expression.arguments))})"
    text, centre = _input(expression.input), NOTATION.number(expression.centre)
    if expression.centre != 0:
        if expression.scale == -1:
            return f"(- {centre} {text})"
        text = f"(- {text} {centre})"
    return text if expression.scale == 1 else f"(* {NOTATION.number(expression.scale)} {text})"


def _input(source: Input) -> str:
    column = quoted(source.column, SYMBOL)
    if isinstance(source, Equals):
        return f"(= {column} {quoted(source.category, SYMBOL)})"
    return f"(missing {column})" if isinstance(source, Missing) else column
