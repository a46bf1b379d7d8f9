"""The markup is read back as plain text, and computed by a reader of school notation."""

import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given, settings

from parallelgp.expression.nodes import Call
from parallelgp.expression.primitives import Primitive
from parallelgp.report.mathml import typeset
from tests.formula_reader import scores_from_text
from tests.model.examples import CLINIC, PROPERTY, X, Y, models_with_rows, one_term_model

SIGNS = {"\N{MINUS SIGN}": "-", "\N{MULTIPLICATION SIGN}": "*", "√": "sqrt"}
SIGNS |= {"=": " = ", "≠": " != ", ",": ", "}


def spoken(element):
    parts, written = [*map(spoken, element)], (element.text or "").replace("\xa0", " ")
    match element.tag, parts:
        case "mo", _:
            return SIGNS.get(written, written)
        case "mi" | "mn" | "mtext", _:
            return written
        case "mrow", ["|", *inside, "|"]:
            return f"abs({''.join(inside)})"
        case "mrow", ["(", digits, "*", power, ")"] if element[3].findtext("mn") == "10":
            return f"{digits}e{power.removeprefix('10^')}"
        case "msup", [base, exponent]:
            return f"{base}^{exponent}"
        case "mfrac", [above, below]:
            return f"(({above})/({below}))"
        case "msqrt", _:
            return f"sqrt({''.join(parts)})"
    assert not written and not any(child.tail for child in element)
    return "".join(parts)


def lines_of(equations):
    return [spoken(ElementTree.fromstring(each)) for each in equations]


@settings(PROPERTY, max_examples=150)
@given(models_with_rows())
def test_what_is_typeset_gives_the_models_scores_to_the_last_bit(example):
    model, columns = example
    formula = typeset(model)
    terms = lines_of(formula.terms)
    assert len(terms) == len(re.findall(r"^t_*\d+ = ", str(model), re.MULTILINE))
    # Only type tells a term from a column that is called t1, so terms get another letter here.
    lines = lines_of(
        str(each).replace("<mi>t</mi>", "<mi>term</mi>")
        for each in (*formula.terms, *formula.scores, *formula.definitions)
    )
    lines.append(f"Where a number is missing, use: {', '.join(lines_of(formula.fill_ins))}")
    scores = scores_from_text("\n".join(lines), columns)
    assert list(scores) == [*map(str, model.classes)]
    np.testing.assert_array_equal(np.transpose([*scores.values()]), model.class_scores(columns))


def test_a_worked_example():
    formula = typeset(CLINIC)
    assert lines_of([*formula.terms, *formula.scores[:2], *formula.definitions]) == [
        't1 = hypot(0.1*(age-50), "dose (mg)"+1)',
        "score(well) = 0",
        "score(ill) = -4+t1-2*[colour = red]",
        "hypot(a, b) = sqrt(a^2+b^2)",
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("log(1.0 + abs(a)) - -b", "ln(1+abs(a))+b"),
        ("if_le(a, b, sin(a), -(a - b) / 2.0)", "if_le(a, b, sin(a), ((-(a-b))/(2)))"),
        ("(a + b) * (a + b) * cos(b)", "(a+b)^2*cos(b)"),
    ],
)
def test_a_users_primitive_is_defined(body, expected):
    formula = typeset(one_term_model(Call(Primitive("my<op>", 2, body), (X, Y))))
    assert lines_of(formula.scores)[1] == "score(yes) = my<op>(x, y)"
    assert lines_of(formula.definitions) == [f"my<op>(a, b) = {expected}"]
    assert formula.uses_if_le == ("if_le" in body)
