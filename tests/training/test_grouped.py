"""A run's split when rows belong to groups."""

from dataclasses import replace

import numpy as np
import pytest

from parallelgp.config import Settings
from parallelgp.errors import InputError
from parallelgp.kernel.tiles import CHUNK
from parallelgp.parallel.group import Group
from parallelgp.training.census import is_training
from parallelgp.training.dataset import prepare
from parallelgp.training.portions import no_columns
from tests.commands import mixed_columns
from tests.engine.bit_strings import shard_counts
from tests.training.test_dataset import examples_of, rows_of
from tests.training.test_stored_input import prepared, red_is_high, saved  # noqa: F401

# ruff: noqa: F811 (the imported fixture)
N_ROWS = 3 * CHUNK
NUMBERS = np.random.default_rng(0).integers(90, size=N_ROWS)


def training_rows(dataset):
    return np.concatenate([is_training(dataset.split, b) for b in dataset.portion(no_columns)])


@pytest.mark.parametrize(
    ("suffix", "names"),
    [
        ("parquet", [None, *map(float, range(89))]),
        ("h5", ["?", "NA", *(a + b for a in "BCDEFGHI" for b in "BCDEFGHIJKM")]),
    ],
)
def test_whole_groups_are_held_out_for_any_format_and_shards(world, saved, suffix, names):
    columns = {"who": [names[number] for number in NUMBERS]} | mixed_columns(N_ROWS)
    whole = prepared(saved("data.csv", columns), Group(), group="who")
    training, expected = training_rows(whole), whole.problem
    assert not set(NUMBERS[training]) & {0, *NUMBERS[~training]}
    assert training.mean() == pytest.approx(0.75, abs=0.03)
    assert f"skipped {(NUMBERS == 0).sum()} rows without a group" in whole.description.notes
    assert "who" not in expected.blank.columns
    inner = expected.folds(3)
    assert set(inner) == {0, 1, 2}
    assert len(set(zip(NUMBERS[training], inner, strict=True))) == len(set(NUMBERS[training]))
    path, fingerprints = saved(f"data.{suffix}", columns), set()
    for shards in shard_counts(world):
        dataset = prepared(path, world, shards=shards, group="who")
        problem = dataset.problem
        fingerprints.add(dataset.description.fingerprint)
        assert np.array_equal(problem.folds(3), inner[problem.rows])
        if problem.rows:
            assert np.array_equal(rows_of(problem), rows_of(expected)[:, problem.rows])
        counts = world.broadcast(dataset.confusions(red_is_high(dataset)))
        assert counts[1].sum() == (~training & (NUMBERS > 0)).sum()
    assert fingerprints == {prepared(path, Group(), group="who").description.fingerprint}


def test_a_test_file_may_not_share_groups(world, saved):
    path = saved("data.parquet", {"who": list(range(50)) * 2} | mixed_columns(100))

    def notes_with(name, groups):
        test = saved(name, groups | mixed_columns(4))
        return prepared(path, world, group="who", test=str(test)).description.notes

    with pytest.raises(InputError, match="shares groups with the training data, in 1 of its rows"):
        notes_with("shared.csv", {"who": ["50", "51", "52", "07"]})
    apart = notes_with("apart.csv", {"who": [50, 51, 52, None]})
    assert apart[-1] == "skipped 1 row of the test file without a group"
    assert "no group column" in notes_with("without.csv", {})[-1]


def test_groups_may_be_an_array_and_are_part_of_the_fingerprint():
    def with_groups(groups):
        return prepare(lambda: replace(examples_of(200), groups=groups), Settings(), Group())

    groups = NUMBERS[:200]
    numbers, words, other = map(with_groups, (groups, list(map(str, groups)), groups[::-1]))
    assert numbers.description.fingerprint == words.description.fingerprint
    assert numbers.description.fingerprint != other.description.fingerprint
    assert np.array_equal(training_rows(numbers), training_rows(words))
    with pytest.raises(InputError, match="one value for each row"):
        with_groups(groups[1:])
    with pytest.raises(InputError, match="rows that have a group"):
        with_groups([None] * 200)


def test_without_groups_inner_folds_are_even():
    problem = prepare(lambda: examples_of(N_ROWS), Settings(), Group()).problem
    assert np.bincount(problem.folds(4)) / problem.n_rows == pytest.approx([0.25] * 4, abs=0.04)
