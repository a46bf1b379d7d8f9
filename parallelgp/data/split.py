"""Which rows are held out, and which are sampled to scale the columns."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.groups import Cells, Keys, deal_groups
from parallelgp.data.hashing import row_keys
from parallelgp.errors import InputError

PILOT_ROWS = 32_768
PILOT_CELLS = 1 << 24


@dataclass(frozen=True)
class Split:
    """A row is held out if its key is below its class's limit, which any rank can tell alone."""

    seed: int
    limits: NDArray[np.uint64]

    def is_training(self, codes: NDArray[np.int32], first_row: int) -> NDArray[np.bool_]:
        return (codes >= 0) & (_keys(first_row, len(codes), self.seed) >= self.limits[codes])


def find_split(
    codes: NDArray[np.int32],
    first_row: int,
    n_classes: int,
    fraction: float,
    seed: int,
    add: Callable[[NDArray[np.int64]], NDArray[np.int64]],
) -> Split:
    """Holds out `fraction` of each class, but never its last row.

    `codes` are of one part of the table, and `add` sums counts over all parts.
    """
    if not 0 <= fraction < 1:
        raise InputError(f"the test fraction must be at least 0 and below 1, not {fraction}")
    keys, codes = _keys(first_row, len(codes), seed)[codes >= 0], codes[codes >= 0]
    sizes = add(np.bincount(codes, minlength=n_classes))
    # Rounding the running total keeps the overall fraction right when classes are tiny.
    quotas = np.diff(np.floor(np.cumsum(sizes) * fraction + 0.5), prepend=0).astype(int)
    quotas = np.minimum(quotas, sizes - 1)[:, None]
    # The limit is the key with `quota` smaller ones. Each round of counts settles a byte of it.
    limits = np.zeros(n_classes, np.uint64)
    for shift in range(56, -1, -8):
        digits = (keys >> np.uint64(shift)).astype(np.uint8)
        counts = add(np.bincount(codes * 256 + digits, minlength=n_classes * 256)).reshape(-1, 256)
        below = counts.cumsum(axis=1) <= quotas
        chosen = below.sum(axis=1).astype(np.uint8)
        quotas = quotas - counts.sum(axis=1, where=below, keepdims=True)
        limits |= chosen.astype(np.uint64) << np.uint64(shift)
        undecided = digits == chosen[codes]
        keys, codes = keys[undecided], codes[undecided]
    return Split(seed, limits)


@dataclass(frozen=True)
class GroupSplit:
    """Whole groups are held out. Both arrays are sorted."""

    training: Keys
    held_out: Keys


def find_group_split(cells: Cells, fraction: float, seed: int) -> GroupSplit:
    """Holds out about `fraction` of each class, and at least one group, but never a whole class."""
    if not fraction:
        return GroupSplit(np.unique(cells.keys), cells.keys[:0])
    groups, parts = deal_groups(cells, (1 - fraction, fraction), "hold out", seed)
    owners, held = groups.searchsorted(cells.keys), parts == 1
    sizes = np.bincount(owners, cells.sizes)
    for code in np.setdiff1d(cells.codes, cells.codes[~held[owners]]):
        if held[having := owners[cells.codes == code]].all():
            held[having[sizes[having].argmin()]] = False
    if not held.any():
        sizes[owners[np.bincount(cells.codes)[cells.codes] == 1]] = np.inf
        if np.isinf(sizes).all():
            raise InputError(
                "no group can be held out, as each has all the rows of some class; "
                "give another --group, or --test 0"
            )
        held[sizes.argmin()] = True
    return GroupSplit(groups[~held], groups[held])


def draw_lots(rows: NDArray[np.intp], groups: Keys | None, seed: int) -> NDArray[np.uint16]:
    """A random number for each of these rows, which a group's rows share."""
    keys = row_keys(rows if groups is None else groups, "inner folds", seed)
    return keys.astype(np.uint16)


def _keys(first_row: int, count: int, seed: int) -> NDArray[np.uint64]:
    return row_keys(np.arange(first_row, first_row + count), "hold out", seed)


def pilot_rows(n_rows: int, n_columns: int, seed: int) -> NDArray[np.int64]:
    """Sorted positions of a sample: one row from each of many equal stretches of the table."""
    count = min(n_rows, PILOT_ROWS, max(1, PILOT_CELLS // max(1, n_columns)))
    edges = np.arange(count + 1, dtype=np.int64) * n_rows // max(1, count)
    offsets = row_keys(np.arange(count), "pilot", seed) % np.diff(edges).astype(np.uint64)
    return edges[:-1] + offsets.astype(np.int64)
