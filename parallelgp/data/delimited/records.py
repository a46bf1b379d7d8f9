"""Finding the separator, and turning lines into records with no quoting left in them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited.lines import CELL_END
from parallelgp.data.spelling import as_number
from parallelgp.errors import InputError

# Ties go to the first: a comma is more often part of a cell than a tab or a semicolon is.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 1 << 18


@dataclass(frozen=True)
class Records:
    """The rows that are not blank."""

    text: pl.Series
    separator: str  # between the cells in `text`; it occurs nowhere else
    lines: NDArray[np.int64]  # where each starts in the file, counted from 1
    n_cells: NDArray[np.int64]
    n_filled: NDArray[np.int64]  # not counting empty cells at the end

    def sample(self, start: int = 0) -> list[list[str]]:
        rows = _leading(self.text[start:])
        return [[cell.strip() for cell in row.split(self.separator)] for row in rows]


def usual(counts: Iterable[int]) -> tuple[int, int]:
    """How often the commonest count occurs, and that count. Ties go to the larger."""
    return max(((times, count) for count, times in Counter(counts).items()), default=(0, 0))


def find_separator(lines: pl.Series) -> str:
    """The separator that divides the most lines alike. A comma if there is only one column."""
    sample = "\n".join(_leading(lines.filter(lines.str.contains(r"[^\s,;|]"))))
    rows = re.sub(r'"[^"]*"', "quoted", sample).split("\n")
    agreement = {}
    for separator in SEPARATORS:
        counts = [_gaps(row) if separator == " " else row.count(separator) for row in rows]
        divided = [count for count in counts if count]
        if 2 * len(divided) > len(rows) or (separator != " " and len(divided) > 1):
            agreement[separator] = usual(divided)[0]
    return max(agreement, key=agreement.__getitem__, default=",")


def _gaps(row: str) -> int:
    """The runs of white space in a row, or 0 if they seem to be padding or part of a phrase."""
    cells = row.split()
    if any(re.search("[,;|]", cell) and not _decimal_comma(cell) for cell in cells):
        return 0
    return max(len(cells) - 1, 0)


def _decimal_comma(cell: str) -> bool:
    return cell[0] != "," != cell[-1] and as_number(cell) is not None


def _leading(lines: pl.Series) -> list[str]:
    head = lines.head(_SAMPLE_LINES)
    return head.head(
        max(20, int((head.str.len_bytes().cum_sum() < _SAMPLE_CHARACTERS).sum()))
    ).to_list()


def split_records(lines: pl.Series, separator: str, file: str) -> Records:
    if separator == " ":
        lines = lines.str.strip_chars().str.replace_all(r"[ \t]{2,}|\t", " ")
    numbers = np.arange(1, len(lines) + 1)
    if lines.str.contains('"', literal=True).any():
        code = f"\\x{ord(separator):02x}"
        plain_cell = f'(?:[^"{code}]*| *"[^"{code}]*" *)'
        if lines.str.contains(f"^{plain_cell}(?:{code}{plain_cell})*$").all():
            lines = lines.str.replace_all('"', "", literal=True)  # they protect nothing
        else:
            if separator != " ":
                lines = lines.str.replace_all(f'" +({code}|$)', '"$1')
            lines, numbers = _unquote(lines, separator, file)
            separator = CELL_END
    trimmed = lines.str.strip_chars_end(f"{separator} \t\n\N{NO-BREAK SPACE}")
    used = trimmed != ""

    def count_cells(rows: pl.Series) -> NDArray[np.int64]:
        return rows.str.count_matches(separator, literal=True).to_numpy().astype(np.int64) + 1

    lines, trimmed = lines.filter(used), trimmed.filter(used)
    n_cells = count_cells(lines)
    n_filled = n_cells if trimmed.equals(lines) else count_cells(trimmed)
    return Records(lines, separator, numbers[used.to_numpy()], n_cells, n_filled)


def _unquote(lines: pl.Series, separator: str, file: str) -> tuple[pl.Series, NDArray[np.int64]]:
    """Polars' own parser neither tells short rows from empty cells nor names a bad line."""
    reader = csv.reader(lines + "\n", delimiter=separator, skipinitialspace=True, strict=True)
    records, starts = [], [1]
    try:
        for cells in reader:
            records.append(CELL_END.join(cells))
            starts.append(reader.line_num + 1)
    except csv.Error as error:
        raise InputError(
            f"{file}, line {starts[-1]}: a quoted cell does not end properly ({error}); "
            'close the quote, and write a quote inside a cell as ""'
        ) from None
    return pl.Series(records), np.array(starts[:-1])
