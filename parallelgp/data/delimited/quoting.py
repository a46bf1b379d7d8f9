"""Taking the quotes out of a file's lines."""

import csv
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited.lines import CELL_END
from parallelgp.errors import InputError


def unquote(
    path: Path, lines: pl.Series, separator: str
) -> tuple[pl.Series, NDArray[np.int64], str]:
    """The records, the line on which each starts, and what now separates their cells."""
    numbers, code = np.arange(1, len(lines) + 1), f"\\x{ord(separator):02x}"
    cell = plain_cell(code)
    if not lines.str.contains('"', literal=True).any():
        return lines, numbers, separator
    if lines.str.contains(f"^{cell}(?:{code}{cell})*$").all():
        return lines.str.replace_all('"', "", literal=True), numbers, separator
    try:
        return *_by_csv_module(path, lines, separator), CELL_END
    except InputError:  # the csv module allows no padding after a closing quote
        unpadded = lines.str.replace_all(f'" +({code}|$)', '"$1')
        return *_by_csv_module(path, unpadded, separator), CELL_END


def plain_cell(barred: str) -> str:
    """The pattern of a cell without the `barred` characters, whose quotes can simply be dropped."""
    return f'(?:[^"{barred}]*| *"[^"{barred}]*" *)'


def _by_csv_module(
    path: Path, lines: pl.Series, separator: str
) -> tuple[pl.Series, NDArray[np.int64]]:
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
