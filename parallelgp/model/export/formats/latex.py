"""A LaTeX document that needs amsmath and geometry."""

from collections.abc import Iterable, Iterator
from string import Template

from parallelgp.expression.nodes import Equals, Missing
from parallelgp.expression.printing import primitives_in
from parallelgp.model.export.latex_notation import Equation, LatexNotation, column_name, width_of
from parallelgp.model.export.latex_text import CODE_POINT, CODE_POINT_DEFINITION, escaped
from parallelgp.model.export.text import term_numbers
from parallelgp.model.forms import wording
from parallelgp.model.model import Model

SUFFIX = ".tex"

LINE_WIDTH = 74  # an estimate, in digits
EQUATIONS_PER_DISPLAY = 40  # TeX holds a whole display in memory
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


def export(model: Model) -> str:
    notation = LatexNotation()
    lines = [*_rules(model, notation)] if model.form else _scores(model, notation)
    if notation.definitions:
        lines += ["where", *_displays(notation.definitions)]
    body = "\n".join([*lines, *_rule(model), *_notes(model, notation)])
    if CODE_POINT in body:
        body = f"{CODE_POINT_DEFINITION}\n{body}"
    return DOCUMENT.substitute(body=body)


def _rules(model: Model, notation: LatexNotation) -> Iterator[str]:
    def spelt(piece: wording.Piece) -> str:
        if isinstance(piece, str):
            return SIGNS.get(piece, piece)
        if isinstance(piece, wording.Column):
            return f"${column_name(piece.name)}$"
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


def _scores(model: Model, notation: LatexNotation) -> list[str]:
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


def _displays(equations: list[Equation]) -> Iterator[str]:
    for start in range(0, len(equations), EQUATIONS_PER_DISPLAY):
        group = equations[start : start + EQUATIONS_PER_DISPLAY]
        room = LINE_WIDTH - max(width_of(name) for name, _ in group)
        rows = [row for name, value in group for row in _rows(name, value.parts, room)]
        yield "\\begin{align*}\n  " + " \\\\\n  ".join(rows) + "\n\\end{align*}"


def _rows(name: str, parts: Iterable[str], room: int) -> Iterator[str]:
    """An equation, broken between its summands."""
    first, *others = parts
    row, used = f"{name} &= {first}", width_of(first)
    for part in others:
        if used + width_of(part) >= room:
            yield row
            row, used = r"&\qquad {}", 2
        row, used = f"{row} {part}", used + width_of(part) + 1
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
        f"${column_name(name)} = {notation.number(model.fill_ins[name])}$"
        for name in model.used_columns
        if name in model.fill_ins
    ]
    if fill_ins:
        yield "\n\\begin{flushleft}\nWhere a number is missing, use"
        yield ",\n".join(fill_ins) + ".\n\\end{flushleft}"
