"""A labelled table as the root first sees it, and the blocks of rows that it is read in."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from parallelgp.config import Settings
from parallelgp.data.groups import Keys, doubtful_names, group_keys
from parallelgp.data.labelled_source import LabelledSource
from parallelgp.data.labels import Label, Labels, encode_labels, find_target, match_labels
from parallelgp.data.names import list_briefly
from parallelgp.data.screening import subject_column
from parallelgp.data.sources import is_tiff, open_source
from parallelgp.data.stored.source import StoredSource
from parallelgp.data.table import Reader, Source, Table, Text
from parallelgp.data.values import as_array, to_text
from parallelgp.errors import InputError


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table."""

    first_row: int
    table: Table
    codes: NDArray[np.int32]
    weights: NDArray[np.floating[Any]] | None
    groups: Keys | None = None
    ungrouped: NDArray[np.bool_] | None = None
    """Labelled rows without a group. They could be anyone's, so their code is -1 too."""

    def part(self, rows: slice) -> Block:
        """`rows` count from the start of the whole table."""
        inside = slice(rows.start - self.first_row, rows.stop - self.first_row)
        optional: tuple[Any, ...] = self.weights, self.groups, self.ungrouped
        parts = [each if each is None else each[inside] for each in optional]
        return Block(rows.start, self.table.take(inside), self.codes[inside], *parts)


@dataclass(frozen=True)
class Examples:
    source: Source
    inputs: tuple[str, ...]
    target: str
    labels: Labels | None = None
    """None if they are still in the source's column `target`."""
    weights: NDArray[np.floating[Any]] | str | None = None
    """Or the name of their column."""
    groups: ArrayLike | Text | str | None = None
    """A number or text for each row, or the name of their column."""
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not self.inputs:
            raise InputError(f"there is no column to learn from besides {self.target!r}")

    def read(self, read: Reader, rows: slice, classes: Sequence[Label]) -> Block:
        if self.labels:
            codes = self.labels.codes[rows]
        else:
            known = {self.target: set(map(str, classes))}
            codes = match_labels(self.label_cells(rows, known), classes)
        keys = ungrouped = None
        if (cells := self.group_cells(rows)) is not None:
            keys, ungrouped = group_keys(cells), (cells.codes < 0) & (codes >= 0)
            codes = np.where(ungrouped, -1, codes)
        table, weights = read(self.source, rows), self._weights(rows, codes)
        return Block(rows.start, table, codes, weights, keys, ungrouped)

    def label_cells(self, rows: slice, text: Collection[str] = ()) -> Text:
        return self.source.read([self.target], rows, text=text or [self.target]).texts[self.target]

    def group_cells(self, rows: slice) -> Text | None:
        if self.groups is None:
            return None
        if isinstance(name := self.groups, str):
            return self.source.read([name], rows, text={name: self._doubtful_groups}).texts[name]
        if isinstance(self.groups, Text):
            return self.groups[rows]
        if (values := as_array(self.groups)).shape != (self.source.n_rows,):
            raise InputError("groups must have one value for each row")
        return to_text(values[rows], "groups")

    @cached_property
    def _doubtful_groups(self) -> frozenset[str]:
        return doubtful_names(self.source, str(self.groups))

    def _weights(self, rows: slice, codes: NDArray[np.int32]) -> NDArray[np.float64] | None:
        if self.weights is None:
            return None
        if isinstance(name := self.weights, str):
            given = np.asarray(self.source.read([name], rows, numeric=[name]).columns[name])
        else:
            given = name[rows]
        weights = np.where(codes < 0, 0, given).astype(np.float64)
        if not (np.isfinite(weights) & (weights >= 0)).all():
            raise InputError("each row's weight must be a number, 0 or more")
        return weights


def read_examples(path: Path, settings: Settings) -> Examples:
    source = _open(path, settings)
    if isinstance(settings.test, str) and os.path.realpath(settings.test) == os.path.realpath(path):
        raise InputError(f"--test {path} is the training data; give another file, or a fraction")
    if settings.target is None and isinstance(source, StoredSource) and not source.is_ordered:
        raise InputError(
            f"{path} does not say which of {list_briefly(source.names[::-1])} holds the labels; "
            "give --target"
        )
    ignored = {find_target(source.names, name) for name in settings.ignore}
    others = [name for name in source.names if name not in ignored]
    if not others:
        raise InputError("--ignore leaves no column")
    target = others[-1] if settings.target is None else find_target(source.names, settings.target)
    if isinstance(source, LabelledSource) and target != source.names[-1]:
        raise InputError(f"--labels gives the classes, so {target!r} cannot be the target")

    def column_of(role: str, given: str | None) -> str | None:
        name = None if given is None else find_target(source.names, given)
        if name == target:
            raise InputError(f"{target!r} cannot be both the labels and the {role}; give --target")
        return name

    weights = column_of("weights", settings.sample_weight)
    groups: NDArray[np.int64] | str | None = column_of("groups", settings.group)
    notes: tuple[str, ...] = ()
    if groups is None and not isinstance(settings.test, str):
        groups, notes = _own_groups(source, {target, weights, *settings.keep})
    not_inputs = {target, weights, groups if isinstance(groups, str) else None, *ignored}
    inputs = tuple(name for name in source.names if name not in not_inputs)
    if source.on_disk:
        return Examples(source, inputs, target, None, weights, groups, notes)
    labels = encode_labels(source.read([target], text=[target]).texts[target], target)
    return Examples(source, inputs, target, labels, weights, groups, notes)


def _own_groups(
    source: Source, taken: Collection[str | None]
) -> tuple[NDArray[np.int64] | str | None, tuple[str, ...]]:
    """Those that it offers, or else a column that names subjects; and notes."""
    if isinstance(source, LabelledSource):
        return source.groups()
    name = subject_column(source, (name for name in source.names if name not in taken))
    note = f"rows with the same {name!r} stay together, as with --group; --keep overrides"
    return name, (note,) if name else ()


def _open(path: Path, settings: Settings) -> Source:
    if not settings.labels:
        return open_source(path)
    from parallelgp.data.raster.labelled import read_labelled

    if path.is_file() and not is_tiff(path):
        raise InputError(f"--labels is for a GeoTIFF scene, which {path} is not; see --target")
    if isinstance(settings.test, str) and is_tiff(Path(settings.test)):
        raise InputError("--test must be a fraction or a table of pixels, not a raster")
    return read_labelled(path, Path(str(settings.labels)))
