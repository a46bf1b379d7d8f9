import subprocess

import pytest

from parallelgp.expression.nodes import Call, Constant, Equals, Leaf, Missing, Number, call
from parallelgp.expression.primitives import Primitive
from parallelgp.model.export.latex_notation import LatexNotation
from parallelgp.model.export.latex_text import ACCENTS, SPELLINGS
from tests.model.examples import AWKWARD, X, Y
from tests.model.export.cases import CASES, one_score_each, random_case
from tests.tools import program

CHARACTERS = [*map(chr, range(0x180)), *SPELLINGS, *ACCENTS, "ж", "\udc80"]


def typeset(folder, source):
    (folder / "model.tex").write_text(source, encoding="ascii")
    words = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", "model.tex"]
    result = subprocess.run(words, cwd=folder, capture_output=True, text=True, timeout=120)
    assert result.returncode == 0, result.stdout[-2000:]
    log = (folder / "model.log").read_text(encoding="latin-1")
    assert "Missing character" not in log
    assert "Overfull" not in log


def body_of(model):
    return (
        model.export("latex").partition("% BEGIN MODEL")[2].partition("\n")[2].partition("% END")[0]
    )


def test_every_character_compiles_as_it_stands(tmp_path):
    terms = [Leaf(Equals(f"c{character}", character)) for character in dict.fromkeys(CHARACTERS)]
    names = [term.input.column for term in terms]
    typeset(tmp_path, one_score_each(terms, names, names).export("latex"))


def test_bodies_fit_the_page_of_another_paper(tmp_path):
    examples = [*(case() for case in CASES.values()), *map(random_case, range(12))]
    bodies = "\n".join(body_of(model) for model, _ in examples)
    preamble = r"\documentclass{article}\usepackage{amsmath}\textwidth=160mm\allowdisplaybreaks"
    typeset(tmp_path, rf"{preamble}\begin{{document}}{bodies}\end{{document}}")


def column(name):
    return Leaf(Number(name, 0.0))


@pytest.mark.parametrize(
    ("expression", "source"),
    [
        (call("div", call("add", X, Y), Leaf(Y.input, -2.0)), r"\frac{x + y}{-2\,y}"),
        (call("sub", X, call("sub", Y, X)), "x - (y - x)"),
        (call("mul", Constant(2.0), Constant(3.0)), r"2 \cdot 3"),
        (call("mul", X, Constant(-3.0)), r"x \cdot (-3)"),
        (call("hypot", Leaf(X.input, -1.0), Y), r"\sqrt{(-x)^{2} + y^{2}}"),
        (call("softsign", X), r"\frac{x}{1 + \lvert x\rvert }"),
        (Call(Primitive("own", 2, "log(b) - -a"), (X, Y)), r"\ln(y) + x"),
        (Leaf(X.input, 2.5e-9, 50.0), r"2.5 \times 10^{-9} \cdot (x - 50)"),
        (Leaf(Missing("x"), -1.0, 1.0), r"1 - [x\ \text{is missing}]"),
        (column("x12"), "x_{12}"),
        (column("β1"), r"{\beta}_{1}"),
        (column("t1"), r"\textit{t1}"),
        (column("größe_2"), r"\textit{gr\"{o}{\ss}e\_2}"),
        (column("2x%"), r"\textit{``{}2x\%{}''}"),
    ],
)
def test_expressions(expression, source):
    assert str(LatexNotation().expression(expression)) == source


def test_names_stay_distinct():
    names = {*AWKWARD, *CHARACTERS, "a  b", " a", "a ", "x1", "x_1", "x01"}
    assert len({LatexNotation().input(Number(name, 0.0)) for name in names}) == len(names)
