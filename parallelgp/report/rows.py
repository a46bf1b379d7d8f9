"""Finding a run's data again, and the rows that its model is judged on."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings, parse_settings
from parallelgp.data.example import EXAMPLE
from parallelgp.data.sources import file_of
from parallelgp.data.split import GroupSplit
from parallelgp.data.table import Reader, Table, concatenate
from parallelgp.errors import InputError
from parallelgp.metrics import Counts, confusion
from parallelgp.model.model import Model
from parallelgp.parallel.group import Group
from parallelgp.report.run import Run
from parallelgp.training.census import is_training
from parallelgp.training.dataset import Dataset, Description, prepare
from parallelgp.training.examples import Block, read_examples
from parallelgp.training.portions import no_columns

SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 1 << 24


@dataclass(frozen=True)
class Origin:
    """Where the run's data is now."""

    data: Path
    settings: Settings
    test_is_named: bool
    """Whether the user gave the test file, which may then be another than the run's."""

    @property
    def test(self) -> Path | None:
        return Path(self.settings.test) if isinstance(self.settings.test, str) else None


@dataclass(frozen=True)
class Sample:
    """In random order. The code after the last class stands for a label unseen in training."""

    table: Table
    codes: NDArray[np.int32]

    def first(self, count: int) -> "Sample":
        return Sample(self.table.take(slice(count)), self.codes[:count])


@dataclass(frozen=True)
class Rows:
    """The held-out rows or, if there are none, the training rows."""

    description: Description
    are_held_out: bool
    counts: Counts
    """The confusion of all of them. The last row is for unseen labels; the last column, for rows
    that the model leaves unanswered."""
    commonest: int
    """The class with the most training rows."""
    sample: Sample
    are_grouped: bool


def find_origin(
    run: Run, data: Path | None, test: Path | None, labels: Path | None = None
) -> Origin:
    settings = Settings(**parse_settings(run.checkpoint.settings))
    if test and settings.test != 0 and not isinstance(settings.test, str):
        raise InputError("--test is for a run with a test file or none; this one held out its own")
    if labels:
        settings = replace(settings, labels=str(labels.absolute()))
    if test:
        settings = replace(settings, test=str(test.absolute()))
    origin = Origin(data or Path(run.checkpoint.data or EXAMPLE), settings, test is not None)
    for name, given, path in ("data", data, origin.data), ("test", test, origin.test):
        # Not a pipe either: the run has emptied it, and reading it again could wait for ever.
        if path and not given and not os.path.isfile(file_of(path)):  # noqa: PTH113 (never raises)
            raise InputError(f"the run's {name} file is no longer at {path}; give --{name} FILE")
    return origin


def read_rows(run: Run, origin: Origin, front: list[Model]) -> Rows:
    """The sample has the columns of the run's model and of those on the `front`."""
    dataset, model = _same_dataset(run, origin), run.model
    n_classes = len(model.classes)
    training, held_out = (_class_counts(dataset, held_out) for held_out in (False, True))
    are_held_out = bool(held_out.any())
    n_rows = int((held_out if are_held_out else training).sum())
    names = dict.fromkeys(name for each in (model, *front) for name in each.used_columns)
    room = min(n_rows, SAMPLE_ROWS, SAMPLE_CELLS // max(1, len(names)))
    drawn = np.random.default_rng(0).choice(n_rows, room, replace=False)
    wanted, done = np.sort(drawn), 0

    counts, tables, codes = np.zeros((n_classes + 1, n_classes + 1), np.int64), [], []
    for block, rows in _walk(dataset, are_held_out, dataset.description.schema.read):
        table = Table({name: block.table.columns[name] for name in names}, block.table.n_rows)
        counts += confusion(block.codes[rows], model.class_indices(table.take(rows)), n_classes)
        first, last = wanted.searchsorted([done, done + len(rows)])
        picked = rows[wanted[first:last] - done]
        tables.append(concatenate([table.take(picked)]))  # lets go of the other rows' categories
        codes.append(block.codes[picked])
        done += len(rows)

    stored = run.summary.get("test_confusion")
    if origin.test and not origin.test_is_named and stored not in (None, counts[:, :-1].tolist()):
        raise InputError(f"{origin.test} has changed since the run; give it as --test to use it")
    order = wanted.searchsorted(drawn)
    sample = Sample(concatenate(tables).take(order), np.concatenate(codes)[order])
    commonest, are_grouped = int(training.argmax()), isinstance(dataset.split, GroupSplit)
    return Rows(dataset.description, are_held_out, counts, commonest, sample, are_grouped)


def _same_dataset(run: Run, origin: Origin) -> Dataset:
    dataset = prepare(lambda: read_examples(origin.data, origin.settings), origin.settings, Group())
    if dataset.description.fingerprint != run.checkpoint.fingerprint:
        raise InputError(
            f"{origin.data} is not the data that the run in {run.folder} was trained on;"
            " give that as --data FILE"
        )
    return dataset


def _class_counts(dataset: Dataset, held_out: bool) -> Counts:
    length = len(dataset.description.blank.classes) + 1
    blocks = _walk(dataset, held_out, no_columns)
    return np.sum([np.bincount(b.codes[rows], minlength=length) for b, rows in blocks], axis=0)


def _walk(
    dataset: Dataset, held_out: bool, read: Reader
) -> Iterator[tuple[Block, NDArray[np.intp]]]:
    """Each block, with the positions of its held-out or its training rows."""
    if held_out and dataset.test_portion:
        for block in dataset.test_portion(read):
            yield block, np.flatnonzero(block.codes >= 0)
        return
    for block in dataset.portion(read):
        training = is_training(dataset.split, block)
        yield block, np.flatnonzero(~training & (block.codes >= 0) if held_out else training)
