import math

import numpy as np
import pytest

from parallelgp.expression.evaluate import evaluate
from parallelgp.expression.nodes import Constant, Leaf, Number, call

pytestmark = pytest.mark.filterwarnings("error")

X = Number("x", 0.0)


def test_a_hand_worked_expression():
    expression = call("hypot", Leaf(X, scale=2.0, centre=1.0), Constant(3.0))
    cells = np.array([3.0, 1.0, -1.0])
    assert evaluate(expression, {X: cells}.get).tolist() == [5, 3, 5]
    assert cells.tolist() == [3, 1, -1]


def test_nothing_is_protected_and_nothing_warns():
    values = evaluate(call("div", Leaf(X), Constant(0.0)), lambda _: np.array([1.0, -1.0, 0.0]))
    np.testing.assert_array_equal(values, [math.inf, -math.inf, math.nan])
    assert evaluate(call("div", Constant(1.0), Constant(0.0)), {}.get) == math.inf
