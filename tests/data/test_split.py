import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parallelgp.data.hashing import row_keys
from parallelgp.data.split import find_split, pilot_rows
from parallelgp.errors import InputError


def hold_out(codes, fraction, seed):
    split = find_split(codes, 0, 256, fraction, seed, lambda counts: counts)
    return (codes >= 0) & ~split.is_training(codes, 0)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([-1, 0, 1, 3, 255])), st.floats(0, 0.99), st.integers())
def test_each_class_gives_its_share_and_keeps_a_row(labels, fraction, seed):
    codes = np.array(labels, dtype=np.int32)
    held = hold_out(codes, fraction, seed)
    assert not held[codes < 0].any()
    for code in set(labels) - {-1}:
        of_class = held[codes == code]
        assert not of_class.all()
        assert abs(of_class.sum() - fraction * len(of_class)) <= 1
        keys = row_keys(np.flatnonzero(codes == code), "hold out", seed)
        assert sorted(keys[of_class]) == sorted(keys)[: of_class.sum()]


def test_tiny_classes_still_give_the_fraction():
    assert hold_out(np.repeat(np.arange(100, dtype=np.int32), 2), 0.25, 0).sum() == 50


def test_the_seed_decides_and_no_row_is_favoured():
    codes = np.arange(40, dtype=np.int32) % 2
    splits = np.array([hold_out(codes, 0.25, seed) for seed in range(400)])
    assert np.array_equal(splits[7], hold_out(codes, 0.25, 7))
    assert len(np.unique(splits, axis=0)) == 400
    assert np.abs(splits.mean(axis=0) - 0.25).max() < 0.09


@pytest.mark.parametrize("fraction", [-0.1, 1, float("nan")])
def test_bad_fraction(fraction):
    with pytest.raises(InputError, match="test fraction"):
        hold_out(np.zeros(4, dtype=np.int32), fraction, 0)


def test_pilot_rows():
    assert pilot_rows(100, 5, 0).tolist() == list(range(100))
    assert pilot_rows(0, 0, 0).tolist() == []
    assert len(pilot_rows(10**6, 100_000, 0)) == 2**24 // 100_000
    rows = pilot_rows(10**9, 20, 0)
    assert len(rows) == 32_768
    assert np.all(np.diff(rows) > 0)
    assert 0 <= rows[0] < 10**6 < 999 * 10**6 < rows[-1] < 10**9
    assert abs(np.mean(rows % 2) - 0.5) < 0.02
    assert not np.array_equal(rows, pilot_rows(10**9, 20, 1))
