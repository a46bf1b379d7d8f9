import numpy as np
import pytest

from parallelgp.kernel.sums import products, total
from parallelgp.kernel.tiles import CHUNK, TILES_PER_CHUNK, WIDTH, to_tiles


@pytest.mark.parametrize("n_right", [1, 2, 3, 4, 7])
@pytest.mark.parametrize("n_left", [1, 4, 5])
def test_products_of_whole_numbers_are_exact(n_left, n_right):
    random = np.random.default_rng(0)
    left, right = (random.integers(-50, 50, (n, 2 * CHUNK + 3)) for n in (n_left, n_right))
    assert np.array_equal(total(products(to_tiles(left), to_tiles(right, 0))), left @ right.T)


def test_chunks_of_very_different_sizes_add_in_any_order():
    random = np.random.default_rng(0)
    sizes = np.repeat(10.0 ** np.arange(-6, 9), CHUNK)
    left, right = to_tiles(random.normal(size=(3, len(sizes))) * sizes), to_tiles(sizes[None] ** 0)
    chunks = [slice(at, at + TILES_PER_CHUNK) for at in range(0, len(left), TILES_PER_CHUNK)]
    parts = np.array([products(left[chunk], right[chunk]) for chunk in chunks])
    for _ in range(10):
        assert np.array_equal(sum(random.permutation(parts)), products(left, right))


def test_both_sides_need_the_same_rows():
    with pytest.raises(ValueError, match="same rows"):
        products(to_tiles(np.ones((1, 1))), to_tiles(np.ones((1, WIDTH + 1))))
