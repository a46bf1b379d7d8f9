import numpy as np
import pytest
from hypothesis import given, settings

from parallelgp.expression.nodes import Constant, Leaf, size
from parallelgp.expression.simplify import simplify_term, times
from tests.expression.terms import COLUMNS, FAR, SPREADS, A, B, ordinary_terms, seeds, value
from tests.model.examples import PROPERTY, call

pytestmark = pytest.mark.filterwarnings("error")


@settings(PROPERTY, max_examples=50)
@given(seeds)
def test_simplifying_keeps_the_values_and_adds_no_node(seed):
    for term in ordinary_terms(seed):
        factor, simpler, offset = simplify_term(term, SPREADS)
        assert factor * value(simpler) + offset == pytest.approx(value(term), abs=1e-6), term
        assert size(simpler) <= size(term)


@settings(PROPERTY, max_examples=10)
@given(seeds)
def test_a_factor_that_is_taken_in_multiplies_the_values(seed):
    for term in ordinary_terms(seed):
        for factor in -2.5, -1.0, 0.4:
            if scaled := times(factor, term):
                assert value(scaled) == pytest.approx(factor * value(term), abs=1e-9)
                assert size(scaled) == size(term)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (Leaf(A, 2, 3), (2, Leaf(A), -6)),
        (Leaf(FAR, 2, 100), (2, Leaf(FAR, 1, 100), 0)),
        (call("add", Leaf(A, 2, 1), Leaf(A, 3)), (5, Leaf(A), -2)),
        (call("add", Leaf(A, 2, 1), Leaf(A, -2, 4)), (0, Constant(1), 6)),
        (call("add", call("add", Leaf(A, 0.1 + 0.2), Leaf(B, 3)), Leaf(A, -0.3)), (3, Leaf(B), 0)),
        (
            call("abs", call("add", Leaf(FAR, -1, 100), call("add", Leaf(B), Leaf(FAR, 1, 102)))),
            (1, call("abs", Leaf(B, 1, 2)), 0),
        ),
        (call("add", Leaf(A), call("abs", Constant(-2))), (1, Leaf(A), 2)),
        (call("mul", Leaf(A, 2), Leaf(B, -4)), (-8, call("mul", Leaf(A), Leaf(B)), 0)),
        (call("abs", Leaf(A, -2, 1)), (2, call("abs", Leaf(A, 1, 1)), 0)),
        (call("min", Leaf(A, -2), Leaf(B, -4)), (-2, call("max", Leaf(A), Leaf(B, 2)), 0)),
        (call("mul", Constant(2), Constant(3)), (0, Constant(1), 6)),
    ],
)
def test_worked_examples(term, expected):
    assert simplify_term(term, SPREADS) == expected


@pytest.mark.parametrize("unit", [1e-200, 1e-60, 1e60, 1e200])
def test_products_of_extreme_units_keep_their_values(unit):
    columns = {source: unit * values for source, values in COLUMNS.items()}
    square = call("mul", Leaf(A, 2 / unit), Leaf(B, 1 / unit, unit))
    for term in square, call("hypot", square, square), call("tanh", call("mul", square, square)):
        factor, simpler, offset = simplify_term(term, dict.fromkeys(columns, unit))
        np.testing.assert_allclose(factor * value(simpler, columns) + offset, value(term, columns))
