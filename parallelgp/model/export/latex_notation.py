"""Expressions in LaTeX, in parts that fit on a line."""

import re
from collections.abc import Sequence

from parallelgp.expression.nodes import Equals, Expression, Input, Missing
from parallelgp.expression.primitives import Primitive
from parallelgp.expression.printing import Binding, Printed, atom
from parallelgp.model.export.expansion import FormulaNotation
from parallelgp.model.export.latex_text import CODE_POINT, GREEK, escaped
from parallelgp.model.export.text import NOTATION

# Widths are estimates, in digits.
WIDEST_OPERAND, WIDEST_REPEAT = 52, 22
DEEPEST = 8  # groups within groups; deeper fractions cannot be read
OWN_LETTERS = "pstu"  # no column is set as one of these with a subscript
TALL = re.compile(r"\\frac|\\begin|\\sqrt|\^")
FUNCTIONS = {"minimum": r"\min", "maximum": r"\max", "log": r"\ln"}
FUNCTIONS |= {name: f"\\{name}" for name in ("exp", "sin", "cos", "tanh")}

Equation = tuple[str, Printed]


class LatexNotation(FormulaNotation):
    """Writes every primitive out. Parts too large for a line get names, in `definitions`."""

    def __init__(self) -> None:
        self.definitions: list[Equation] = []
        self._parts: dict[Printed, Printed] = {}

    def define(self, name: str, value: Printed) -> Printed:
        self.definitions.append((name, value))
        return atom(name)

    def number(self, value: float) -> str:
        digits, _, exponent = NOTATION.number(value).partition("e")
        return rf"{digits} \times 10^{{{exponent}}}" if exponent else digits

    def input(self, source: Input) -> str:
        column = column_name(source.column)
        if isinstance(source, Equals):
            return rf"[{column} = \text{{{escaped(source.category)}}}]"
        return rf"[{column}\ \text{{is missing}}]" if isinstance(source, Missing) else column

    def function(self, primitive: Primitive, arguments: tuple[Expression, ...]) -> Printed:
        return self.formula(primitive, [*map(self.expression, arguments)])

    def formula(self, primitive: Primitive, arguments: Sequence[Printed]) -> Printed:
        once = re.sub(r"\b([a-d]) \* \1\b", r"\1", primitive.formula)  # a square
        operands = [
            self.fitted(value, WIDEST_REPEAT)
            if len(re.findall(rf"\b{name}\b", once)) > 1
            else value
            for name, value in zip("abcd", arguments, strict=False)
        ]
        return super().formula(primitive, operands)

    def base(self, name: str, operands: tuple[Printed, ...]) -> Printed:
        room = WIDEST_OPERAND - 8
        if sum(width_of(str(each)) for each in operands) > room:
            operands = tuple(self.fitted(each, room // len(operands)) for each in operands)
        operands = tuple(map(self.fitted, operands))
        if name == "sqrt":
            return Printed((rf"\sqrt{{{operands[0]}}}",), Binding.POWER)
        if name == "abs":
            return atom(_enclosed(r"\lvert ", str(operands[0]), r"\rvert "))
        if name == "if_le":
            a, b, c, d = operands
            cases = rf"{c} & \text{{if }} {a} \le {b} \\ {d} & \text{{otherwise}}"
            return atom(rf"\left\{{\begin{{array}}{{@{{}}ll@{{}}}} {cases} \end{{array}}\right\}}")
        arguments = _enclosed("(", ", ".join(map(str, operands)), ")")
        return atom(FUNCTIONS.get(name, rf"\operatorname{{{name}}}") + arguments)

    def operand(self, value: Printed, binding: Binding) -> str:
        if value.binding >= binding:
            return str(value)
        fitted = self.fitted(value)
        return _enclosed("(", str(value), ")") if fitted is value else str(fitted)

    def infix(self, left: Printed, sign: str, right: Printed) -> Printed:
        if sign in "+-":
            return super().infix(left, sign, right)
        left, right = self.fitted(left), self.fitted(right)
        if sign == "/":
            return Printed((rf"\frac{{{left}}}{{{right}}}",), Binding.POWER)
        if left == right:
            plain = left.binding == Binding.ATOM and not TALL.search(str(left))
            base = str(left) if plain else _enclosed("(", str(left), ")")
            return Printed((f"{base}^{{2}}",), Binding.POWER)
        if not _fits(f"{left}{right}", WIDEST_OPERAND):
            left, right = (self.fitted(each, WIDEST_OPERAND // 2) for each in (left, right))
        first, second = self.operand(left, Binding.PRODUCT), self.operand(right, Binding.POWER)
        is_coefficient = re.fullmatch(r"-?[\d.]+", first) and not re.match(r"\d|\\frac", second)
        gap = r"\," if is_coefficient else r" \cdot "
        return Printed((f"{first}{gap}{second}",), Binding.PRODUCT)

    def fitted(self, value: Printed, widest: int = WIDEST_OPERAND) -> Printed:
        """`value`, or a name for it if it is too wide or too deep."""
        if _fits(str(value), widest) and _depth(str(value)) <= DEEPEST:
            return value
        if value not in self._parts:
            self._parts[value] = self.define(f"u_{{{len(self._parts) + 1}}}", value)
        return self._parts[value]


def column_name(name: str) -> str:
    """As a symbol if it is one, as x or x12 are. In quotes if it could be read as a formula."""
    letter, digits = name[:1], name[1:]
    if (letter in GREEK or re.fullmatch("[A-Za-z]", letter)) and re.fullmatch("[0-9]*", digits):
        symbol = f"{{{GREEK[letter]}}}" if letter in GREEK else letter
        if not digits:
            return symbol
        if letter not in OWN_LETTERS:
            return f"{symbol}_{{{digits}}}"
    text = escaped(name)
    is_wordy = re.fullmatch(r"[^\W\d][\w. ]*( \([^()]*\))?", name)
    return rf"\textit{{{text}}}" if is_wordy else rf"\textit{{``{{}}{text}{{}}''}}"


def _enclosed(opening: str, text: str, closing: str) -> str:
    if TALL.search(text):
        return rf"\mathopen{{}}\left{opening}{text}\right{closing}\mathclose{{}}"
    return f"{opening}{text}{closing}"


def _fits(source: str, widest: int) -> bool:
    """Most parts are too short to need measuring, even if every character is a wide one."""
    return 3 * len(source) <= 2 * widest or width_of(source) <= widest


def width_of(source: str) -> int:
    """An upper estimate, as it puts a fraction's halves side by side."""
    source = re.sub(
        r"\\(operatorname|textit|normalfont|ttfamily|text|ensuremath|mathopen|mathclose|frac|left|right)\b",
        "",
        source,
    )
    source = re.sub(r"\\(min|max|exp|ln|sin|cos|tanh)\b", r"\1", source)
    source = re.sub(r"\\(char\d+|[A-Za-z]+)", "xx", source.replace(CODE_POINT, "xxx"))
    return len(re.sub(r"[{}\\^_]", "", source)) + len(re.findall("[A-Zmw]", source)) // 2


def _depth(source: str) -> int:
    depth = deepest = 0
    for brace in re.findall("[{}]", source):
        depth += 1 if brace == "{" else -1
        deepest = max(deepest, depth)
    return deepest
