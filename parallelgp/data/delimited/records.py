"""A file's lines as records with no quoting left in them."""

import csv
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited.lines import CELL_END
from parallelgp.data.delimited.separator import find_separator
from parallelgp.errors import InputError

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 1 << 18


@dataclass(frozen=True)
class Records:
    """The rows that are not blank."""

    text: pl.Series
    separator: str  # between the cells in `text`; it occurs nowhere else
    file_separator: str
    lines: NDArray[np.int64]  # where each starts in the file, counted from 1
    n_cells: NDArray[np.int64]
    n_filled: NDArray[np.int64]  # not counting empty cells at the end

    def sample(self) -> list[list[str]]:
        return [[cell.strip() for cell in row.split(self.separator)] for row in _leading(self.text)]


def _leading(lines: pl.Series) -> list[str]:
    head = lines.head(_SAMPLE_LINES)
    fitting = int((head.str.len_bytes().cum_sum() < _SAMPLE_CHARACTERS).sum())
    return head.head(max(20, fitting)).to_list()


def read_records(path: Path, lines: pl.Series) -> Records:
    lines = _without_comments(lines)
    sample = _leading(lines.filter(lines.str.contains(r"[^\s,;|]")))
    if not sample:
        raise InputError(f"{path} is empty")
    separator = file_separator = find_separator(sample)
    if separator == " ":
        lines = lines.str.strip_chars().str.replace_all(r"[ \t]{2,}|\t", " ")
    numbers = np.arange(1, len(lines) + 1)
    if lines.str.contains('"', literal=True).any():
        code = f"\\x{ord(separator):02x}"
        cell = plain_cell(code)
        if lines.str.contains(f"^{cell}(?:{code}{cell})*$").all():
            lines = lines.str.replace_all('"', "", literal=True)  # they protect nothing
        else:
            try:
                lines, numbers = _unquote(lines, separator, path)
            except InputError:  # the csv module allows no padding after a closing quote
                unpadded = lines.str.replace_all(f'" +({code}|$)', '"$1')
                lines, numbers = _unquote(unpadded, separator, path)
            separator = CELL_END
    return make_records(path, lines, numbers, separator, file_separator)


def plain_cell(barred: str) -> str:
    """The pattern of a cell without the `barred` characters, whose quotes can simply be dropped."""
    return f'(?:[^"{barred}]*| *"[^"{barred}]*" *)'


def _without_comments(lines: pl.Series) -> pl.Series:
    """Those of old UCI files: Lisp's above the table, and C4.5's after a row (`sick.|3733`)."""
    remarks = lines.head(_SAMPLE_LINES).str.contains(r"^(;;; [^;]*)?$").cum_min().arg_true()
    if len(remarks) and lines[0].startswith(";;; "):
        lines = lines.clone().scatter(remarks, "")
    ending, head = r"\.\s*\|[^,|]*$", lines.head(_SAMPLE_LINES)
    if head.filter(head != "").str.contains(f",.*{ending}").all():
        return lines.str.replace(ending, "")
    return lines


def make_records(
    path: Path, lines: pl.Series, numbers: NDArray[np.int64], separator: str, file_separator: str
) -> Records:
    trimmed = lines.str.strip_chars_end(f"{separator} \t\n\N{NO-BREAK SPACE}")
    used = trimmed != ""
    if not used.any():
        raise InputError(f"{path} is empty")

    def count_cells(rows: pl.Series) -> NDArray[np.int64]:
        return rows.str.count_matches(separator, literal=True).to_numpy().astype(np.int64) + 1

    lines, trimmed = lines.filter(used), trimmed.filter(used)
    n_cells = count_cells(lines)
    n_filled = n_cells if trimmed.equals(lines) else count_cells(trimmed)
    return Records(lines, separator, file_separator, numbers[used.to_numpy()], n_cells, n_filled)


def _unquote(lines: pl.Series, separator: str, path: Path) -> tuple[pl.Series, NDArray[np.int64]]:
    """Polars' own parser neither tells short rows from empty cells nor names a bad line."""
    reader = csv.reader(lines + "\n", delimiter=separator, skipinitialspace=True, strict=True)
    records, starts = [], [1]
    try:
        for cells in reader:
            records.append(CELL_END.join(cells))
            starts.append(reader.line_num + 1)
    except csv.Error as error:
        raise InputError(
            f"{path}, line {starts[-1]}: a quoted cell does not end properly ({error}); "
            'close the quote, and write a quote inside a cell as ""'
        ) from None
    return pl.Series(records), np.array(starts[:-1])
