"""Which rows are held out, and which are sampled to scale the columns."""

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.hashing import row_keys
from parallelgp.errors import InputError

PILOT_ROWS = 32_768
PILOT_CELLS = 1 << 24


def hold_out(codes: NDArray[np.int32], fraction: float, seed: int) -> NDArray[np.bool_]:
    """Marks `fraction` of each class, but never a class's last row or an unlabelled one."""
    if not 0 <= fraction < 1:
        raise InputError(f"the test fraction must be at least 0 and below 1, not {fraction}")
    held = np.zeros(len(codes), dtype=bool)
    groups = (codes + 1).astype(np.min_scalar_type(codes.max(initial=0) + 1))
    sizes = np.bincount(groups, minlength=1)
    # On small integers a stable sort is a radix sort, so this takes linear time.
    classes = np.split(np.argsort(groups, kind="stable"), np.cumsum(sizes)[:-1])[1:]
    # Rounding the running total keeps the overall fraction right when classes are tiny.
    quotas = np.diff(np.floor(np.cumsum(sizes[1:]) * fraction + 0.5), prepend=0).astype(int)
    for rows, quota in zip(classes, np.minimum(quotas, sizes[1:] - 1), strict=True):
        if quota > 0:
            held[rows[np.argpartition(row_keys(rows, "hold out", seed), quota)[:quota]]] = True
    return held


def pilot_rows(n_rows: int, n_columns: int, seed: int) -> NDArray[np.int64]:
    """Sorted positions of a sample: one row from each of many equal stretches of the table."""
    count = min(n_rows, PILOT_ROWS, max(1, PILOT_CELLS // max(1, n_columns)))
    edges = np.arange(count + 1, dtype=np.int64) * n_rows // max(1, count)
    offsets = row_keys(np.arange(count), "pilot", seed) % np.diff(edges).astype(np.uint64)
    return edges[:-1] + offsets.astype(np.int64)
