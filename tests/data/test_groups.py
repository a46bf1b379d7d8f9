from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parallelgp.data import groups
from parallelgp.data.groups import count_cells, deal_groups, group_keys, merge_cells
from parallelgp.data.split import find_group_split
from parallelgp.data.table import Text
from parallelgp.errors import InputError

ROWS = st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), min_size=1, max_size=60)


def arrays(rows):
    keys, codes = zip(*rows, strict=True)
    return np.array(keys, np.uint64), np.array(codes, np.int32)


def test_spellings_of_a_group_share_a_key_and_long_numbers_do_not():
    words = ["7", "007", "7.0", "0", "-0.0", "P1", "p1", str(2**60), str(2**60 + 1)]
    keys = group_keys(Text.from_values(words, np.arange(9))).tolist()
    assert [keys.index(key) for key in keys] == [0, 0, 0, 3, 3, 5, 5, 7, 8]


@settings(derandomize=True, deadline=None, database=None)
@given(ROWS, st.floats(0.01, 0.99), st.integers(0, 60))
def test_some_group_is_held_out_but_never_a_whole_class(rows, fraction, cut):
    keys, codes = arrays(rows)
    cells = merge_cells(
        [count_cells(keys[:cut], codes[:cut]), count_cells(keys[cut:], codes[cut:])]
    )
    assert {(key, code): size for key, code, size in zip(*cells, strict=True)} == Counter(rows)
    if all(set(codes[keys != key]) != set(codes) for key in keys):
        with pytest.raises(InputError, match="no group can be held out"):
            find_group_split(cells, fraction, 0)
        return
    split = find_group_split(cells, fraction, 0)
    assert len(split.held_out)
    assert sorted([*split.training, *split.held_out]) == sorted(set(keys))
    assert set(codes[np.isin(keys, split.training)]) == set(codes)


@settings(derandomize=True, deadline=None, database=None)
@given(ROWS, st.integers(2, 13))
def test_no_fold_is_empty_while_there_are_groups(rows, count):
    names, parts = deal_groups(count_cells(*arrays(rows)), [1 / count] * count, "folds", 0)
    assert len(set(parts)) == min(count, len(names))


@pytest.mark.parametrize(("n_groups", "placed"), [(200, 200), (3000, 500)])
def test_each_class_gives_about_the_fraction(n_groups, placed, monkeypatch):
    monkeypatch.setattr(groups, "PLACED_GROUPS", placed)
    random = np.random.default_rng(0)
    keys = np.repeat(np.arange(n_groups, dtype=np.uint64), random.geometric(0.2, n_groups))
    codes = random.choice(3, n_groups, p=[0.6, 0.3, 0.1]).astype(np.int32)[keys]
    codes[random.random(len(keys)) < 0.1] = 1
    splits = [find_group_split(count_cells(keys, codes), 0.25, seed) for seed in range(5)]
    held = np.array([np.isin(keys, split.held_out) for split in splits])
    for code in range(3):
        assert held[:, codes == code].mean(axis=1) == pytest.approx(0.25, abs=0.025)
    assert (held[0] & held[1]).mean() < 0.125
