import numpy as np
import pytest

from parallelgp.expression.nodes import Constant, Leaf
from parallelgp.expression.rounding import round_expression
from tests.expression.terms import COLUMNS, A, value
from tests.model.examples import call


@pytest.mark.parametrize(
    ("spread", "exact", "short"),
    [
        (1e60, (1.23456e-60, 4.56789e60), (1.23e-60, 4.57e60)),
        (1e-9, (-9.87654e8, 1.23456e-9), (-9.88e8, 1.23e-9)),
        (1.0, (0.123456, 1.7e9 + 0.12345), (0.123, 1700000000.12)),
        (1000.0, (1.0, -0.4), (1.0, 0.0)),
    ],
)
def test_constants_become_short(spread, exact, short):
    rounded = round_expression(call("add", Leaf(A, *exact), Constant(2 / 3)), 3, {A: spread})
    assert repr(rounded) == repr(call("add", Leaf(A, *short), Constant(0.667)))


@pytest.mark.parametrize("digits", [3, 4, 6])
@pytest.mark.parametrize(("spread", "offset"), [(1e60, 0), (1e-9, 0), (3, 1.7e9), (4e-9, 1)])
def test_a_leaf_keeps_its_digits_in_any_units(spread, offset, digits):
    columns = {A: offset + spread * COLUMNS[A]}
    leaf = Leaf(A, 1.23456789 / spread, offset + 0.87654321 * spread)
    actual = value(round_expression(leaf, digits, {A: spread}), columns)
    np.testing.assert_allclose(actual, value(leaf, columns), 5 / 10**digits, 20 / 10**digits)
