import numpy as np
import pytest

from parallelgp.kernel.machine import tree_sums
from parallelgp.kernel.sums import total
from parallelgp.kernel.tiles import to_tiles
from parallelgp.methods.terms.fitness import UNFIT, tree_gains
from parallelgp.methods.terms.tariff import Tariff
from tests.kernel.naive import flat

FIRST, SECOND = (0, 1.0, 0.0), (1, 1.0, 0.0)


def gains_and_niches(trees, columns, weights, curvatures, residuals, ridge=0.0, price=0.0):
    targets = weights * np.vstack([np.ones(len(weights)), curvatures, residuals])
    trees, tiles = flat(trees), to_tiles(targets, padding=0)
    sums = total(tree_sums(trees, to_tiles(np.array(columns)), tiles, 1 + len(targets) // 2))
    tariff = Tariff(np.empty(0), np.empty(0), 0.0, 0.0, price, np.full(9, ridge))
    return tree_gains(trees, sums, targets.sum(axis=1), tariff)


@pytest.mark.parametrize(
    ("ridge", "price", "gain"),
    [(0.0, 0.0, 1.6), (0.0, 0.5, 1.1), (0.0, 2.0, -0.4), (1.0, 0.0, 4 / (2 * (1.25 + 1.26)))],
)
def test_the_score_test_on_a_worked_example(ridge, price, gain):
    """At p = 1/2, x = 1..4 and y = 0 0 1 1 have a score of 2 and an information of 1.25."""
    rows = [[1, 2, 3, 4]], np.ones(4), np.full(4, 0.25), [-0.5, -0.5, 0.5, 0.5]
    gains, _ = gains_and_niches([FIRST, (0, -1.0, 2.0)], *rows, ridge, price)
    assert gains == pytest.approx([gain, gain], abs=2e-3)


def test_a_weight_counts_as_that_many_rows():
    random = np.random.default_rng(0)
    columns, residuals = random.normal(size=(2, 3, 200))
    curvatures, counts = random.random((3, 200)), random.integers(4, size=200)
    trees = [FIRST, ("mul", FIRST, SECOND), ("tanh", SECOND)]
    weighted = gains_and_niches(trees, columns, counts, curvatures, residuals, 2.0, 0.1)
    columns, *targets = (each.repeat(counts, axis=1) for each in (columns, curvatures, residuals))
    repeated = gains_and_niches(trees, columns, np.ones(counts.sum()), *targets, 2.0, 0.1)
    assert weighted[0] == pytest.approx(repeated[0], rel=1e-4)
    assert weighted[1].tolist() == repeated[1].tolist()


def test_constant_and_overflowing_trees_are_unfit_and_columns_make_the_niche():
    rows = [[1, 2, 3, 4], [0, 1, 0, 2]], np.ones(4), np.full(4, 0.25), [-0.5, -0.5, 0.5, 0.5]
    unfit = [2.0, ("sub", FIRST, FIRST), ("div", FIRST, SECOND), ("exp", (0, 99.0, 0.0))]
    gains, niches = gains_and_niches([FIRST, ("tanh", FIRST), SECOND, *unfit], *rows)
    assert min(gains[:3]) > 0
    assert gains[3:].tolist() == [UNFIT] * 4
    assert 0 <= niches[0] == niches[1] != niches[2] >= 0
