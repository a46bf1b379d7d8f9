"""What the labels and groups decide: classes, held-out rows, weights, and where shards begin."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.data.groups import count_cells, is_among, merge_cells
from parallelgp.data.labels import Label, find_classes
from parallelgp.data.limits import MAX_CLASSES
from parallelgp.data.spelling import missing_words
from parallelgp.data.split import GroupSplit, Split, find_group_split, find_split
from parallelgp.data.table import row_blocks
from parallelgp.errors import InputError
from parallelgp.methods.problem import Labelled
from parallelgp.parallel.group import Group
from parallelgp.parallel.layout import Layout, share
from parallelgp.training.examples import Block, Examples
from parallelgp.training.portions import Dealer, no_columns
from parallelgp.training.shards import Part, training_rows_of
from parallelgp.training.weights import Weighting, find_weighting


@dataclass(frozen=True)
class Census:
    split: Split | GroupSplit
    weighting: Weighting
    n_training: int
    n_unlabelled: int
    n_ungrouped: int
    surveyed: Part
    """This rank's part of its shard, among all ranks with that shard."""
    tiled: Part
    """The same, among those on its node."""

    def labelled(self, block: Block, rows: NDArray[np.intp]) -> Labelled:
        """Some of a block's training rows, with the weights that the search gives them."""
        codes, given = block.codes[rows], None if block.weights is None else block.weights[rows]
        return Labelled(block.table.take(rows), codes, self.weighting.of(codes, given))


def is_training(split: Split | GroupSplit, block: Block) -> NDArray[np.bool_]:
    if isinstance(split, Split):
        return split.is_training(block.codes, block.first_row)
    assert block.groups is not None
    return (block.codes >= 0) & ~is_among(block.groups, split.held_out)


def count_skipped(block: Block) -> NDArray[np.int64]:
    """The rows without a label, and the others without a group."""
    ungrouped = 0 if block.ungrouped is None else block.ungrouped.sum()
    return np.array([(block.codes < 0).sum() - ungrouped, ungrouped])


def note_skipped(unlabelled: int, ungrouped: int, where: str = "") -> list[str]:
    return [
        f"skipped {count:,} row{'s' * (count > 1)}{where} without a {lack}"
        for count, lack in ((unlabelled, "label"), (ungrouped, "group"))
        if count
    ]


def even_share(n_rows: int, layout: Layout) -> range:
    """This rank's rows while shards have no borders yet. They lie about where its shard will."""
    return share(n_rows, _place(layout), layout.world.size)


def agree_on_classes(examples: Examples | None, layout: Layout) -> tuple[Label, ...]:
    """Those of the root's examples. Collective."""
    world = layout.world
    if classes := world.broadcast(examples.labels.classes if examples and examples.labels else ()):
        return classes
    examples = world.broadcast(examples)
    source, counts = examples.source, Counter[str]()
    with world.together():
        for rows in row_blocks(even_share(source.n_rows, layout), len(source.names)):
            counts.update(examples.label_cells(rows).counts())
            if len(counts) > 2 * MAX_CLASSES:  # it will be refused, so spare the memory
                _classes_of(counts, examples.target)
    everyone = world.gather(counts)
    with world.together():
        if world.is_root:
            classes = _classes_of(sum(everyone, Counter()), examples.target)
    return world.broadcast(classes)


def _classes_of(counts: Counter[str], target: str) -> tuple[Label, ...]:
    labels = sorted(counts.keys() - missing_words(counts))
    return find_classes({label: counts[label] for label in labels}, target)


def take_census(
    dealer: Dealer, classes: tuple[Label, ...], settings: Settings, layout: Layout
) -> Census:
    """Collective."""
    world, rows = layout.world, even_share(dealer.n_rows, layout)
    portion = dealer.deal(rows, labels_only=True)
    with world.together():
        blocks = list(portion(no_columns))
    codes = np.concatenate([block.codes for block in blocks])
    fraction = settings.test if isinstance(settings.test, float) else 0.0
    split: Split | GroupSplit
    if blocks[0].groups is None:
        split = find_split(codes, rows.start, len(classes), fraction, settings.seed, world.add)
    else:
        split = _split_groups(blocks, fraction, settings.seed, world)
    trains = np.concatenate([is_training(split, block) for block in blocks])
    given = [block.weights for block in blocks if block.weights is not None]
    weights = np.concatenate(given)[trains] if given else None
    weighting = find_weighting(codes[trains], weights, classes, settings.class_weight, world)

    sizes = np.zeros(world.size + 2, np.int64)
    sizes[_place(layout)], sizes[-2:] = trains.sum(), sum(map(count_skipped, blocks))
    *n_training_by_place, n_unlabelled, n_ungrouped = world.add(sizes).tolist()
    n_training, n_before = sum(n_training_by_place), sum(n_training_by_place[: _place(layout)])

    def row_numbers(positions: Sequence[int]) -> list[int]:
        """Of these training rows. Each is looked up by the rank that has read its label."""
        asked = np.array(world.broadcast(world.gather(positions)))
        mine = (asked > 0) & (asked >= n_before) & (asked < n_before + trains.sum())
        found = np.zeros_like(asked)
        found[mine] = rows.start + np.flatnonzero(trains)[asked[mine] - n_before]
        return np.where(asked == n_training, dealer.n_rows, world.add(found))[world.rank].tolist()

    shard = training_rows_of(layout.shard, layout.shards, range(n_training))
    surveyed, tiled = (
        Part(range(*row_numbers([training.start, training.stop])), training)
        for training in (
            training_rows_of(layout.group_index, layout.n_groups, shard),
            training_rows_of(layout.same_rows.rank, layout.same_rows.size, shard),
        )
    )
    return Census(split, weighting, n_training, n_unlabelled, n_ungrouped, surveyed, tiled)


def _split_groups(blocks: Sequence[Block], fraction: float, seed: int, world: Group) -> GroupSplit:
    own = [count_cells(block.groups, block.codes) for block in blocks if block.groups is not None]
    everyone, split = world.gather(merge_cells(own)), None
    with world.together():
        if world.is_root:
            cells = merge_cells(everyone)
            if len(np.unique(cells.codes)) < 2:
                raise InputError("the rows that have a group must be of at least two classes")
            split = find_group_split(cells, fraction, seed)
    return world.broadcast(split)


def _place(layout: Layout) -> int:
    """Ranks in the order of their rows."""
    return layout.shard * layout.n_groups + layout.group_index
