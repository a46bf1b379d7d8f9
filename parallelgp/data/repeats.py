"""Reading a long text column by its few distinct cells, without a Python step for each row."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.table import Text
from parallelgp.data.values import as_array, to_text

FEWEST_ROWS = 64  # a shorter column is quicker read cell by cell
SAMPLE_ROWS, BLOCK_ROWS = 1024, 1 << 15
BUCKET_BITS = 14
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


def repeated_text(column: Any, rows: slice, name: str) -> Text | None:
    """What `to_text` gives, for a pandas column or an array of objects. For others, None."""
    if hasattr(column, "factorize"):
        kind = type(column.dtype).__name__
        if kind == "CategoricalDtype" or getattr(column.dtype, "storage", None) == "pyarrow":
            try:
                positions, distinct = getattr(column, "array", column)[rows].factorize()
            except NotImplementedError:  # Arrow's lists, which `to_text` explains
                return None
            return _spread(distinct, positions, name)
        column = np.asarray(column) if kind in ("StringDtype", "ObjectDType") else None
    if type(column) is not np.ndarray or column.dtype != object or column.ndim != 1:
        return None
    cells, positions = column[rows], slice(None)
    # Rows often share one object, and its address is far cheaper to look up than its value.
    sample = _addresses(cells[:SAMPLE_ROWS])
    if 2 * len(set(sample.tolist())) < len(sample):
        some, positions = _grouped(_addresses(cells))
        cells = cells[some]
    seen: dict[Any, int] = defaultdict(count().__next__)
    try:
        codes = np.fromiter(map(seen.__getitem__, cells.flat), np.intp, len(cells))
    except TypeError:  # a cell such as a list, which `to_text` explains
        return None
    return _spread(np.fromiter(seen, object), codes[positions], name)


def rows_holding(column: Any, word: str | None) -> NDArray[np.float32] | None:
    """For Polars text: 1 where it is `word`, or for None is missing, else 0. For others, None."""
    kind = type(getattr(column, "dtype", None)).__name__
    if not hasattr(column, "to_physical") or kind not in ("String", "Categorical", "Enum"):
        return None
    if word == "" or (kind == "Enum" and (word or "") not in column.dtype.categories):
        found = column.is_null() & (word is None)  # an empty cell is missing, and no category
    else:
        found = (column == (word or "")).fill_null(word is None)
    return found.to_numpy().astype(np.float32)


def _addresses(cells: NDArray[Any]) -> NDArray[np.uintp]:
    return np.frombuffer(cells.tobytes(), np.uintp)


def _grouped(keys: NDArray[Any]) -> tuple[NDArray[np.intp], NDArray[np.int32]]:
    """Some rows, in order, and for each row the position among them of one with the same key.

    They include the first row with each key. A row whose bucket another key holds stands alone.
    """
    held = np.zeros(1 << BUCKET_BITS, np.uint64)
    held_position = np.full(1 << BUCKET_BITS, -1, np.int32)
    chosen, n_chosen, positions = [], 0, np.empty(len(keys), np.int32)
    start, step = 0, FEWEST_ROWS
    while start < len(keys):  # short blocks first, as every row of a new key is chosen
        block = keys[start : start + step].astype(np.uint64, copy=False)
        buckets = (block * _SCRAMBLER >> np.uint64(64 - BUCKET_BITS)).view(np.intp)
        found = held_position.take(buckets, out=positions[start : start + step], mode="wrap")
        new = np.flatnonzero((held.take(buckets, mode="wrap") != block) | (found < 0))
        found[new] = np.arange(n_chosen, n_chosen + len(new))
        held[buckets[new]] = block[new]
        new_holders = new[held[buckets[new]] == block[new]]
        held_position[buckets[new_holders]] = found[new_holders]
        chosen.append(start + new)
        n_chosen, start, step = n_chosen + len(new), start + step, min(8 * step, BLOCK_ROWS)
    return np.concatenate(chosen), positions


def _spread(distinct: Any, positions: NDArray[Any], name: str) -> Text:
    """Position -1 is a missing cell."""
    text = to_text(as_array(distinct), name)
    return Text(np.append(text.codes, np.int32(-1)).take(positions), text.categories)
