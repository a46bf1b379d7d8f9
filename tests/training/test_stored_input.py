"""Files that each rank reads for itself."""

from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

from parallelgp.config import Settings
from parallelgp.data import summary, table
from parallelgp.data.stored.source import StoredSource
from parallelgp.errors import InputError, SharedInputError
from parallelgp.expression.nodes import Equals, Leaf, Missing
from parallelgp.kernel.tiles import CHUNK
from parallelgp.model.model import Score
from parallelgp.parallel.group import Group
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import read_examples
from tests.commands import mixed_columns
from tests.data.reading import contents
from tests.engine.bit_strings import shard_counts
from tests.stored_files import WRITERS
from tests.training.test_dataset import rows_of

N_ROWS = 6 * CHUNK


@pytest.fixture
def saved(world, shared_path, monkeypatch):
    monkeypatch.setattr(table, "READ_CELLS", 4000)

    def save(name, columns):
        path = shared_path / name
        return world.broadcast(world.is_root and WRITERS[path.suffix[1:]](path, columns))

    return save


def prepared(path, world, **given):
    settings = Settings(**given)
    return prepare(lambda: read_examples(path, settings), settings, world)


def red_is_high(dataset):
    scores = (Score(0.0, ((0, 1.0),)), Score(0.5), Score(0.0))
    return replace(dataset.description.blank, terms=(Leaf(Equals("colour", "red")),), scores=scores)


@pytest.mark.parametrize("suffix", ["parquet", "h5"])
def test_any_format_and_shards_give_the_same_problem(world, saved, suffix):
    columns = {
        "region": ["NA"] * 3000 + ["EU", "AS", None] * 1048,  # early on, NA has no code beside it
        "mood": ["NA", "ok", "?", "glum"] * (N_ROWS // 4),
        "weight": np.random.default_rng(0).lognormal(0, 4, N_ROWS).tolist(),
    } | mixed_columns(N_ROWS, ("high", "low", "mid", None))
    given = {"sample_weight": "weight", "class_weight": "balanced"}
    whole = prepared(saved("data.csv", columns), Group(), **given)
    expected, path = whole.problem, saved(f"data.{suffix}", columns)
    inputs = {feature.input for feature in expected.schema.features}
    assert {Equals("region", "NA"), Missing("mood")} <= inputs
    assert not {Equals("mood", "NA"), Missing("region")} & inputs
    for shards in shard_counts(world):
        dataset = prepared(path, world, shards=shards, **given)
        problem = dataset.problem
        assert (problem.schema, problem.blank) == (expected.schema, expected.blank)
        assert problem.class_weights.tolist() == expected.class_weights.tolist()
        assert np.array_equal(rows_of(problem), rows_of(expected)[:, problem.rows])
        counts = dataset.confusions(red_is_high(dataset))
        if world.is_root:
            assert contents(problem.pilot.table) == contents(expected.pilot.table)
            assert np.array_equal(problem.pilot.weights, expected.pilot.weights)
            assert np.array_equal(counts, whole.confusions(red_is_high(whole)))


@pytest.mark.parametrize("suffix", ["parquet", "h5"])
def test_each_rank_reads_only_its_own_rows(world, saved, suffix, monkeypatch):
    columns = mixed_columns(N_ROWS)
    path, seen, read = saved(f"data.{suffix}", columns), defaultdict(set), StoredSource.read

    def spy(source, names, rows, **kinds):
        assert rows.stop - rows.start <= 1000
        for name in names:
            seen[name].update(range(rows.start, rows.stop))
        return read(source, names, rows, **kinds)

    monkeypatch.setattr(StoredSource, "read", spy)
    for shards in shard_counts(world):
        seen.clear()
        dataset = prepared(path, world, shards=shards, test=0.0)
        dataset.confusions(red_is_high(dataset))
        assert seen["a"] == seen["colour"] <= set(dataset.problem.rows)
        assert len(seen["a"]) <= N_ROWS / world.size + CHUNK
        assert len(seen["label"] - seen["a"]) <= N_ROWS / world.size
        everyone = world.broadcast(world.gather(sorted(seen["a"])))
        assert sorted(row for rows in everyone for row in rows) == list(range(N_ROWS))


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_test_file_is_scored_in_parts(world, saved, suffix):
    test = mixed_columns(2500, ("high", "low", None, "new"), seed=1)
    path, test_path = saved("data.h5", mixed_columns(300)), saved(f"test.{suffix}", test)
    dataset = prepared(path, world, test=str(test_path))
    counts = world.broadcast(dataset.confusions(red_is_high(dataset)))
    pairs = Counter(zip(test["label"], (colour == "red" for colour in test["colour"]), strict=True))
    labels = ("high", "low", "mid", "new")
    assert counts[1].tolist() == [
        [pairs[label, True], pairs[label, False], 0, 0] for label in labels
    ]
    assert counts[0].sum() == 300


def test_a_fault_in_the_last_ranks_rows_is_raised_on_all(world, saved):
    columns = {"weight": [1.0] * (N_ROWS - 1) + [-1.0]} | mixed_columns(N_ROWS)
    path = saved("data.parquet", columns)
    test = saved("test.h5", columns | {"a": ["1"] * (N_ROWS - 1) + ["oops"]})
    error = SharedInputError if world.size > 1 else InputError
    with pytest.raises(error, match="weight must be"):
        prepared(path, world, sample_weight="weight")
    with pytest.raises(error, match=r"test\.h5: column 'a' must hold numbers, but has 'oops'"):
        prepared(path, world, test=str(test))
    with pytest.raises(error, match="looks continuous"):
        prepared(path, world, target="a")


def test_a_column_with_too_many_categories_is_judged_by_the_pilot(world, saved, monkeypatch):
    monkeypatch.setattr(summary, "COUNTED_CATEGORIES", 2)
    columns = {"note": [f"n{row}" for row in range(3000)]} | mixed_columns(3000)
    description = prepared(saved("data.parquet", columns), world).description
    assert any("left out 'note'" in note and "(over " in note for note in description.notes)
    assert Equals("colour", "red") in {feature.input for feature in description.schema.features}
