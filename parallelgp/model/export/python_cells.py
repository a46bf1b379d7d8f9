"""How the Python export reads its input. It copies these functions, so they use NumPy alone."""

from typing import Any

import numpy as np


def count_rows(columns: Any, names: list[str]) -> int:
    lengths = {len(columns[name]) for name in names}
    if len(lengths) > 1:
        raise ValueError("the columns differ in length")
    if lengths:
        return lengths.pop()
    return len(next(iter(columns.values()), ()) if isinstance(columns, dict) else columns)


def read_numbers(columns: Any, name: str) -> np.ndarray:
    """A new float64 array, with NaN for each missing or infinite cell."""
    cells = np.asarray(columns[name])
    if cells.dtype.kind not in "biuf":
        cells = np.array([np.nan if cell == "" else float(cell) for cell in read_cells(cells)])
    return np.where(np.isfinite(cells), cells.astype(np.float64), np.nan)


def read_text(columns: Any, name: str) -> np.ndarray:
    """The cells as strings, with "" for a missing one. 1, 1.0 and "1" are the same."""
    cells = read_cells(columns[name])
    texts = [str(int(c) if isinstance(c, float) and c.is_integer() else c) for c in cells]
    return np.array(texts, dtype=object)


def read_cells(column: Any) -> list[Any]:
    cells = [cell.item() if isinstance(cell, np.generic) else cell for cell in column]
    absent = ("None", "nan", "inf", "-inf", "<NA>", "NaT")
    return ["" if not isinstance(cell, str) and str(cell) in absent else cell for cell in cells]
