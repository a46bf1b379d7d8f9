import numpy as np
import sympy as sp

from parallelgp.expression.nodes import Call, Equals, Leaf, Number, call
from parallelgp.expression.primitives import Primitive
from tests.model.examples import CLINIC, CLINIC_ROWS, X, Y, exported, one_term_model
from tests.model.export.cases import one_score_each


def test_sympy_itself_computes_the_scores():
    module = exported(CLINIC, "sympy")
    values = module["symbol_values"](CLINIC_ROWS)
    for score, expected in zip(
        module["SCORES"].values(), CLINIC.class_scores(CLINIC_ROWS).T, strict=True
    ):
        rows = [{symbol: cells[row] for symbol, cells in values.items()} for row in range(4)]
        np.testing.assert_allclose([float(score.subs(row)) for row in rows], expected)
        np.testing.assert_allclose(sp.lambdify([*values], score)(*values.values()), expected)


def test_expressions_can_be_differentiated_and_printed():
    choose = Primitive("choose", 2, "if_le(a, b, a * a, b)")
    module = exported(one_term_model(call("max", Call(choose, (X, Y)), Y)), "sympy")
    score, x, y = module["SCORES"]["yes"], module["SYMBOLS"]["x"], module["SYMBOLS"]["y"]
    assert score.diff(x).subs({x: 3, y: 4}) == 6
    assert score.doit().rewrite(sp.Piecewise).subs({x: 3, y: 4}) == 9
    assert sp.latex(score).startswith(r"\max")


def test_names_are_only_ever_symbols():
    names = ["E", "I", "pi", "lambda", "a b", "a_b", "exp", "[c = red]"]
    terms = [*(Leaf(Number(name, 0.0)) for name in names), Leaf(Equals("c", "red"))]
    found = exported(one_score_each(terms, [*names, "c"], "c"), "sympy")["TERMS"]
    assert [symbol.name for symbol in found] == [*names, "[c = red]_2"]
