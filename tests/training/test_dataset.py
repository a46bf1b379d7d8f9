from dataclasses import replace

import numpy as np
import pytest

from parallelgp.config import Settings
from parallelgp.data import table
from parallelgp.data.frames import as_source
from parallelgp.data.labels import Labels
from parallelgp.kernel.tiles import CHUNK
from parallelgp.parallel.group import Group
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import Examples
from parallelgp.training.trainer import Trainer
from tests.commands import mixed_columns
from tests.engine.bit_strings import shard_counts
from tests.kernel.naive import untiled

SETTINGS = Settings(sample="all", islands=1, population=16, generations=100)


def examples_of(n_rows):
    columns = mixed_columns(n_rows, labels=(-1, 0, 1, 2))  # -1 marks a row without a label
    labels = Labels(("a", "b", "c"), np.array(columns.pop("label"), np.int32))
    return Examples(as_source(columns), tuple(columns), "label", labels)


def rows_of(problem):
    return np.vstack([untiled(tiles, len(problem.rows)) for tiles in (problem.x, problem.labels)])


@pytest.mark.parametrize("n_rows", [2 * CHUNK, 8 * CHUNK])
def test_shards_hold_each_training_row_once(world, n_rows, monkeypatch):
    whole = prepare(lambda: examples_of(n_rows), SETTINGS, Group())
    monkeypatch.setattr(table, "READ_CELLS", 1)
    for count in shard_counts(world):
        part = prepare(lambda: examples_of(n_rows), replace(SETTINGS, shards=count), world)
        layout = part.problem.layout
        assert part.description.fingerprint == whole.description.fingerprint
        mine = rows_of(part.problem) if part.problem.rows else rows_of(whole.problem)[:, :0]
        pieces = layout.shard_group.broadcast(layout.shard_group.gather(mine))
        assert np.array_equal(np.hstack(pieces), rows_of(whole.problem))
        assert mine.shape[1] <= whole.problem.n_rows / count + CHUNK


def test_each_rank_evaluates_only_its_own_rows(world):
    def first_generation(group):
        dataset = prepare(
            lambda: examples_of(8 * CHUNK), replace(SETTINGS, shards=group.size), group
        )
        search = Trainer(dataset, SETTINGS).search
        search.advance()
        return search, dataset.problem

    alone, whole = first_generation(Group())
    search, part = first_generation(world)
    assert search.score.node_rows * whole.n_rows == alone.score.node_rows * len(part.rows) > 0
    assert np.array_equal(search.islands[0]["fitness"], alone.islands[0]["fitness"])

    # What a rank measures is a share of the total, and the shares add up to it exactly.
    mine, everything = (each.method.measure(alone.islands[0]) for each in (search, alone))
    np.testing.assert_array_equal(world.add(mine), everything)
    assert np.array_equal(mine, everything, equal_nan=True) == (world.size == 1)


@pytest.mark.parametrize(
    ("weights", "class_weight", "ratios"),
    [
        (None, None, [1, 1, 1, 1]),
        (None, "balanced", [1, 1, 1, 3]),
        (None, {"b": 5}, [1, 1, 1, 5]),
        ([0, 1, 3, 2], "balanced", [0, 1, 3, 4]),
        ([1e308, 1e308, 5e307, 1e308], {"a": 1e308, "b": 5e307}, [2, 2, 1, 1]),
    ],
)
def test_weights_keep_their_ratios_and_average_one(weights, class_weight, ratios):
    labels = Labels(("a", "b"), np.array([0, 0, 0, 1], np.int32))
    examples = Examples(
        as_source({"x": [1, 5, 2, 3]}), ("x",), "y", labels, weights and np.array(weights)
    )
    settings = Settings(test=0.0, class_weight=class_weight)
    problem = prepare(lambda: examples, settings, Group()).problem
    expected = ratios / np.mean(ratios)
    np.testing.assert_allclose(rows_of(problem)[-1], expected, rtol=1e-6)
    np.testing.assert_allclose(problem.class_weights, [sum(expected[:3]), expected[3]])
