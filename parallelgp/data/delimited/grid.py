"""A file as column names and a rectangle of cells."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited.header import read_heading
from parallelgp.data.delimited.lines import RECORD_END
from parallelgp.data.delimited.records import Records
from parallelgp.data.delimited.separator import SEPARATORS, usual
from parallelgp.data.limits import MAX_COLUMNS, check_limit
from parallelgp.data.names import distinct_names, list_briefly, numbered_names
from parallelgp.errors import InputError


@dataclass(frozen=True)
class Grid:
    positions: dict[str, int]  # it may leave some columns out
    width: int
    lines: NDArray[np.int64]  # each row's line in the file
    notes: tuple[str, ...]
    body: bytes  # the rows, with no quoting, under a header of column positions
    separator: str
    file_separator: str

    def plain_numbers(self) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """Columns x rows, with NaN for all but plain numerals; and the cells that may be more."""
        schema = dict.fromkeys(map(str, range(self.width)), pl.Float64)
        values = self._parse(schema=schema, ignore_errors=True).to_numpy(writable=True).T
        return values, np.isnan(values)

    def cells(self, positions: Sequence[int], only: NDArray[np.bool_] | None = None) -> pl.Series:
        """These columns end to end, without padding. One series is far quicker than many."""
        names = [str(position) for position in positions]
        columns = self._parse(columns=names, infer_schema=False).to_dict()
        cells = pl.concat([columns[name] for name in names])
        if only is not None:
            cells = cells.filter(pl.Series(only.ravel()))
        return cells.rechunk().str.strip_chars().fill_null("")

    def _parse(self, **options: Any) -> pl.DataFrame:
        return pl.read_csv(
            self.body,
            separator=self.separator,
            eol_char=RECORD_END,
            quote_char=None,
            truncate_ragged_lines=True,  # only empty cells are ever cut
            **options,
        )


def delimited_grid(path: Path, records: Records, expected: Sequence[str]) -> Grid:
    form = f"text separated by {SEPARATORS[records.file_separator]}"
    return find_grid(path, records, form, (), expected)


def find_grid(
    path: Path, records: Records, form: str, notes: Sequence[str], expected: Sequence[str]
) -> Grid:
    """For records among which the header, if there is one, has yet to be found."""
    # Separators at the end of every row, with no name above them, make no column.
    width = min(usual(records.n_cells[:1000].tolist())[1], int(records.n_filled.max()))
    check_limit(str(path), width, "columns", MAX_COLUMNS)
    heading = read_heading(records.sample(), records.lines, width)
    if heading.start == len(records.lines):
        raise InputError(f"{path} has a header but no rows")
    if names := heading.names:
        stated = [f"read as {form}, with the header on line {records.lines[heading.row]}"]
    else:
        names = _names_by_position(path, width, expected)
        stated = [
            f"read as {form}",
            f"there is no header, so the columns are named {names[0]} to {names[-1]}",
        ]
    return make_grid(path, records, names, heading.start, [*stated, *notes, *heading.notes])


def _names_by_position(path: Path, width: int, expected: Sequence[str]) -> Sequence[str]:
    """New rows often lack the label, and that must not shift the columns after it."""
    names = numbered_names(width)
    if not all(re.fullmatch(r"x\d+", name) for name in expected) or set(expected) <= set(names):
        return names
    if len(expected) != width:
        raise InputError(
            f"{path} has no header and {width:,} columns; give it those of the training file, "
            f"or only the model's {len(expected):,} inputs, or a header"
        )
    return expected


def make_grid(
    path: Path, records: Records, written: Sequence[str], start: int, notes: Sequence[str]
) -> Grid:
    width, notes = len(written), list(notes)
    _check_widths(records, start, width, path)
    positions = distinct_names(written)
    if renamed := [name for name, position in positions.items() if name != written[position]]:
        notes.append(f"blank or repeated column names became {list_briefly(renamed)}")
    body = io.BytesIO()
    body.write((records.separator.join(map(str, range(width))) + RECORD_END).encode())
    records.text[start:].to_frame().write_csv(
        body, include_header=False, quote_style="never", line_terminator=RECORD_END
    )
    lines, separators = records.lines[start:], (records.separator, records.file_separator)
    return Grid(positions, width, lines, tuple(notes), body.getvalue(), *separators)


def _check_widths(records: Records, start: int, width: int, path: Path) -> None:
    ragged = ((records.n_cells < width) | (records.n_filled > width))[start:]
    if ragged.any():
        row = start + int(ragged.argmax())
        shown = records.text[row][:60].replace(records.separator, records.file_separator)
        raise InputError(
            f"{path}, line {records.lines[row]}: expected {width} cells separated by "
            f"{SEPARATORS[records.file_separator]}, found {records.n_cells[row]} in {shown!r}; "
            "give each line a cell for every column, and quote cells that hold the separator"
        )
