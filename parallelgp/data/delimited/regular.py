"""A long file whose rows need no repair. Polars parses its bytes at one go, as they are.

Its first lines are read as any file's are, to find the header and the columns of plain numerals.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited.grid import Grid
from parallelgp.data.delimited.lines import CELL_END, DOS_END_OF_FILE, RECORD_END
from parallelgp.data.delimited.quoting import plain_cell
from parallelgp.data.spelling import MISSING_NUMBER
from parallelgp.errors import InputError

HEAD_BYTES = 1 << 19  # more than the header and the separator are judged by
JUDGED_LINES = 2000  # likewise
FEWEST_HEAD_ROWS = 50
_CONTROLS = rf"\x00\r{CELL_END}{RECORD_END}{DOS_END_OF_FILE}"


@dataclass(frozen=True)
class RegularGrid(Grid):
    """Its `body` is the whole file."""

    values: NDArray[np.float64]  # columns x rows, with NaN for those in `texts`
    texts: pl.DataFrame  # the columns that hold more than plain numerals and missing cells

    def plain_numbers(self) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        unclear = np.zeros(self.values.shape, bool)
        unclear[list(map(int, self.texts.columns))] = True
        return self.values, unclear

    def _parse(self, **options: Any) -> pl.DataFrame:
        if set(options["columns"]) <= set(self.texts.columns):
            return self.texts
        schema = dict.fromkeys(map(str, range(self.width)), pl.String)
        return _unquoted(_rows(self.body, self.separator, int(self.lines[0]), schema))


def head_of(content: bytes) -> bytes:
    """Its first whole lines."""
    return content[: content.rfind(b"\n", 0, HEAD_BYTES) + 1]


def regular_grid(
    content: bytes, head: pl.Series, read_head: Callable[[pl.Series], Grid], barred: str = ""
) -> Grid | None:
    """None for any other file, which the reader of lines must then repair or explain.

    `barred` are the characters to which the format gives a meaning of its own.
    """
    if len(content) <= HEAD_BYTES or len(head) != head_of(content).count(b"\n"):
        return None
    try:
        top = read_head(head.head(JUDGED_LINES))
        if (separator := top.file_separator) == " " or len(top.lines) < FEWEST_HEAD_ROWS:
            return None
        read = partial(_rows, separator=separator, first_line=int(top.lines[0]))
        as_text = dict.fromkeys(map(str, range(top.width)), pl.String)
        markers = _markers(read(head_of(content), schema=as_text))
        frame = read(content, schema=as_text | dict.fromkeys(markers, pl.Float64), markers=markers)
    except (InputError, pl.exceptions.PolarsError):
        return None
    if not _is_sound(frame, barred):
        return None
    texts, lines = _unquoted(frame.drop(markers)), np.arange(len(frame)) + top.lines[0]
    values = np.empty((top.width, len(frame)))
    for row, column in zip(values, frame, strict=True):  # the frame's own to_numpy is far slower
        row[:] = column.to_numpy() if column.name in markers else np.nan
    grid = RegularGrid(
        top.positions, top.width, lines, top.notes, content, separator, separator, values, texts
    )
    first, positions = replace(grid, texts=texts.head(len(top.lines))), [*map(int, texts.columns)]
    # The first rows differ if they end in comments.
    return grid if not positions or first.cells(positions).equals(top.cells(positions)) else None


def _is_sound(frame: pl.DataFrame, barred: str) -> bool:
    """Polars refuses a long row, but gives a short or blank one a null in the last column."""
    last, texts = frame.to_series(-1), frame.select(pl.col(pl.String)).get_columns()
    if last.has_nulls() or (last.dtype == pl.String and last.str.contains(r'^[\s"]*$').any()):
        return False
    if not texts:
        return True
    cells = pl.concat(texts).unique()
    is_plain = cells.str.contains(f"^{plain_cell(_CONTROLS)}$").all()
    return bool(is_plain and not (barred and cells.str.contains_any(list(barred)).any()))


def _rows(
    content: bytes,
    separator: str,
    first_line: int,
    schema: dict[str, Any],
    markers: dict[str, str] | None = None,
) -> pl.DataFrame:
    return pl.read_csv(
        content,
        has_header=False,
        skip_lines=first_line - 1,
        separator=separator,
        quote_char=None,
        schema=schema,
        null_values=markers or None,
    )


def _markers(head: pl.DataFrame) -> dict[str, str]:
    """For each column of plain numerals, its word for a missing cell, or else the likeliest."""
    cells = pl.concat(head.get_columns())
    failed = (cells.cast(pl.Float64, strict=False).is_null() & cells.is_not_null()).arg_true()
    found = pl.DataFrame({"column": failed // len(head), "word": cells.gather(failed)})
    words = dict(found.group_by("column").agg(pl.col("word").unique().head(2)).iter_rows())
    markers = {}
    for position, name in enumerate(head.columns):
        word, *others = words.get(position, ["NA"])
        if not others and word.lower() in MISSING_NUMBER:
            markers[name] = word
    return markers


def _unquoted(texts: pl.DataFrame) -> pl.DataFrame:
    return texts.with_columns(pl.all().str.replace_all('"', "", literal=True))
