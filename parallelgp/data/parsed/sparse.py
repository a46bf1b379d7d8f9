"""What the formats that list only some cells of each row have in common."""

from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.limits import MAX_ABSENT_CELLS, check_limit
from parallelgp.errors import InputError


def owners(lists: pl.Series) -> NDArray[np.intp]:
    """The row of each item, when the rows' lists are put end to end."""
    return np.repeat(np.arange(len(lists)), lists.list.len().to_numpy())


def items(lists: pl.Series) -> pl.Series:
    return lists.explode().drop_nulls()


def check_entries(
    path: Path,
    lines: NDArray[np.int64],
    rows: NDArray[np.intp],
    columns: NDArray[np.int64],
    width: int,
) -> None:
    """Before any memory is taken for the full table."""
    absent = len(lines) * width - len(rows)
    check_limit(str(path), absent, "cells that are left out as zeros", MAX_ABSENT_CELLS)
    places = np.sort(rows * width + columns, kind="stable")  # linear, if they are in order
    if len(twice := places[1:][places[1:] == places[:-1]]):
        row, column = divmod(int(twice[0]), width)
        raise InputError(f"{path}, line {lines[row]}: index {column} occurs twice")
