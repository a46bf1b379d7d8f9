"""The sequence in which rows are presented, as weights: how often each occurs in a prefix of it."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from parallelgp.parallel.group import Group

Integers = NDArray[np.int64]


def shuffled(positions: Integers, count: int, key: int) -> Integers:
    """Where these positions go in a permutation of `count`, which no shard has to hold whole.

    Steps of the golden ratio spread every prefix evenly over a file, even a sorted one.
    """
    step = round(count * (5**0.5 - 1) / 2)
    while math.gcd(step, count) != 1:
        step += 1
    return (positions * step + key % count) % count


class Feed:
    """The rows of one box, of which each rank of `shards` has a consecutive part. Collective."""

    def __init__(
        self,
        codes: NDArray[np.int32],
        held: NDArray[np.bool_],
        order: Sequence[int],
        is_plain: bool,
        shards: Group,
        key: int,
    ) -> None:
        self._n_rows, self._is_plain = len(codes), is_plain
        self._rows = {label: np.flatnonzero(held & (codes == label)) for label in order}
        counts = np.zeros((shards.size, len(order)), np.int64)
        counts[shards.rank] = [len(rows) for rows in self._rows.values()]
        counts = shards.add(counts)
        sizes, firsts = counts.sum(axis=0), counts[: shards.rank].sum(axis=0)
        self._sizes: dict[int, int] = dict(zip(order, sizes.tolist(), strict=True))
        if is_plain:  # the classes are shuffled as one
            firsts, sizes = firsts + sizes.cumsum() - sizes, np.full_like(sizes, sizes.sum())
        self.places = {
            label: shuffled(first + np.arange(len(self._rows[label])), max(1, size), key)
            for label, first, size in zip(order, firsts.tolist(), sizes.tolist(), strict=True)
        }
        """For each class, the places of this shard's rows once they are shuffled."""

    def length(self, label: int) -> int:
        repeats = 0 if self._is_plain else len(self._sizes) - 2
        return sum(self._sizes.values()) + repeats * self._sizes[label]

    def entries(self, label: int, share: Fraction) -> int:
        return math.ceil(share * self.length(label))

    def occurrences(self, label: int, share: Fraction) -> NDArray[np.float32]:
        """Of each row in this share of the sequence for `label`; negated for the other classes."""
        counts, left = np.zeros(self._n_rows, np.float32), self.entries(label, share)
        if self._is_plain:
            for code, rows in self._rows.items():
                counts[rows[self.places[code] < left]] = 1 if code == label else -1
            return counts
        n_own, whole, extra = self._sizes[label], 0, 0
        for code, size in self._sizes.items():
            if code == label or left <= 0:
                continue
            if left >= n_own + size:
                whole += 1
            else:
                extra = _own_among_first(left, n_own, size)
            counts[self._rows[code][self.places[code] < left - extra]] = -1
            left -= n_own + size
        counts[self._rows[label]] = whole + (self.places[label] < extra)
        return counts


def _own_among_first(entries: int, n_own: int, n_other: int) -> int:
    """In a segment merged by the key (i + 0.5) / n, with the own row first on a tie."""

    def position(i: int) -> int:
        return i + ((2 * i + 1) * n_other + n_own - 1) // (2 * n_own)

    return bisect_left(range(n_own), entries, key=position)
