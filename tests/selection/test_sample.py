import numpy as np
import pytest

from parallelgp.config import Settings
from parallelgp.data.frames import as_source
from parallelgp.data.labels import Labels
from parallelgp.parallel.group import Group
from parallelgp.selection.sample import held_out_sample, training_sample, unit_scaler
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import Examples
from tests.engine.bit_strings import shard_counts

X = np.random.default_rng(0).normal(size=(4000, 2))
CODES = np.int32(np.arange(4000) % 100 == 0)


def prepared(world, x=X, **settings):
    examples = Examples(as_source(x), ("x0", "x1"), "y", Labels((0, 1), CODES))
    return prepare(lambda: examples, Settings(**settings), world)


def test_samples_are_bounded_apart_and_the_same_on_any_ranks(world):
    def samples(world, shards):
        dataset = prepared(world, shards=shards, class_weight="balanced")
        return training_sample(dataset, 900, 1), world.broadcast(held_out_sample(dataset, 700, 1))

    training, held_out = expected = samples(Group(), 1)
    assert len(set(map(bytes, np.vstack([training.x, held_out.x])))) == 900 + 700
    for shards in shard_counts(world):
        np.testing.assert_equal(samples(world, shards), expected)


def test_a_rare_class_that_weighs_much_is_drawn_and_keeps_its_weight():
    sample = training_sample(prepared(Group(), class_weight="balanced"), 300, 0)
    assert sample.codes.sum() == 30
    assert np.average(sample.codes, weights=sample.weights) == pytest.approx(0.5, abs=0.05)


def test_a_wild_cell_does_not_squash_its_column():
    x = np.vstack([[1e12, 0], X[1:]])
    sample = training_sample(prepared(Group(), x, test=0.0), 4000, 0)
    scaled = unit_scaler(sample.x)(sample).x
    assert (scaled.min(), scaled.max()) == (0, 1)
    assert scaled.std(axis=0).min() > 0.09
