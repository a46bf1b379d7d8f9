"""Preparing the table for a search, shard by shard. How it is split changes nothing."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.data.schema import Schema, build_schema
from parallelgp.data.split import hold_out, pilot_rows
from parallelgp.data.summary import merge
from parallelgp.data.table import Table, concatenate
from parallelgp.errors import InputError, suggestion
from parallelgp.kernel.tiles import empty_tiles, tile_count
from parallelgp.methods.problem import Labelled, Problem
from parallelgp.metrics import Counts, confusion
from parallelgp.model.model import Model, Score
from parallelgp.parallel.group import Group
from parallelgp.parallel.layout import Layout
from parallelgp.training.examples import Examples, read_test_file, training_weights
from parallelgp.training.shards import Shard, Survey, training_rows_of


class Description(NamedTuple):
    """What every rank knows about the whole table."""

    schema: Schema
    blank: Model
    class_weights: NDArray[np.float64]
    n_rows: int
    n_training: int
    fingerprint: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class Dataset:
    description: Description
    problem: Problem
    shard: Shard | None
    """In the user's units, on the ranks of the first shard group."""
    test_file: tuple[Table, NDArray[np.int32]] | None

    def confusions(self, model: Model | None) -> Counts | None:
        """The root's model on the training rows, then the test rows; on the root. Collective."""
        if self.shard is None:
            return None
        group = self.problem.layout.shard_group
        shared_model = group.broadcast(model)
        counts = group.add(self.shard.confusions(shared_model))
        if self.test_file:
            table, codes = self.test_file
            counts[1] = confusion(codes, shared_model.class_indices(table), counts.shape[2])
        return counts if group.is_root else None


class _Plan:
    """The root's decisions about the rows."""

    def __init__(self, examples: Examples, settings: Settings) -> None:
        self.examples, self.settings = examples, settings
        for name in settings.keep:
            if name not in examples.inputs:
                raise InputError(
                    f"there is no column {name!r} to keep; {suggestion(name, examples.inputs)}"
                )
        codes = examples.labels.codes
        fraction = settings.test if isinstance(settings.test, float) else 0.0
        self.is_training = (codes >= 0) & ~hold_out(codes, fraction, settings.seed)
        self.row_numbers = np.flatnonzero(self.is_training)
        self.weights = training_weights(examples, self.is_training, settings.class_weight)
        self.pilot = pilot_rows(len(self.weights), len(examples.inputs), settings.seed)

    def shard(self, index: int) -> Shard:
        n_training, source = len(self.weights), self.examples.source
        training = training_rows_of(index, self.settings.shards, n_training)
        start, stop = (
            0 if row == 0 else source.n_rows if row == n_training else int(self.row_numbers[row])
            for row in (training.start, training.stop)
        )
        rows = slice(start, stop)
        return Shard(
            source.read(self.examples.inputs, rows),
            start,
            self.examples.labels.codes[rows],
            self.is_training[rows],
            self.weights[training.start : training.stop],
            self.row_numbers[self.pilot] - start,
        )

    def describe(self, surveys: list[Survey]) -> tuple[Description, Labelled]:
        examples, classes = self.examples, self.examples.labels.classes
        summaries, pilots, fingerprints = zip(*surveys, strict=True)
        pilot, codes = concatenate(pilots), examples.labels.codes[self.is_training]
        schema = build_schema(merge(summaries), pilot, self.settings.keep)
        if not schema.features:
            raise InputError(
                "; ".join(["no input column varies in the training rows", *schema.notes])
            )
        digest = hashlib.sha256(
            repr((sum(fingerprints) % 2**64, examples.target, classes)).encode()
        )
        digest.update(examples.labels.codes.data)
        digest.update(self.weights.data)
        notes = [*examples.source.notes, *schema.notes]
        if unlabelled := int((examples.labels.codes < 0).sum()):
            notes.append(f"skipped {unlabelled:,} row{'s' * (unlabelled > 1)} without a label")
        scores = (Score(0.0),) * len(classes)
        description = Description(
            schema,
            Model(classes, examples.target, examples.inputs, schema.text_columns, (), scores),
            np.bincount(codes, self.weights, len(classes)).astype(np.float64),
            examples.source.n_rows,
            len(codes),
            digest.hexdigest(),
            tuple(notes),
        )
        return description, Labelled(pilot, codes[self.pilot], self.weights[self.pilot])


def prepare(load: Callable[[], Examples], settings: Settings, world: Group) -> Dataset:
    """Only the root calls `load`. Collective."""
    layout = Layout(world, settings.shards, settings.threads)
    is_reader = layout.same_rows.is_root
    readers = world.gather(layout.shard if is_reader else None)
    shards, plan = [], None
    with world.together():
        if world.is_root:
            plan = _Plan(load(), replace(settings, shards=layout.shards))
            shards = [plan.shard(index) for index in range(layout.shards)]
    for rank, index in enumerate(readers):
        if rank and index is not None:
            world.send(shards[index], rank)
    shard: Shard | None = shards[0] if shards else world.receive(0) if is_reader else None
    del shards

    in_first_group = shard is not None and layout.group_index == 0
    surveys = layout.shard_group.gather(shard.survey()) if shard and in_first_group else []
    described = pilot = test_file = None
    with world.together():
        if plan:
            described, pilot = plan.describe(surveys)
            if isinstance(settings.test, str):
                test_file = read_test_file(Path(settings.test), plan.examples, described.schema)
    description = world.broadcast(described)
    del plan

    schema, n_training = description.schema, description.n_training
    rows = training_rows_of(layout.shard, layout.shards, n_training)
    x, labels = (
        empty_tiles(tile_count(len(rows)), n_columns, layout.same_rows.shared_array)
        for n_columns in (len(schema.features), 2)
    )
    if shard:
        shard.write_tiles(schema, x, labels)
    layout.same_rows.barrier()
    blank, class_weights = description.blank, description.class_weights
    problem = Problem(layout, schema, blank, class_weights, n_training, rows, x, labels, pilot)
    return Dataset(description, problem, shard if in_first_group else None, test_file)
