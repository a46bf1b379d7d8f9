"""Bounded samples of the training and held-out rows, the same on any ranks and shards."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.hashing import row_keys
from parallelgp.kernel.tiles import take_rows
from parallelgp.training.census import is_training
from parallelgp.training.dataset import Dataset

MOST_CELLS = 1 << 24
FEWEST_ROWS = 256  # that MOST_CELLS leaves
FENCE = 6.0  # spreads from the centre; a wilder cell would squash its column's other values


class Sample(NamedTuple):
    """Rows in a random order."""

    x: NDArray[np.float32]
    """[row][feature]"""
    codes: NDArray[np.int64]
    weights: NDArray[np.float64]
    lots: NDArray[np.uint64]
    """A number that a group's rows share."""

    def take(self, rows: Any) -> Sample:
        return Sample(*(each[rows] for each in self))

    def only(self, features: NDArray[np.bool_]) -> Sample:
        return self._replace(x=self.x[:, features])


def training_sample(dataset: Dataset, limit: int, seed: int) -> Sample:
    """On every rank. Collective.

    Priority sampling: a weighty row is likelier to be drawn, and then weighs less. So a rare class
    that --class-weight favours is not missed. Rows that weigh nothing are never drawn.
    """
    problem, limit = dataset.problem, _within_memory(dataset, limit)
    weights = problem.labels[:, 1].ravel()[: len(problem.rows)].astype(np.float64)
    draws = _draws(np.arange(problem.rows.start, problem.rows.stop), seed)
    priorities = weights / draws
    chosen = np.argsort(-priorities)[: min(limit + 1, np.count_nonzero(weights))]
    codes = take_rows(problem.labels, chosen)[:, 0].astype(np.int64)
    lots = problem.lots[chosen].astype(np.uint64)
    part = Sample(take_rows(problem.x, chosen), codes, weights[chosen], lots), -priorities[chosen]
    shards = problem.layout.shard_group
    parts = shards.gather(part)
    sample, keys = shards.broadcast(_least(parts, limit + 1) if parts else None)
    order = np.argsort(-sample.weights[:limit] / keys[:limit])
    if len(keys) > limit:
        sample = sample._replace(weights=np.maximum(sample.weights, -keys[-1]))
    return sample.take(order)


def held_out_sample(dataset: Dataset, limit: int, seed: int) -> Sample | None:
    """On the root, if any rows were held out. Collective."""
    schema, world = dataset.description.schema, dataset.problem.layout.world
    limit, parts = _within_memory(dataset, limit), list[tuple[Sample, NDArray[np.float64]]]()
    with world.together():
        for block in (dataset.test_portion or dataset.portion)(schema.read):
            held = block.codes >= 0
            if not dataset.test_portion:
                held &= ~is_training(dataset.split, block)
            rows = np.flatnonzero(held)
            numbers = block.first_row + rows
            lots = numbers.astype(np.uint64) if block.groups is None else block.groups[rows]
            x, codes = schema.encode(block.table.take(rows)).T, block.codes[rows].astype(np.int64)
            part = Sample(x, codes, np.ones(len(rows)), lots), _draws(numbers, seed)
            parts = [_least([*parts, part], limit)]
    parts = world.gather(parts[0])
    sample = _least(parts, limit)[0] if parts else None
    return sample if sample and len(sample.x) else None


def unit_scaler(x: NDArray[np.float32]) -> Callable[[Sample], Sample]:
    """Maps each standardised feature's range in `x` onto [0, 1], and clips what lies outside."""
    low, high = (end.clip(-FENCE, FENCE) for end in (x.min(axis=0), x.max(axis=0)))
    span = np.where(high > low, high - low, np.float32(1))
    return lambda sample: sample._replace(x=(sample.x.clip(low, high) - low) / span)


def _within_memory(dataset: Dataset, limit: int) -> int:
    return min(limit, max(FEWEST_ROWS, MOST_CELLS // len(dataset.description.schema.features)))


def _draws(rows: NDArray[np.integer[Any]], seed: int) -> NDArray[np.float64]:
    """Uniform in (0, 1]."""
    return (row_keys(rows, "selection", seed) + 1.0) / 2.0**64


def _least(
    parts: Sequence[tuple[Sample, NDArray[np.float64]]], count: int
) -> tuple[Sample, NDArray[np.float64]]:
    """The rows with the least keys, in their order."""
    samples, keys = zip(*parts, strict=True)
    whole, all_keys = Sample(*map(np.concatenate, zip(*samples, strict=True))), np.concatenate(keys)
    chosen = np.argsort(all_keys)[:count]
    return whole.take(chosen), all_keys[chosen]
