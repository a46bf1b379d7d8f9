import numpy as np

from parallelgp.kernel.randomness import uniforms


def test_a_draw_depends_on_its_key_and_item_alone():
    draws = uniforms(7, 0, 1000)
    assert np.array_equal(uniforms(7, 400, 100), draws[400:500])
    assert not np.intersect1d(uniforms(8, 0, 1000), draws).size


def test_draws_are_even_and_independent():
    draws = uniforms(1, 0, 100_000)
    pairs = np.histogram2d(draws[::2], draws[1::2], 5, [(0, 1), (0, 1)])[0]
    assert pairs.sum() == 50_000
    assert abs(pairs - 2000).max() < 200
