"""Reading the cells of a grid as numbers, with decimal points or decimal commas."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited.grid import Grid
from parallelgp.data.spelling import MISSING_NUMBER

COMMA_NUMERAL = r"^\s*[+-]?[\d.]*,\d[\d.,]*([eE][+-]?\d+)?\s*$"


@dataclass(frozen=True)
class Numerals:
    values: NDArray[np.float64]  # columns x rows; NaN where a cell is missing or a word
    words: NDArray[np.bool_]  # cells that are neither numbers nor missing
    ambiguous: dict[int, int]  # by column, a row whose value depends on the decimal mark
    notes: tuple[str, ...] = ()


def read_numerals(grid: Grid, commas_allowed: bool) -> Numerals:
    values, unclear = grid.plain_numbers()
    numerals = Numerals(values, np.zeros(values.shape, dtype=bool), {})
    if columns := np.flatnonzero(unclear.any(axis=1)).tolist():
        cells = grid.cells(columns, only=unclear[columns])
        if commas_allowed and cells.str.contains(COMMA_NUMERAL).any():
            numerals = _read_with_commas(grid)
        else:
            values[unclear], numerals.words[unclear] = _cast(cells, (len(cells),))
    numerals.values[np.isinf(numerals.values)] = np.nan
    return numerals


def _cast(
    cells: pl.Series, shape: tuple[int, ...]
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The cells' values, and which of them are words."""
    numbers = cells.cast(pl.Float64, strict=False)
    failed = numbers.is_null()
    others = cells.filter(failed)
    distinct = others.unique()
    markers = distinct.filter(distinct.str.to_lowercase().is_in(MISSING_NUMBER))
    missing = others.is_in(markers.to_list())
    words = np.zeros(len(cells), dtype=bool)
    words[failed.to_numpy()] = ~missing.to_numpy()
    return numbers.to_numpy(writable=True).reshape(shape), words.reshape(shape)


def _ungroup(cells: pl.Series, thousands: str, decimal: str) -> pl.Series:
    """Drops thousands marks, but only from numbers that have them in the right places."""
    grouped = cells.str.contains(rf"^[+-]?[1-9]\d{{0,2}}(\{thousands}\d{{3}})+(\{decimal}\d*)?$")
    if not grouped.any():
        return cells
    return cells.str.replace_all(thousands, "", literal=True).zip_with(grouped, cells)


def _read_with_commas(grid: Grid) -> Numerals:
    """Each column takes the decimal mark that fits it. If both do, the other columns decide."""
    shape = (grid.width, len(grid.lines))
    cells = grid.cells(range(grid.width))
    by_point, point_words = _cast(_ungroup(cells, ",", "."), shape)
    swapped = _ungroup(cells, ".", ",").str.replace_many([",", "."], [".", ","])
    by_comma, comma_words = _cast(swapped, shape)
    comma_words &= point_words | ~np.isnan(by_point)  # a marker such as "." is still missing

    advantage = point_words.sum(axis=1) - comma_words.sum(axis=1)
    points_seen = np.any((advantage < 0) & ~point_words.any(axis=1))
    commas_seen = np.any((advantage > 0) & ~comma_words.any(axis=1))
    takes_comma = advantage > 0
    ambiguous = {}
    for column in np.flatnonzero(advantage == 0).tolist():
        as_point, as_comma = np.abs(by_point[column]), np.abs(by_comma[column])
        comma_rows = np.flatnonzero(as_point > as_comma)
        point_rows = np.flatnonzero(as_point < as_comma)
        if len(comma_rows) and commas_seen == points_seen:  # 1,234
            ambiguous[column] = int(comma_rows[0])
        elif len(point_rows) and commas_seen and not points_seen:  # 1.234 among decimal commas
            ambiguous[column] = int(point_rows[0])
        elif len(comma_rows):
            takes_comma[column] = commas_seen
    by_point[takes_comma] = by_comma[takes_comma]
    point_words[takes_comma] = comma_words[takes_comma]
    notes = ("commas in numbers are decimal marks",) if commas_seen else ()
    return Numerals(by_point, point_words, ambiguous, notes)
