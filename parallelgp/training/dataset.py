"""Preparing the table for a search, shard by shard. How it is split changes nothing."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.data.groups import is_among
from parallelgp.data.labels import Label
from parallelgp.data.schema import Schema, build_schema
from parallelgp.data.sources import open_source
from parallelgp.data.split import GroupSplit, Split, draw_lots
from parallelgp.data.summary import with_sampled_counts
from parallelgp.errors import InputError, SharedInputError, suggestion
from parallelgp.kernel.tiles import Tiles, empty_tiles, tile_count, write_rows
from parallelgp.methods.problem import Labelled, Problem
from parallelgp.metrics import Counts, confusion
from parallelgp.model.model import Model, Score
from parallelgp.parallel.group import Group
from parallelgp.parallel.layout import Layout
from parallelgp.parallel.nodes import find_nodes
from parallelgp.training.census import (
    Census,
    agree_on_classes,
    count_skipped,
    even_share,
    is_training,
    note_skipped,
    take_census,
)
from parallelgp.training.examples import Examples
from parallelgp.training.portions import Dealer, Portion
from parallelgp.training.shards import choose_shards, tile_bytes, training_rows_of
from parallelgp.training.survey import Survey, combine, judge_missing_words, survey_portion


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
    portion: Portion
    """This rank's part of the table, in the user's units."""
    split: Split | GroupSplit
    test_portion: Portion | None

    def confusions(self, model: Model | None) -> Counts | None:
        """The root's model on the training rows, then the test rows; on the root. Collective."""
        world = self.problem.layout.world
        model = world.broadcast(model)
        n_classes = len(model.classes)
        counts = np.zeros((2, n_classes + 1, n_classes + 1), np.int64)
        with world.together():
            for portion in filter(None, (self.portion, self.test_portion)):
                for block in portion(model.read):
                    codes, predicted = block.codes, model.class_indices(block.table)
                    training = np.zeros(len(codes), bool)
                    if portion is self.portion:
                        training = is_training(self.split, block)
                    for kind, chosen in enumerate((training, ~training & (codes >= 0))):
                        counts[kind] += confusion(codes[chosen], predicted[chosen], n_classes)
        counts = world.add(counts)
        return counts if world.is_root else None


def prepare(load: Callable[[], Examples], settings: Settings, world: Group) -> Dataset:
    """Only the root calls `load`. Collective."""
    examples = None
    with world.together():
        if world.is_root:
            examples = load()
            _check_kept_columns(settings.keep, examples.inputs)
    layout, layout_notes = _lay_out(examples, settings, world)
    inputs: tuple[str, ...] = world.broadcast(examples.inputs if examples else None)
    classes = agree_on_classes(examples, layout)
    dealer = Dealer(world, examples, classes, lambda source, rows: source.read(inputs, rows))
    census = take_census(dealer, classes, settings, layout)

    portion = dealer.deal(census.surveyed.rows)
    with world.together():
        survey = survey_portion(portion, inputs, census, settings.seed)
    surveys = world.gather(survey)
    described = pilot = None
    with world.together():
        if examples:
            described, pilot = _describe(examples, classes, census, combine(surveys), settings)
            described = described._replace(notes=(*described.notes, *layout_notes))
    description = world.broadcast(described)
    schema, blank, n_training = description.schema, description.blank, census.n_training

    test_portion = None
    if isinstance(settings.test, str):
        path, split = Path(settings.test), census.split
        test_portion, notes = _deal_test_file(path, examples, description, split, layout)
        description = description._replace(notes=(*description.notes, *notes))
    rows = training_rows_of(layout.shard, layout.shards, range(n_training))
    tiled = dealer.deal(census.tiled.rows)
    x, labels, lots = _fill_tiles(tiled, rows, schema, census, layout, settings.seed)
    class_weights = description.class_weights
    problem = Problem(
        layout, schema, blank, class_weights, n_training, rows, x, labels, pilot, lots
    )
    return Dataset(description, problem, portion, census.split, test_portion)


def _check_kept_columns(keep: Sequence[str], inputs: Sequence[str]) -> None:
    for name in keep:
        if name not in inputs:
            raise InputError(f"there is no column {name!r} to keep; {suggestion(name, inputs)}")


def _lay_out(
    examples: Examples | None, settings: Settings, world: Group
) -> tuple[Layout, list[str]]:
    shards, notes = settings.shards or 1, list[str]()
    if settings.shards is None and world.size > 1:
        nodes, islands = find_nodes(world), settings.islands or world.size
        with world.together():
            if examples:
                n_rows = examples.source.n_rows
                shards, notes = choose_shards(n_rows, tile_bytes(examples), nodes, islands)
    return Layout(world, world.broadcast(shards), settings.threads), notes


