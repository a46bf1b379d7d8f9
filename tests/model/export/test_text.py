import dataclasses
from pathlib import Path

import pytest

from parallelgp.expression.nodes import Constant, Equals, Leaf, Number
from parallelgp.model.export.text import NOTATION
from parallelgp.model.model import Score
from tests.model.examples import AWKWARD, CLINIC, X, Y, call, one_term_model

CLINIC_TEXT = """\
t1 = hypot(0.1*(age - 50), "dose (mg)" + 1)

score(well) = 0
score(ill) = -4 + t1 - 2*[colour = red]
score("very ill") = -9.5 + 1.5*t1 + [colour = red] + 2*(missing(age)*max("dose (mg)", 3))

Predict outcome as the class with the largest score, the first on a tie.
The probabilities are the softmax of the scores.

hypot(a, b) = sqrt(a*a + b*b)

Where a number is missing, use: age = 40, "dose (mg)" = 2.5"""


def test_a_whole_model():
    assert str(CLINIC) == CLINIC_TEXT
    assert CLINIC_TEXT in (Path(__file__).parents[3] / "docs/model.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        (call("add", Y, Leaf(X.input, -2.0, 1.0)), "y - 2*(x - 1)"),
        (call("sub", Y, Leaf(X.input, -1.0)), "y + x"),
        (Leaf(X.input, -1.0, 3.0), "3 - x"),
        (Leaf(X.input, 1.0, -3.0), "x + 3"),
        (call("add", call("add", X, Y), X), "x + y + x"),
        (call("add", X, call("add", Y, X)), "x + (y + x)"),
        (call("div", call("mul", X, Y), call("mul", X, Y)), "x*y/(x*y)"),
        (call("mul", X, Constant(-2.0)), "x*(-2)"),
        (call("square", Leaf(X.input, -1.0)), "(-x)^2"),
        (call("div", X, call("square", call("square", Y))), "x/(y^2)^2"),
        (call("min", call("min", X, Y), call("min", Y, X)), "min(x, y, min(y, x))"),
        (Leaf(Equals("eye colour", "grey-blue"), -1.0, 1.0), '["eye colour" != grey-blue]'),
        (Leaf(Number("a-b", 0.0)), '"a-b"'),
        (Leaf(Number('say "β"\n', 0.0)), r'"say \"β\"\n"'),
    ],
)
def test_expressions(expression, text):
    assert str(NOTATION.expression(expression)) == text


@pytest.mark.parametrize(
    "text", ["0", "-3", "0.1", "0.0025", "1e-9", "250000", "1.7e9", "1e60", "0.30000000000000004"]
)
def test_constants_are_short_and_exact(text):
    assert NOTATION.number(float(text)) == text


def test_awkward_names_stay_distinct():
    assert len({NOTATION.input(Number(name, 0.0)) for name in AWKWARD}) == len(AWKWARD)


def test_a_term_name_is_never_a_column():
    model = dataclasses.replace(CLINIC, columns=(*CLINIC.columns, "t7"))
    assert str(model).startswith("t_1 = hypot")


def test_long_sums_wrap_between_summands():
    scores = (Score(0.0), Score(1.0, ((0, -0.125),) * 40))
    lines = str(dataclasses.replace(one_term_model(X), scores=scores)).split("\n")
    assert 90 < max(map(len, lines)) <= 100
    assert lines[2].startswith("    - 0.125*x - 0.125*x")
