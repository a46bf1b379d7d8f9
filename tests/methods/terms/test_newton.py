import numpy as np
import pytest

from parallelgp.kernel.tiles import to_tiles
from parallelgp.kernel.trees import CONSTANT, KINDS, LEAF, NODE
from parallelgp.kernel.vocabulary import BUILT_IN
from parallelgp.methods.terms.focus import Rows
from parallelgp.methods.terms.newton import newton_steps

A, B = np.random.default_rng(0).normal(size=(2, 300))
FLAG = 1.0 * (B > 0)


def stepped(tree, wanted, count):
    """The least damped step, taken `count` times."""
    ones = np.ones_like(A)
    targets = to_tiles(np.array([ones, ones, wanted]), padding=0)
    rows = Rows(to_tiles(np.array([A, FLAG])), len(A), targets, np.zeros(3))
    for _ in range(count):
        tree = newton_steps(tree, rows, np.array([False, True]), BUILT_IN)[:1]
    return tree[0]


def bent_sum(scale):
    """tanh(scale * a + flag + 0)"""
    leaves = [(LEAF, 1, 0, scale, 0), (LEAF, 1, 1, 1, 0), (KINDS["add"], 3, 0, 0, 0)]
    rest = [(CONSTANT, 1, 0, 0, 0), (KINDS["add"], 5, 0, 0, 0), (KINDS["tanh"], 6, 0, 0, 0)]
    return np.array([[*leaves, *rest, (0, 0, 0, 0, 0)]], NODE)


def test_steps_find_the_true_numbers_and_leave_an_indicator_its_centre():
    a, flag, _, constant, *_ = stepped(bent_sum(1), np.tanh(1.7 * A + 0.6 * FLAG - 0.5), 12)
    shift = constant["scale"] - a["scale"] * a["centre"]
    assert [a["scale"], flag["scale"], shift] == pytest.approx([1.7, 0.6, -0.5], abs=0.01)
    assert flag["centre"] == 0


@pytest.mark.filterwarnings("error")
def test_residuals_that_overflow_give_no_step():
    assert np.array_equal(stepped(bent_sum(2), np.full_like(A, 1e30), 1), bent_sum(2)[0])
