"""The numbers that an expression's inputs take on the rows of a table."""

from collections.abc import Callable
from math import isfinite
from typing import Any

import numpy as np

from parallelgp.data.table import Column, Text
from parallelgp.expression.nodes import Equals, Input, Number

NO_CODE = -2  # of a category that no row holds; -1 is a missing cell


def wanted_code(source: Input, column: Text) -> int:
    """That of the rows on which a test of a text column is 1."""
    if not isinstance(source, Equals):
        return -1
    known = source.category in column.categories
    return column.categories.index(source.category) if known else NO_CODE


def input_reader(source: Input, column: Column) -> Callable[[slice | int], Any]:
    """A function from a range of rows to a float64 array, or from one row to a float64."""
    if isinstance(column, Text):
        code = wanted_code(source, column)
        return lambda rows: np.float64(column.codes[rows] == code)
    if not isinstance(source, Number):
        return lambda rows: np.float64(~np.isfinite(column[rows]))

    def filled(rows: slice | int) -> Any:
        if isinstance(rows, int):
            return np.float64(cell if isfinite(cell := column[rows]) else source.fill)
        cells = np.ascontiguousarray(column[rows], dtype=np.float64)
        present = np.isfinite(cells)
        return cells if present.all() else np.where(present, cells, source.fill)

    return filled
