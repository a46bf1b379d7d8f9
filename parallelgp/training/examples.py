"""A labelled table as the root first sees it, and the blocks of rows that it is read in."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.data.labels import Label, Labels, encode_labels, find_target, match_labels
from parallelgp.data.names import list_briefly
from parallelgp.data.sources import open_source
from parallelgp.data.stored.source import StoredSource
from parallelgp.data.table import Reader, Source, Table, Text
from parallelgp.errors import InputError


@dataclass(frozen=True)
class Block:
    """Consecutive rows of a table."""

    first_row: int
    table: Table
    codes: NDArray[np.int32]
    weights: NDArray[np.floating[Any]] | None

    def part(self, rows: slice) -> Block:
        """`rows` count from the start of the whole table."""
        inside = slice(rows.start - self.first_row, rows.stop - self.first_row)
        weights = None if self.weights is None else self.weights[inside]
        return Block(rows.start, self.table.take(inside), self.codes[inside], weights)


@dataclass(frozen=True)
class Examples:
    source: Source
    inputs: tuple[str, ...]
    target: str
    labels: Labels | None = None
    """None if they are still in the source's column `target`."""
    weights: NDArray[np.floating[Any]] | str | None = None
    """Or the name of their column."""

    def __post_init__(self) -> None:
        if not self.inputs:
            raise InputError(f"there is no column to learn from besides {self.target!r}")

    def read(self, read: Reader, rows: slice, classes: Sequence[Label]) -> Block:
        if self.labels:
            codes = self.labels.codes[rows]
        else:
            known = {self.target: set(map(str, classes))}
            codes = match_labels(self.label_cells(rows, known), classes)
        return Block(rows.start, read(self.source, rows), codes, self._weights(rows, codes))

    def label_cells(self, rows: slice, text: Collection[str] = ()) -> Text:
        return self.source.read([self.target], rows, text=text or [self.target]).texts[self.target]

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
    source = open_source(path)
    if isinstance(settings.test, str) and os.path.realpath(settings.test) == os.path.realpath(path):
        raise InputError(f"--test {path} is the training data; give another file, or a fraction")
    if settings.target is None and isinstance(source, StoredSource) and not source.is_ordered:
        raise InputError(
            f"{path} does not say which of {list_briefly(source.names[::-1])} holds the labels; "
            "give --target"
        )
    target = find_target(source.names, settings.target)
    weights = None
    if settings.sample_weight is not None:
        weights = find_target(source.names, settings.sample_weight)
        if weights == target:
            raise InputError(f"{target!r} cannot be both the labels and the weights; give --target")
    not_inputs = {target, weights, *(find_target(source.names, name) for name in settings.ignore)}
    inputs = tuple(name for name in source.names if name not in not_inputs)
    if source.on_disk:
        return Examples(source, inputs, target, None, weights)
    labels = encode_labels(source.read([target], text=[target]).texts[target], target)
    return Examples(source, inputs, target, labels, weights)
