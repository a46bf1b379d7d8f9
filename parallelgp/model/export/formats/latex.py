"""A LaTeX document that needs amsmath and geometry."""

import re
from collections.abc import Iterable, Iterator, Sequence
from string import Template

from parallelgp.expression.nodes import Equals, Expression, Input, Missing
from parallelgp.expression.primitives import Primitive
from parallelgp.expression.printing import Binding, Printed, atom, primitives_in
from parallelgp.model.export.expansion import FormulaNotation
from parallelgp.model.export.latex_text import CODE_POINT, CODE_POINT_DEFINITION, GREEK, escaped
from parallelgp.model.export.text import NOTATION, term_numbers
from parallelgp.model.forms import wording
from parallelgp.model.model import Model

SUFFIX = ".tex"

# Widths are estimates, in digits.
LINE_WIDTH, WIDEST_OPERAND, WIDEST_REPEAT = 74, 52, 22
DEEPEST = 8  # groups within groups; deeper fractions cannot be read
EQUATIONS_PER_DISPLAY = 40  # TeX holds a whole display in memory
OWN_LETTERS = "pstu"  # no column is set as one of these with a subscript
TALL = re.compile(r"\\frac|\\begin|\\sqrt|\^")
FUNCTIONS = {"minimum": r"\min", "maximum": r"\max", "log": r"\ln"}
FUNCTIONS |= {name: f"\\{name}" for name in ("exp", "sin", "cos", "tanh")}
SIGNS = {" >= ": r" $\ge$ ", " <= ": r" $\le$ ", " > ": " $>$ ", " < ": " $<$ "}

DOCUMENT = Template(r"""\documentclass{article}
\usepackage{amsmath}
\usepackage[margin=25mm]{geometry}
\allowdisplaybreaks
\begin{document}

% BEGIN MODEL: copy from here to END MODEL into a paper that loads amsmath.
$body
% END MODEL

\end{document}""")

RULE = Template(r"""The predicted $target is the class $$k$$ with the largest score $$s_k$$,
the first on a tie. The probability of class $$k$$ is $$p_k = \exp(s_k) / \sum_j \exp(s_j)$$.""")

Equation = tuple[str, Printed]


def export(model: Model) -> str:
    notation = LatexNotation()
    lines = [*_rules(model, notation)] if model.form else _scores(model, notation)
    if notation.definitions:
        lines += ["where", *_displays(notation.definitions)]
    body = "\n".join([*lines, *_rule(model), *_notes(model, notation)])
    if CODE_POINT in body:
        body = f"{CODE_POINT_DEFINITION}\n{body}"
    return DOCUMENT.substitute(body=body)


def _rules(model: Model, notation: "LatexNotation") -> Iterator[str]:
    def spelt(piece: wording.Piece) -> str:
        if isinstance(piece, str):
            return SIGNS.get(piece, piece)
        if isinstance(piece, wording.Column):
            return f"${_column(piece.name)}$"
        if isinstance(piece, wording.Value):
            return rf"\textsf{{{escaped(piece.name)}}}"
        return f"${notation.fitted(notation.expression(piece))}$"

    for heading, rules in wording.paragraphs(model):
        yield r"\begin{flushleft}"
        for sentence in filter(None, [heading, *rules]):
            margin = r"\quad " if heading and sentence is not heading else ""
            words = " ".join("".join(map(spelt, phrase)) for phrase in sentence)
            yield rf"\hangindent=3em {margin}{words}\par"
        yield r"\end{flushleft}"


def _scores(model: Model, notation: "LatexNotation") -> list[str]:
    numbers, terms = term_numbers(model), []
    for index, term in enumerate(model.terms):
        printed = notation.expression(term)
        if index in numbers:
            printed = notation.define(f"t_{{{numbers[index]}}}", printed)
        terms.append(printed)
    scores = [
        (
            rf"s_{{\text{{{escaped(str(label))}}}}}",
            notation.weighted_sum(score.bias, [(w, terms[i]) for i, w in score.summands]),
        )
        for label, score in zip(model.classes, model.scores, strict=True)
    ]
    return ["The score of each class is", *_displays(scores)]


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
        column = _column(source.column)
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
        if sum(_width(str(each)) for each in operands) > room:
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
        if _width(f"{left}{right}") > WIDEST_OPERAND:
            left, right = (self.fitted(each, WIDEST_OPERAND // 2) for each in (left, right))
        first, second = self.operand(left, Binding.PRODUCT), self.operand(right, Binding.POWER)
        is_coefficient = re.fullmatch(r"-?[\d.]+", first) and not re.match(r"\d|\\frac", second)
        gap = r"\," if is_coefficient else r" \cdot "
        return Printed((f"{first}{gap}{second}",), Binding.PRODUCT)

    def fitted(self, value: Printed, widest: int = WIDEST_OPERAND) -> Printed:
        """`value`, or a name for it if it is too wide or too deep."""
        if _width(str(value)) <= widest and _depth(str(value)) <= DEEPEST:
            return value
        if value not in self._parts:
            self._parts[value] = self.define(f"u_{{{len(self._parts) + 1}}}", value)
        return self._parts[value]


def _column(name: str) -> str:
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


def _width(source: str) -> int:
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


def _displays(equations: list[Equation]) -> Iterator[str]:
    for start in range(0, len(equations), EQUATIONS_PER_DISPLAY):
        group = equations[start : start + EQUATIONS_PER_DISPLAY]
        room = LINE_WIDTH - max(_width(name) for name, _ in group)
        rows = [row for name, value in group for row in _rows(name, value.parts, room)]
        yield "\\begin{align*}\n  " + " \\\\\n  ".join(rows) + "\n\\end{align*}"


def _rows(name: str, parts: Iterable[str], room: int) -> Iterator[str]:
    """An equation, broken between its summands."""
    first, *others = parts
    row, used = f"{name} &= {first}", _width(first)
    for part in others:
        if used + _width(part) >= room:
            yield row
            row, used = r"&\qquad {}", 2
        row, used = f"{row} {part}", used + _width(part) + 1
    yield row


def _rule(model: Model) -> Iterator[str]:
    if model.form:
        for line in wording.explanation(model):
            yield line.replace(wording.MEMBERSHIP, r"$\exp(-((x - c)/w)^2)$")
        return
    yield RULE.substitute(target=rf"\textit{{{escaped(model.target)}}}")
    if not all(primitive.total for primitive in primitives_in(model.terms)):
        yield r"A score that is undefined, such as $0/0$, counts as $-\infty$."


def _notes(model: Model, notation: LatexNotation) -> Iterator[str]:
    if any(isinstance(source, Equals | Missing) for source in model.inputs):
        yield "A statement in square brackets is 1 if it holds, and 0 otherwise."
    fill_ins = [
        f"${_column(name)} = {notation.number(model.fill_ins[name])}$"
        for name in model.used_columns
        if name in model.fill_ins
    ]
    if fill_ins:
        yield "\n\\begin{flushleft}\nWhere a number is missing, use"
        yield ",\n".join(fill_ins) + ".\n\\end{flushleft}"
