import numpy as np
import pytest

from parallelgp.selection.assessment import assess
from parallelgp.selection.bootstrap import mean_interval
from parallelgp.selection.noise import append_noise, corrupt
from parallelgp.selection.scorers import make_scorer
from tests.selection.test_scorers import sample_of


def test_the_interval_of_a_constant_is_that_constant():
    assert mean_interval([0.1] * 12) == (0.1, 0.1, 0.1)


def test_intervals_cover_the_true_mean():
    samples = np.random.default_rng(0).normal(3, size=(200, 100))
    intervals = (mean_interval(values, seed) for seed, values in enumerate(samples))
    assert 0.9 <= np.mean([low < 3 < high for _, low, high in intervals]) <= 0.98


def assessed(copies=1, lots=None):
    """The first column classifies 3 of 4 positives and 4 of 6 negatives; the second misleads."""
    training = sample_of([[0, 9], [1, 0]], [0, 1])
    x = [[cell, 0] for cell in (1, 1, 1, 0, 0, 0, 0, 0, 1, 1)]
    held_out = sample_of(x * copies, ([1] * 4 + [0] * 6) * copies, lots)
    scorer = make_scorer("neighbour", 0, "ab")
    return assess(scorer, training, held_out, np.array([True, False]), ("well", "ill"), 1, 0)


def test_a_worked_example():
    found = assessed()
    for side, expected in ("before", [0.4, 1, 0]), ("after", [0.7, 3 / 4, 4 / 6]):
        figures = [found[side][name] for name in ("accuracy", "sensitivity", "specificity")]
        assert [figure["estimate"] for figure in figures] == pytest.approx(expected)
    assert (found["positive"], found["change"]["estimate"]) == ("ill", pytest.approx(0.3))


def test_copies_within_a_group_do_not_narrow_an_interval():
    accuracy = assessed(40)["after"]["accuracy"]
    assert accuracy["high"] - accuracy["low"] == pytest.approx(3.92 * (0.21 / 400) ** 0.5, abs=0.01)
    grouped = assessed(40, np.arange(400) % 10)["after"]["accuracy"]
    assert grouped == assessed()["after"]["accuracy"]


def test_both_kinds_of_noise():
    x = np.random.default_rng(1).normal(size=(4000, 3)) * [1, 10, 100]
    wider, added = append_noise(x, 2)
    assert added.tolist() == [3, 4]
    np.testing.assert_array_equal(wider[:, :3], x)
    np.testing.assert_allclose(np.quantile(wider[:, 3:], [0, 0.3, 1]), [0, 0.3, 1], atol=0.02)
    noisy, corrupted = corrupt(x, [1])
    assert corrupted.tolist() == [1]
    np.testing.assert_allclose((noisy - x).std(axis=0), [0, 20, 0], rtol=0.05)
