"""LIBSVM and SVMlight files: a label, then index:value for each number that is not zero.

scikit-learn's reader would cost a training run its import, and turns labels into floats.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.frames import FrameSource
from parallelgp.data.limits import MAX_COLUMNS
from parallelgp.data.parsed.sparse import check_entries, items, owners
from parallelgp.data.spelling import MISSING_NUMBER, MISSING_TEXT, as_number
from parallelgp.data.table import Source, Table
from parallelgp.errors import InputError

_LABEL = r"^[^\s:]+(?:\s+|$)"
_COLUMN_NAME = re.compile(r"x(0|[1-9][0-9]*)")


@dataclass(frozen=True)
class LibsvmSource(FrameSource):
    """It has a column for any index, since a file need not reach the training file's largest."""

    def read(
        self,
        names: Sequence[str],
        rows: slice = slice(None),
        *,
        text: Collection[str] = (),
        numeric: Collection[str] = (),
    ) -> Table:
        return FrameSource.read(self.widened(names), names, rows, text=text, numeric=numeric)

    def widened(self, names: Sequence[str]) -> "LibsvmSource":
        zeros = {name: -1 for name in names if _COLUMN_NAME.fullmatch(name)}
        return replace(self, positions=zeros | self.positions)


def read_libsvm(path: Path, lines: pl.Series, expected: Sequence[str]) -> Source:
    lines = lines.str.replace(r"#.*", "").str.replace(r"(^|\s)qid:\d+", "").str.strip_chars()
    numbers, lines = np.flatnonzero((lines != "").to_numpy()) + 1, lines.filter(lines != "")
    labels = lines.str.extract(f"({_LABEL})").str.strip_chars()
    if len(several := labels.str.contains(",", literal=True).arg_true()):
        raise InputError(f"{path}, line {numbers[several[0]]}: a row may have only one label")
    rows, indices, values = _entries(path, lines.str.replace(_LABEL, ""), numbers)
    width = int(indices.max(initial=0)) + 1
    check_entries(path, numbers, rows, indices, width)
    matrix = np.zeros((width + 1, len(lines)))  # the last stands for each index past the file's
    matrix[indices, rows] = values

    first = min(1, int(indices.min(initial=1)))
    positions = {f"x{index}": index for index in range(first, width)} | {"label": width}
    label_cells = _spelt_alike(labels)
    note = f"read as LIBSVM: 'label', and x{first} to x{width - 1} with zero for an absent index"
    source = LibsvmSource(
        positions,
        len(lines),
        lambda position: label_cells if position == width else matrix[position],
        notes=(note,),
    )
    return source.widened(expected)


def _entries(
    path: Path, lines: pl.Series, numbers: NDArray[np.int64]
) -> tuple[NDArray[np.intp], NDArray[np.int64], NDArray[np.float64]]:
    """The row, index and value of each."""
    lists = lines.str.replace_all("\t", " ", literal=True).str.split(" ")
    rows, pairs = owners(lists), items(lists)
    rows, pairs = rows[(pairs != "").to_numpy()], pairs.filter(pairs != "")
    written_indices, written_values = pairs.str.splitn(":", 2).struct.unnest()
    indices = written_indices.cast(pl.Float64, strict=False)  # holds even an absurd index
    values = written_values.cast(pl.Float64, strict=False)
    is_pair = (indices >= 0) & (indices == indices.floor())
    if values.has_nulls():
        is_pair &= values.is_not_null() | written_values.str.to_lowercase().is_in(
            MISSING_NUMBER - {""}
        )
    for is_sound, complaint in (
        (is_pair, "is not index:value, such as 3:0.5"),
        (indices <= MAX_COLUMNS, f"is past the limit of {MAX_COLUMNS:,} columns"),
    ):
        if len(bad := (~is_sound.fill_null(False)).arg_true()):
            line = numbers[rows[bad[0]]]
            raise InputError(f"{path}, line {line}: {pairs[bad[0]][:60]!r} {complaint}")
    return rows, indices.to_numpy().astype(np.int64), values.to_numpy()


def _spelt_alike(labels: pl.Series) -> NDArray[np.object_]:
    """Labels are numbers here, so +1, 1 and 1.0 are one class, spelt as it first was."""
    first: dict[float | str, str] = {}
    spelling = {}
    for label in labels.drop_nulls().unique(maintain_order=True):
        if label.lower() not in MISSING_TEXT:
            number = as_number(label)
            spelling[label] = first.setdefault(label if number is None else number, label)
    return labels.replace_strict(spelling, default=None, return_dtype=pl.String).to_numpy()
