import numpy as np
import pytest

from parallelgp.kernel.quadratic import sweep, symmetric, weighted_grams
from parallelgp.kernel.sums import total
from parallelgp.kernel.tiles import CHUNK, TILES_PER_CHUNK, WIDTH, to_tiles


def rows(n_columns, n_rows):
    """Curvatures that are even, mostly tiny, and all zero."""
    random = np.random.default_rng(0)
    z, h = random.normal(size=(n_columns, n_rows)), random.random(n_rows)
    h = np.array([h, h**8, 0 * h])
    return to_tiles(z), to_tiles(h, padding=0), np.einsum("ir,kr,jr->kij", z, h, z)


@pytest.mark.parametrize("n_rows", [1, WIDTH + 1, CHUNK, 2 * CHUNK + 3])
@pytest.mark.parametrize("n", [1, 4, 5, 11])
def test_grams_agree_with_numpy(n, n_rows):
    z, curvatures, expected = rows(n, n_rows)
    actual = symmetric(total(weighted_grams(z, curvatures, 0.0)), n)
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


def test_thinned_grams_are_close_and_do_not_depend_on_the_split():
    z, curvatures, expected = rows(5, 8 * CHUNK)
    whole = total(weighted_grams(z, curvatures, 1.0))
    for actual, exact in zip(symmetric(whole, 5), expected, strict=True):
        np.testing.assert_allclose(actual, exact, atol=0.05 * exact.max())
    parts = slice(3 * TILES_PER_CHUNK, None), slice(0, 0), slice(3 * TILES_PER_CHUNK)
    added = sum(weighted_grams(z[part], curvatures[part], 1.0) for part in parts)
    assert np.array_equal(total(added), whole)


def test_a_sweep_inverts_and_solves_and_a_second_undoes_it():
    random = np.random.default_rng(0)
    factors, pivots = random.normal(size=(8, 6, 12)), random.random((8, 6)) < 0.5
    originals = factors @ factors.swapaxes(1, 2)
    matrices = originals.copy()
    sweep(matrices, pivots)
    for swept, a, chosen in zip(matrices, originals, pivots, strict=True):
        inverse, across = np.linalg.inv(a[chosen][:, chosen]), a[chosen][:, ~chosen]
        rest = a[~chosen][:, ~chosen] - across.T @ inverse @ across
        expected = np.block([[-inverse, inverse @ across], [across.T @ inverse, rest]])
        order = np.argsort(~chosen, kind="stable")
        np.testing.assert_allclose(swept[order][:, order], expected, atol=1e-10)
    sweep(matrices, pivots)
    np.testing.assert_allclose(matrices, originals, atol=1e-10)