def _describe(
    examples: Examples,
    classes: tuple[Label, ...],
    census: Census,
    survey: Survey,
    settings: Settings,
) -> tuple[Description, Labelled]:
    summary, pilot = with_sampled_counts(survey.summary, survey.pilot.table), survey.pilot
    notes = [*examples.source.notes, *examples.notes]
    if examples.source.on_disk:
        summary, pilot, word_notes = judge_missing_words(summary, pilot)
        notes += word_notes
    schema = build_schema(summary, pilot.table, settings.keep, pilot.codes)
    if not schema.features:
        raise InputError("; ".join(["no input column varies in the training rows", *schema.notes]))
    notes += schema.notes
    notes += note_skipped(census.n_unlabelled, census.n_ungrouped)
    if isinstance(split := census.split, GroupSplit) and (held := len(split.held_out)):
        notes.append(f"held out {held:,} of the {held + len(split.training):,} groups")
    scores = (Score(0.0),) * len(classes)
    description = Description(
        schema,
        Model(classes, examples.target, examples.inputs, schema.text_columns, (), scores),
        census.weighting.totals,
        examples.source.n_rows,
        census.n_training,
        hashlib.sha256(repr((survey.fingerprint, examples.target, classes)).encode()).hexdigest(),
        tuple(notes),
    )
    return description, pilot


def _deal_test_file(
    path: Path,
    training: Examples | None,
    description: Description,
    split: Split | GroupSplit,
    layout: Layout,
) -> tuple[Portion, list[str]]:
    """All of it is read once now, so that a bad cell does not wait for the end of the search."""
    world, schema, blank, examples = layout.world, description.schema, description.blank, None
    notes = []
    with world.together():
        if training:
            source = open_source(path, blank.columns)
            name = training.groups if isinstance(training.groups, str) else None
            groups = name if name in source.names else None
            examples = Examples(source, blank.columns, blank.target, groups=groups)
            if training.groups is not None and groups is None:
                notes.append("the test file has no group column, so it may share training groups")
    dealer = Dealer(world, examples, blank.classes, schema.read)
    portion = dealer.deal(even_share(dealer.n_rows, layout))
    counts = np.zeros(4, np.int64)
    with world.together():
        for block in portion(schema.read):
            scored = block.codes >= 0
            counts[0] += np.count_nonzero(scored & (block.codes < len(blank.classes)))
            if isinstance(split, GroupSplit) and block.groups is not None:
                counts[1] += np.count_nonzero(is_among(block.groups[scored], split.training))
            counts[2:] += count_skipped(block)
    n_known, n_shared, _, n_ungrouped = world.add(counts).tolist()
    if not n_known:
        also = " and a group" if n_ungrouped else ""
        raise SharedInputError(f"no row of {path} has one of the training labels{also}")
    if n_shared:
        raise SharedInputError(
            f"{path} shares groups with the training data, in {n_shared:,} of its rows; remove "
            "those, or give --ignore for --group if each file numbers its own groups"
        )
    return portion, world.broadcast(notes) + note_skipped(0, n_ungrouped, " of the test file")


def _fill_tiles(
    portion: Portion, shard: range, schema: Schema, census: Census, layout: Layout, seed: int
) -> tuple[Tiles, Tiles, NDArray[np.uint16]]:
    """The node's one copy of the shard. Each of the ranks that share it writes its own chunks."""
    x, labels = (
        empty_tiles(tile_count(len(shard)), n_columns, layout.same_rows.shared_array)
        for n_columns in (len(schema.features), 2)
    )
    lots = layout.same_rows.shared_array(len(shard) + 1, np.uint16)[:-1]  # a shard may be empty
    done = census.tiled.training.start - shard.start
    with layout.world.together():  # which is also the barrier before anyone reads the tiles
        for block in portion(schema.read):
            training = np.flatnonzero(is_training(census.split, block))
            if len(training):
                rows = census.labelled(block, training)
                write_rows(x, done, schema.encode(rows.table))
                write_rows(labels, done, np.array([rows.codes, rows.weights], np.float32), 0)
                groups = None if block.groups is None else block.groups[training]
                drawn = draw_lots(block.first_row + training, groups, seed)
                lots[done : done + len(training)] = drawn
                done += len(training)
    return x, labels, lots
