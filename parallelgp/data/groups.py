"""Rows that must stay together, such as a patient's, and dealing them out by class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.hashing import hash_text, row_keys
from parallelgp.data.spelling import DOUBTFUL_CODES, loose_form, missing_words
from parallelgp.data.table import Source, Text

Keys = NDArray[np.uint64]
PLACED_GROUPS = 10_000  # the weightiest are placed one by one, and chance evens out the rest
JUDGED_ROWS = 65_536


def group_keys(column: Text) -> Keys:
    """A hash for each row, the same however a file spells its group: 7, 7.0 or 007."""
    forms = map(loose_form, column.categories)
    words = (form if isinstance(form, str) else repr(form + 0.0) for form in forms)
    return np.array([*map(hash_text, words), 0], np.uint64)[column.codes]


def doubtful_names(source: Source, column: str) -> frozenset[str]:
    """Words such as NA that name a group. The first rows decide, so that shards need not confer."""
    head = source.read([column], slice(0, JUDGED_ROWS), text={column: DOUBTFUL_CODES})
    missing = missing_words({*head.texts[column].counts(), *DOUBTFUL_CODES})
    return frozenset(DOUBTFUL_CODES.keys() - missing)


class Cells(NamedTuple):
    """The number of rows for each group and class that occur together, sorted by both."""

    keys: Keys
    codes: NDArray[np.int32]
    sizes: NDArray[np.int64]


def count_cells(keys: Keys, codes: NDArray[np.int32]) -> Cells:
    labelled = codes >= 0
    return merge_cells([Cells(keys[labelled], codes[labelled], np.ones(labelled.sum(), np.int64))])


def merge_cells(parts: Sequence[Cells]) -> Cells:
    keys, codes, sizes = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((codes, keys))
    keys, codes = keys[order], codes[order]
    is_first = np.ones(len(keys), bool)
    is_first[1:] = (keys[1:] != keys[:-1]) | (codes[1:] != codes[:-1])
    starts = np.flatnonzero(is_first)
    return Cells(keys[starts], codes[starts], np.add.reduceat(sizes[order], starts))


def deal_groups(
    cells: Cells, shares: Sequence[float], purpose: str, seed: int
) -> tuple[Keys, NDArray[np.intp]]:
    """The sorted groups and the part of each, so that parts get about their share of each class.

    Each group goes where it adds least to the chi-squared distance from those shares. Weighty
    groups go first, for light ones to fill the gaps; within a factor of two, the order is random.
    """
    groups, starts, owners = np.unique(cells.keys, return_index=True, return_inverse=True)
    edges, by_class = [*starts.tolist(), len(owners)], np.bincount(cells.codes, cells.sizes)
    weights, n_rows = cells.sizes / by_class[cells.codes], by_class.sum()
    draws = row_keys(groups, purpose, seed)
    placed = np.lexsort((draws, -np.frexp(np.bincount(owners, weights))[1]))[:PLACED_GROUPS]
    luck = row_keys(draws, purpose, seed) / 2.0**64
    parts = np.cumsum(shares)[:-1].searchsorted(luck)
    parts[placed] = len(shares)  # a spare part, for those that are yet to be placed
    filled = np.zeros((len(shares) + 1, len(by_class)))
    np.add.at(filled, (parts[owners], cells.codes), cells.sizes)
    filled, totals = filled[:-1], filled[:-1].sum(axis=1)
    for group in placed.tolist():
        own = slice(edges[group], edges[group + 1])
        codes, sizes = cells.codes[own], cells.sizes[own]
        size = sizes.sum()
        costs = ((2 * filled[:, codes] + sizes) * weights[own]).sum(axis=1)
        parts[group] = part = ((costs + (2 * totals + size) * size / n_rows) / shares).argmin()
        filled[part, codes] += sizes
        totals[part] += size
    return groups, parts


def is_among(keys: Keys, sorted_keys: Keys) -> NDArray[np.bool_]:
    """Unlike np.isin, it does not sort all the groups again for each block of rows."""
    return sorted_keys.searchsorted(keys, "right") > sorted_keys.searchsorted(keys, "left")
