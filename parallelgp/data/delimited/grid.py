"""A file as column names and a rectangle of cells."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited.header import find_header
from parallelgp.data.delimited.lines import RECORD_END, read_lines
from parallelgp.data.delimited.records import SEPARATORS, find_separator, split_records, usual
from parallelgp.data.limits import MAX_COLUMNS, check_limit
from parallelgp.data.names import distinct_names
from parallelgp.errors import InputError


@dataclass(frozen=True)
class Grid:
    positions: dict[str, int]
    lines: NDArray[np.int64]  # each row's line in the file
    notes: tuple[str, ...]
    body: bytes  # the rows, with no quoting, under a header of column positions
    separator: str

    def plain_numbers(self) -> NDArray[np.float64]:
        """Columns x rows, with NaN for every cell that is not a plain numeral."""
        schema = dict.fromkeys(map(str, self.positions.values()), pl.Float64)
        return self._parse(schema=schema, ignore_errors=True).to_numpy(writable=True).T

    def cells(self, positions: Sequence[int]) -> pl.Series:
        """These columns end to end, without padding. One series is far quicker than many."""
        names = [str(position) for position in positions]
        columns = self._parse(columns=names, infer_schema=False).to_dict()
        return (
            pl.concat([columns[name] for name in names]).rechunk().str.strip_chars().fill_null("")
        )

    def _parse(self, **options: Any) -> pl.DataFrame:
        return pl.read_csv(
            self.body,
            separator=self.separator,
            eol_char=RECORD_END,
            quote_char=None,
            truncate_ragged_lines=True,  # only empty cells are ever cut
            **options,
        )


def read_grid(path: Path) -> Grid:
    lines = read_lines(path)
    if lines.head(1000).str.contains(r"(?i)^@relation\s").any():
        raise InputError(f"{path} is an ARFF or KEEL file; save it as CSV")
    separator = find_separator(lines)
    records = split_records(lines, separator, str(path))
    if records.text.is_empty():
        raise InputError(f"{path} is empty")
    width = min(usual(records.n_cells[:1000].tolist())[1], int(records.n_filled.max()))
    check_limit(str(path), width, "columns", MAX_COLUMNS)
    rows = records.sample()
    header = find_header(rows, width)
    notes = [] if separator == "," else [f"cells are separated by {SEPARATORS[separator]}"]
    if header is None:
        top = start = next(
            (index for index, row in enumerate(rows) if not _is_title(row, width)), 0
        )
        written = [f"x{position + 1}" for position in range(width)]
        notes.append(f"there is no header, so the columns are named x1 to x{width}")
    else:
        top, start = header, header + 1
        written = rows[header][:width]
    if top:
        notes.append(f"the lines above line {records.lines[top]} are skipped as a title")
    if start == len(records.lines):
        raise InputError(f"{path} has a header but no rows")

    ragged = np.flatnonzero(((records.n_cells < width) | (records.n_filled > width))[start:])
    if len(ragged):
        row = start + int(ragged[0])
        shown = records.text[row][:60].replace(records.separator, separator)
        raise InputError(
            f"{path}, line {records.lines[row]}: expected {width} cells separated by "
            f"{SEPARATORS[separator]}, found {records.n_cells[row]} in {shown!r}; "
            "give each line a cell for every column, and quote cells that hold the separator"
        )
    positions = distinct_names(written)
    if renamed := [name for name, position in positions.items() if name != written[position]]:
        notes.append(f"blank or repeated column names became {list_briefly(renamed)}")
    body = io.BytesIO()
    body.write((records.separator.join(map(str, range(width))) + RECORD_END).encode())
    records.text[start:].to_frame().write_csv(
        body, include_header=False, quote_style="never", line_terminator=RECORD_END
    )
    return Grid(positions, records.lines[start:], tuple(notes), body.getvalue(), records.separator)


def _is_title(row: Sequence[str], width: int) -> bool:
    """With no header to mark the table's start, only what cannot be a damaged row is skipped."""
    return len(row) != width and (row[0].startswith("#") or (len(row) == 1 and width > 2))


def list_briefly(values: Sequence[str]) -> str:
    more = f" and {len(values) - 3:,} more" if len(values) > 3 else ""
    return ", ".join(map(repr, values[:3])) + more
