"""How the Python export reads its input. It copies these functions, so they use NumPy alone."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from parallelgp.data.spelling import MISSING_NUMBER, TRUTH_VALUES  # written into the export


def count_rows(columns: Any, names: list[str]) -> int:
    lengths = {len(columns[name]) for name in names}
    if len(lengths) > 1:
        raise ValueError("the columns differ in length")
    if lengths:
        return lengths.pop()
    return len(next(iter(columns.values()), ()) if isinstance(columns, Mapping) else columns)


def as_cells(column: Any) -> np.ndarray:
    if np.ma.isMaskedArray(column):
        return np.where(column.mask, np.array(None), column.data)
    return np.asarray(column, dtype=object if isinstance(column, (list, tuple)) else None)


def read_numbers(column: Any) -> np.ndarray:
    """A new float64 array, with NaN for each missing or infinite cell."""

    def number(cell: Any) -> float:
        try:
            return float(cell)
        except (TypeError, ValueError):
            word = str(cell).strip().lower()
            return np.nan if word in MISSING_NUMBER else float(TRUTH_VALUES.get(word, word))

    cells = as_cells(column)
    numbers = np.array(cells if cells.dtype.kind in "biuf" else [*map(number, cells)], np.float64)
    return np.where(np.isfinite(numbers), numbers, np.nan)


def read_text(column: Any) -> np.ndarray:
    """The cells as strings, with "" for a missing one. 1, 1.0 and "1" are the same."""

    def text(cell: Any) -> str:
        if isinstance(cell, (str, bytes)):
            return cell if isinstance(cell, str) else cell.decode(errors="backslashreplace")
        if str(cell) in ("None", "nan", "inf", "-inf", "<NA>", "NaT"):
            return ""
        if isinstance(cell, np.datetime64) or hasattr(cell, "timestamp"):  # as a file spells it
            whole, _, fraction = str(cell).replace("T", " ").partition(".")
            return f"{whole}.{fraction}" if fraction.strip("0") else whole.removesuffix(" 00:00:00")
        return str(int(cell) if isinstance(cell, (float, np.floating)) and cell % 1 == 0 else cell)

    return np.array([*map(text, as_cells(column))], dtype=object)


def equals(texts: np.ndarray, category: str) -> np.ndarray:
    return 1.0 * (texts == np.array(category, dtype=object))
