"""LIBSVM and SVMlight files: a label, then index:value for each number that is not zero.

scikit-learn's reader would cost a training run its import, and turns labels into floats.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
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
_LINE_FOR_EACH_ENTRY = bytes(  # and any byte that is not part of a numeral spoils its line
    ord("\n" if byte in b" \n" else chr(byte) if byte in b"0123456789+-.eE:" else "x")
    for byte in range(256)
)


@dataclass(frozen=True)
class LibsvmSource(FrameSource):
    """It has a column for any index, since a file need not reach the training file's largest."""

    has_labels: bool = True

    def read(
        self,
        names: Sequence[str],
        rows: slice = slice(None),
        *,
        text: Collection[str] = (),
        numeric: Collection[str] = (),
    ) -> Table:
        if "label" not in numeric and self.has_labels:  # a long column is coded quicker if known
            text = {*text, "label"}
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
    return _source(path, numbers, labels, rows, indices, values).widened(expected)


def read_regular_libsvm(path: Path, content: bytes, expected: Sequence[str]) -> Source | None:
    """For a file of only numerals, single spaces and labelled rows. Any other gives None.

    Polars parses it at one go, with a line for each entry, and a label as one without an index.
    """
    text = content.replace(b"\r\n", b"\n") if b"\r" in content else content
    text = text.replace(b" \n", b"\n").rstrip(b" \n")
    entries = (b":%b\n" % text.replace(b"\n", b"\n:")).translate(_LINE_FOR_EACH_ENTRY)
    read = partial(pl.read_csv, has_header=False, quote_char=None)
    try:
        frame = read(entries, separator=":", schema={"index": pl.UInt32, "value": pl.Float64})
        labels = read(
            text, separator=" ", columns=[0], infer_schema=False, truncate_ragged_lines=True
        )
    except pl.exceptions.PolarsError:
        return None
    is_label = frame["index"].is_null().to_numpy()
    indices, values = (column.to_numpy()[~is_label] for column in frame.fill_null(0))
    if frame["value"].has_nulls() or is_label.sum() != len(labels):
        return None
    if indices.max(initial=0) > MAX_COLUMNS:
        return None
    numbers, rows = np.arange(len(labels)) + 1, is_label.cumsum()[~is_label] - 1
    return _source(path, numbers, labels.to_series(), rows, indices, values).widened(expected)


def _source(
    path: Path,
    numbers: NDArray[np.int64],
    labels: pl.Series,
    rows: NDArray[np.intp],
    indices: NDArray[np.int64],
    values: NDArray[np.float64],
) -> LibsvmSource:
    width = int(indices.max(initial=0)) + 1
    check_entries(path, numbers, rows, indices, width)
    matrix = np.zeros((width + 1, len(labels)))  # the last stands for each index past the file's
    matrix[indices, rows] = values

    first = min(1, int(indices.min(initial=1)))
    positions = {f"x{index}": index for index in range(first, width)} | {"label": width}
    label_cells = _spelt_alike(labels)
    note = f"read as LIBSVM: 'label', and x{first} to x{width - 1} with zero for an absent index"
    return LibsvmSource(
        positions,
        len(labels),
        lambda position: label_cells if position == width else matrix[position],
        notes=(note,),
        has_labels=any(label_cells),
    )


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
    codes = labels.cast(pl.Enum(list(spelling)), strict=False).to_physical().cast(pl.Int64)
    return np.array([*spelling.values(), None], object)[codes.fill_null(len(spelling)).to_numpy()]
