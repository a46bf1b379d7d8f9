"""A file's lines as records with no quoting left in them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited.quoting import unquote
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
        return [[*map(str.strip, row.split(self.separator))] for row in _leading(self.text)]


def _leading(lines: pl.Series) -> list[str]:
    head = lines.head(_SAMPLE_LINES)
    fitting = int((head.str.len_bytes().to_numpy().cumsum() < _SAMPLE_CHARACTERS).sum())
    return head.head(max(20, fitting)).to_list()


def read_records(path: Path, lines: pl.Series) -> Records:
    lines = _without_comments(lines)
    sample = _leading(lines.filter(lines.str.contains(r"[^\s,;|]")))
    if not sample:
        raise InputError(f"{path} is empty")
    separator = file_separator = find_separator(sample)
    if separator == " ":
        lines = lines.str.strip_chars().str.replace_all(r"[ \t]{2,}|\t", " ")
    lines, numbers, separator = unquote(path, lines, separator)
    return make_records(path, lines, numbers, separator, file_separator)


def _without_comments(lines: pl.Series) -> pl.Series:
    """Those of old UCI files: Lisp's above the table, and C4.5's after a row (`sick.|3733`)."""
    if len(lines) and lines[0].startswith(";;; "):
        remarks = lines.head(_SAMPLE_LINES).str.contains(r"^(;;; [^;]*)?$").cum_min().arg_true()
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
