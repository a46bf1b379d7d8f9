"""Expressions, names and numbers as a person would write them, and exactly as computed."""

import re
from collections import Counter
from collections.abc import Iterable
from unicodedata import is_normalized

import numpy as np

from parallelgp.expression.nodes import Call, Equals, Expression, Input, Leaf, Missing
from parallelgp.expression.primitives import BASE_FUNCTIONS, Primitive
from parallelgp.expression.printing import (
    Binding,
    Printed,
    applied,
    arithmetic_sign,
    atom,
    base_function,
)
from parallelgp.model.export.expansion import FormulaNotation
from parallelgp.model.export.names import Names
from parallelgp.model.model import Model

BARE_COLUMN = re.compile(r"[^\W\d][\w.]*")
BARE_VALUE = re.compile(r"[\w.+-]+")  # a label or a category, which never stands next to a sign
LONGEST_IN_PLACE = 60  # characters; a longer term gets a name even if it is used once
SQUARE = "a * a"
CHAINS = {"minimum": "min", "maximum": "max"}
TAKEN_NAMES = {"missing", "score", *BASE_FUNCTIONS, *CHAINS.values()}


class TextNotation(FormulaNotation):
    def __init__(self, primitives: Iterable[Primitive] = ()) -> None:
        """Each of `primitives` gets a name that means nothing else."""
        names = Names(TAKEN_NAMES)
        self.function_names = {
            primitive: quoted(names.new(primitive.name), BARE_COLUMN)
            for primitive in primitives
            if not _is_standard(primitive)
        }

    def number(self, value: float) -> str:
        """The fewest digits that give the same float64 back."""
        plain = np.format_float_positional(float(value), trim="-")
        scientific = np.format_float_scientific(float(value), trim="-", exp_digits=1)
        scientific = scientific.replace("+", "")
        return scientific if len(scientific) + 3 < len(plain) else plain

    def input(self, source: Input) -> str:
        if isinstance(source, Equals):
            return _comparison(source, "=")
        column = quoted(source.column, BARE_COLUMN)
        return f"missing({column})" if isinstance(source, Missing) else column

    def leaf(self, leaf: Leaf) -> Printed:
        if isinstance(leaf.input, Equals) and (leaf.scale, leaf.centre) == (-1, 1):
            return atom(_comparison(leaf.input, "!="))
        return super().leaf(leaf)

    def function(self, primitive: Primitive, arguments: tuple[Expression, ...]) -> Printed:
        if primitive.formula == SQUARE:
            base = self.expression(arguments[0]).operand(Binding.ATOM)
            return Printed((f"{base}^2",), Binding.POWER)
        if _is_standard(primitive) and base_function(primitive) in CHAINS:
            while isinstance(first := arguments[0], Call) and first.primitive == primitive:
                arguments = (*first.arguments, *arguments[1:])
        name = self.function_names.get(primitive, primitive.name)
        return applied(name, [*map(self.expression, arguments)])

    def base(self, name: str, operands: tuple[Printed, ...]) -> Printed:
        if name == "if_le":
            return atom("({2} if {0} <= {1} else {3})".format(*operands))
        return applied(CHAINS.get(name, name), operands)


NOTATION = TextNotation()


def quoted(text: str, bare: re.Pattern[str] = BARE_VALUE) -> str:
    """`text` itself if it is a plain word, else in double quotes with Python's escapes."""
    if bare.fullmatch(text) and text.isprintable() and is_normalized("NFC", text):
        return text
    escaped = (
        character if character.isprintable() else repr(character)[1:-1]
        for character in text.replace("\\", "\\\\").replace('"', '\\"')
    )
    return f'"{"".join(escaped)}"'


def term_numbers(model: Model) -> dict[int, int]:
    """For the index of each term that gets a name, the number in that name."""
    uses = Counter(index for score in model.scores for index, _ in score.summands)

    def stays_in_place(index: int, term: Expression) -> bool:
        if not isinstance(term, Call):
            return uses[index] > 0
        return uses[index] == 1 and len(str(NOTATION.expression(term))) <= LONGEST_IN_PLACE

    named = [index for index, term in enumerate(model.terms) if not stays_in_place(index, term)]
    return {index: number for number, index in enumerate(named, start=1)}


def _is_standard(primitive: Primitive) -> bool:
    """Whether it is printed in school notation, and so needs no definition."""
    if arithmetic_sign(primitive) or primitive.formula == SQUARE:
        return True
    base = base_function(primitive)
    return base is not None and base != "if_le" and primitive.name == CHAINS.get(base, base)


def _comparison(source: Equals, sign: str) -> str:
    return f"[{quoted(source.column, BARE_COLUMN)} {sign} {quoted(source.category)}]"
