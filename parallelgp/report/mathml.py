"""The formula in MathML. It is exactly what is computed.

`Notation` lays out plain signs and parentheses between finished elements, and `_elements` turns
those into elements too. Chromium never breaks a line inside <math>, so an equation is a run of
short ones, and only short operands go in a fraction, a root or bars.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from markupsafe import Markup, escape

from parallelgp.expression.formula import PARAMETERS
from parallelgp.expression.nodes import Call, Equals, Expression, Input, Leaf, Missing
from parallelgp.expression.primitives import Primitive
from parallelgp.expression.printing import (
    Binding,
    Printed,
    applied,
    arithmetic_sign,
    atom,
    base_function,
    primitives_in,
)
from parallelgp.model.export import text
from parallelgp.model.export.expansion import FormulaNotation
from parallelgp.model.forms import wording
from parallelgp.model.model import Model

UNBROKEN = 26  # characters that fit on a phone's line
SPELLINGS = {**text.CHAINS, "log": "ln"}
_BAR = '<mo lspace="0" rspace="0" stretchy="false">|</mo>'
_LAYOUT = re.compile(r"<[^>]*>|[-+] |[-*/(), ]")
_SIGNS = {  # a line may break at each \n
    "+ ": '\n<mo form="infix">+</mo>',
    "- ": '\n<mo form="infix">&#8722;</mo>',
    "-": '<mo form="prefix">&#8722;</mo>',
    "*": '\n<mo form="infix">&#215;</mo>',
    "/": '\n<mo form="infix">&#47;</mo>',
    "(": '<mo stretchy="false">&#40;</mo>',
    ")": '<mo stretchy="false">&#41;</mo>',
    ",": '<mo form="infix">&#44;</mo>\n',
    " ": "",
}


class Formula(NamedTuple):
    """Equations, as HTML."""

    terms: list[Markup]
    scores: list[Markup]
    rules: list[list[Markup]]
    """By paragraph. A model has either these and their explanation, or terms and scores."""
    explanation: list[str]
    definitions: list[Markup]
    fill_ins: list[Markup]
    tests_missing: bool
    uses_if_le: bool
    may_be_undefined: bool


def typeset(model: Model) -> Formula:
    terms, scores = ([], []) if model.form else _sums(model)
    primitives = primitives_in(model.terms)
    fill_ins = [
        _equation(_column(name), atom(NOTATION.number(model.fill_ins[name])))
        for name in model.used_columns
        if name in model.fill_ins
    ]
    return Formula(
        terms,
        scores,
        [*map(_paragraph, wording.paragraphs(model))] if model.form else [],
        wording.explanation(model) if model.form else [],
        [_definition(each) for each in primitives if _needs_definition(each)],
        fill_ins,
        any(isinstance(each, Missing) for each in model.inputs),
        any("if_le" in each.formula for each in primitives),
        not model.form and not all(each.total for each in primitives),
    )


def _sums(model: Model) -> tuple[list[Markup], list[Markup]]:
    """Terms have the numbers that they have in the text export."""
    terms, references = list[Markup](), [*map(NOTATION.expression, model.terms)]
    for index, number in text.term_numbers(model).items():
        name = f"<msub><mi>t</mi><mn>{number}</mn></msub>"
        terms.append(_equation(name, references[index]))
        references[index] = atom(name)
    return terms, [
        _equation(
            str(applied(_function("score"), [_value(str(label))])),
            NOTATION.weighted_sum(score.bias, [(w, references[i]) for i, w in score.summands]),
        )
        for label, score in zip(model.classes, model.scores, strict=True)
    ]


def _paragraph(paragraph: wording.Paragraph) -> list[Markup]:
    def spelt(piece: wording.Piece) -> str:
        if isinstance(piece, str):
            return escape(piece.replace(">=", "≥").replace("<=", "≤"))
        if isinstance(piece, wording.Column):
            return f"<math>{_column(piece.name)}</math>"
        if isinstance(piece, wording.Value):
            return f"<math>{_value(piece.name, wording.BARE_WORD)}</math>"
        return "".join(map(_breakable, NOTATION.expression(piece).parts))

    lines = (
        " ".join("".join(map(spelt, phrase)) for phrase in sentence)
        for sentence in filter(None, [paragraph.heading, *paragraph.rules])
    )
    return [Markup(f'<div class="equation">{line}</div>') for line in lines]


class MathNotation(FormulaNotation):
    def number(self, value: float) -> str:
        written = text.NOTATION.number(value)
        digits, _, exponent = written.removeprefix("-").partition("e")
        size = f"<mn>{digits}</mn>"
        if exponent:
            power = f"{'-' * exponent.startswith('-')}<mn>{exponent.removeprefix('-')}</mn>"
            size = _row(f"({size}*<msup><mn>10</mn>{_row(power)}</msup>)")
        return "-" * written.startswith("-") + size

    def input(self, source: Input) -> str:
        if isinstance(source, Equals):
            return _comparison(source, "=")
        column = _column(source.column)
        return _row(f"{_function('missing')}({column})") if isinstance(source, Missing) else column

    def leaf(self, leaf: Leaf) -> Printed:
        if isinstance(leaf.input, Equals) and (leaf.scale, leaf.centre) == (-1, 1):
            return atom(_comparison(leaf.input, "≠"))
        return super().leaf(leaf)

    def infix(self, left: Printed, sign: str, right: Printed) -> Printed:
        if sign == "/" and _is_short(left) and _is_short(right):
            return Printed((f"<mfrac>{_row(left)}{_row(right)}</mfrac>",), Binding.POWER)
        return super().infix(left, sign, right)

    def base(self, name: str, operands: tuple[Printed, ...]) -> Printed:
        return _base(name, *operands)

    def operation(self, name: str, *operands: Printed) -> Printed:
        if name == "*" and operands[0] == operands[1]:
            return _squared(operands[0])
        return super().operation(name, *operands)

    def function(self, primitive: Primitive, arguments: tuple[Expression, ...]) -> Printed:
        base = base_function(primitive)
        if base in text.CHAINS:
            while isinstance(first := arguments[0], Call) and first.primitive == primitive:
                arguments = (*first.arguments, *arguments[1:])
        printed = [*map(self.expression, arguments)]
        if primitive.formula == text.SQUARE:
            return _squared(*printed)
        return _base(base, *printed) if base else applied(_function(primitive.name), printed)


NOTATION = MathNotation()


def _needs_definition(primitive: Primitive) -> bool:
    is_standard = arithmetic_sign(primitive) or base_function(primitive)
    return not is_standard and primitive.formula != text.SQUARE


def _definition(primitive: Primitive) -> Markup:
    parameters = [atom(f"<mi>{name}</mi>") for name in PARAMETERS[: primitive.arity]]
    name = str(applied(_function(primitive.name), parameters))
    return _equation(name, NOTATION.formula(primitive, parameters))


def _base(name: str, *arguments: Printed) -> Printed:
    first = arguments[0]
    if name == "sqrt":
        return atom(f"<msqrt>{_row(first)}</msqrt>" if _is_short(first) else f"<mo>√</mo>({first})")
    if name == "abs" and _is_short(first) and _BAR not in str(first):
        return atom(_row(f"{_BAR}{first}{_BAR}"))
    return applied(_function(SPELLINGS.get(name, name)), arguments)


def _squared(value: Printed) -> Printed:
    """A long base stays breakable, since the exponent goes on its last parenthesis."""
    base = value.operand(Binding.ATOM)
    start, end = (base[:-1], ")") if base.endswith(")") else ("", base)
    return Printed((f"{start}<msup>{_row(end)}<mn>2</mn></msup>",), Binding.POWER)


def _comparison(source: Equals, sign: str) -> str:
    test = f'{_column(source.column)}\n<mo form="infix">{sign}</mo>{_value(source.category)}'
    return f'<mo stretchy="false">[</mo>{test}<mo stretchy="false">]</mo>'


def _function(name: str) -> str:
    return f'<mi mathvariant="normal">{_literal(name)}</mi>'


def _column(name: str) -> str:
    return f'<mtext class="column">{_literal(text.quoted(name, text.BARE_COLUMN))}</mtext>'


def _value(name: str, bare: re.Pattern[str] = text.BARE_VALUE) -> str:
    return f'<mtext class="value">{_literal(text.quoted(name, bare))}</mtext>'


def _literal(name: str) -> str:
    """With nothing that HTML or `_LAYOUT` would act on, and spaces that do not collapse."""
    return re.sub(r"[^\w.]", lambda sign: f"&#{ord(sign[0])};", name.replace(" ", "\xa0"))


def _elements(layout: object) -> str:
    breakable = str(layout).replace("(<mi ", "(\n<mi ")  # a nest of calls has no other sign
    return _LAYOUT.sub(lambda piece: _SIGNS.get(piece[0], piece[0]), breakable)


def _row(layout: object) -> str:
    """One element, which `_elements` leaves as it is."""
    elements = _elements(layout).replace("\n", "")
    return f"<mrow>{elements}</mrow>"


def _is_short(layout: object) -> bool:
    return len(re.sub(r"<[^>]*>|#\d+;", "", str(layout))) <= UNBROKEN


def _breakable(summand: str) -> str:
    pieces = [_row(summand)] if _is_short(summand) else _elements(summand).split("\n")
    return "".join(f"<math>{piece}</math>" for piece in pieces if piece)


def _equation(name: str, value: Printed) -> Markup:
    summands = map(_breakable, value.parts)
    return Markup(
        f'<div class="equation"><math>{_row(name)}<mo form="infix">=</mo></math>'
        f"<span>{'</span><span>'.join(summands)}</span></div>"
    )
