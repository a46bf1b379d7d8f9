"""What a string of thresholds is worth.

A class's leaders depend on its own threshold alone, and that has 64 levels. So each level's
distances to the validation rows are found once, and scoring a string only compares them.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.errors import InputError
from parallelgp.kernel.compiler import compiled
from parallelgp.selection.genetic import Bits, Breeding
from parallelgp.selection.leaders import (
    BITS,
    LEVELS,
    densest_first,
    leader_masks,
    leads_at,
    median_distance,
    nearest_leaders,
)
from parallelgp.selection.nearest import MATRIX
from parallelgp.selection.sample import Sample

FOLDS = 5
MOST_QUERIES, MOST_DISTANCES = 10_000, 1 << 24
CROSSOVER, FLIP_RATE, MOST_FLIPS = 0.95, 0.05, 3
BLUR, FAR, FAINTEST = 1e-6, 1e30, 1e-4  # they keep the vote's numbers finite and normal

Levels = NDArray[np.int64]  # one for each class


class Thresholds:
    def __init__(
        self,
        rows: Sample,
        n_classes: int,
        limits: Mapping[int, tuple[float, float]],
        grouped: bool,
        seed: int,
        reach: float = 1.0,
    ) -> None:
        """`rows` are scaled to [0, 1]. `limits` are by class code.

        A class without limits has 0 and `reach` times its median distance.
        """
        order = np.random.default_rng(seed).permutation(len(rows.x))
        order = order[rows.codes[order].argsort(kind="stable")]
        folds = _group_folds(rows.lots) if grouped else order.argsort() % FOLDS
        asked, self._queries = _queries(rows, order, n_classes)
        self._codes, self._masks = rows.codes, np.zeros(len(rows.x), np.uint64)
        self._squares = np.full((n_classes, LEVELS, len(self._queries.x)), np.inf, np.float32)
        self.limits, self.counts = np.zeros((n_classes, 2)), np.zeros((n_classes, LEVELS), int)
        for code in np.unique(rows.codes).tolist():
            members = np.flatnonzero(rows.codes == code)
            median = median_distance(rows.x[members])
            members = members[densest_first(rows.x[members])]
            x = rows.x[members]
            low, high = self.limits[code] = limits.get(code) or (0.0, reach * median)
            masks = leader_masks(x, low, high, folds[members] != np.arange(FOLDS + 1)[:, None])
            self._squares[code] = nearest_leaders(x, masks, self._queries.x, folds[asked])
            self._masks[members] = masks[FOLDS]  # which is no row's fold
            self.counts[code] = [leads_at(masks[FOLDS], level).sum() for level in range(LEVELS)]

    @property
    def breeding(self) -> Breeding:
        """The first strings run from random ones down to zeros, which give all classes one level.

        With many classes, a search from random strings alone ends below that plain choice.
        """
        n_bits = BITS * len(self.counts)
        flips = min(FLIP_RATE, MOST_FLIPS / n_bits)
        return Breeding(n_bits, CROSSOVER, flips, sparsest=0.1 / n_bits)

    @property
    def cost(self) -> int:
        return self._squares[:, 0].size

    def levels(self, bits: Bits, most_share: float) -> Levels:
        """Six bits a class. All levels rise together until few enough rows lead, if they can."""
        written = bits.reshape(-1, BITS) @ (1 << np.arange(BITS)[::-1])
        raised = np.minimum(written + np.arange(LEVELS)[:, None], LEVELS - 1)
        fits = self.share(raised) <= most_share
        levels: Levels = raised[fits.argmax() if fits.any() else -1]
        return levels

    def share(self, levels: Levels) -> NDArray[np.float64]:
        """Of the rows, those that lead."""
        kept = self.counts[np.arange(len(self.counts)), levels].sum(axis=-1)
        return np.divide(kept, len(self._codes))

    def accuracy(self, levels: Levels) -> float:
        """Of each validation row's nearest leader among the other folds' own leaders."""
        return self._validate(levels)[0]

    def merit(self, levels: Levels) -> float:
        """The mean of the accuracy and of the right class's share in a soft vote.

        Few rows are wrong, so on hits alone a search would fit those few.
        """
        return sum(self._validate(levels)) / 2

    def distances(self, levels: Levels) -> NDArray[np.float64]:
        low, high = self.limits.T
        distances: NDArray[np.float64] = low + (high - low) * levels / (LEVELS - 1)
        return distances

    def leaders(self, levels: Levels) -> NDArray[np.int64]:
        return np.flatnonzero(leads_at(self._masks, levels[self._codes]))

    def _validate(self, levels: Levels) -> list[float]:
        queries = self._queries
        marks, scratch = np.empty((2, 2, len(queries.x)), np.float32)
        _mark(self._squares, levels, queries.codes, marks, scratch)
        return [float((each * queries.weights).sum() / queries.weights.sum()) for each in marks]


@compiled(types.void, types.float32[:, :, ::1], types.int64[::1], types.int64[::1], MATRIX, MATRIX)
def _mark(squares: Any, levels: Any, codes: Any, marks: Any, scratch: Any) -> None:
    """For each query: 1 if the nearest leader is of its class, and that class's share of a vote."""
    hits, shares, least, total = marks[0], marks[1], scratch[0], scratch[1]
    blur, far, faintest = np.float32(BLUR), np.float32(FAR), np.float32(FAINTEST)
    least[:], total[:], marks[:] = np.inf, 0, 0
    for code in range(len(levels)):
        own = squares[code, levels[code]]
        for at in range(len(codes)):
            is_nearer, hit = (own[at] < least[at]) | (code == 0), hits[at]
            hits[at] = np.float32(codes[at] == code) if is_nearer else hit
            least[at] = min(least[at], own[at])
    for code in range(len(levels)):
        own = squares[code, levels[code]]
        for at in range(len(codes)):
            vote = max(min(max(least[at], blur), far) / min(max(own[at], blur), far), faintest)
            for _ in range(3):  # a class's nearest leader votes with its distance to the power -16
                vote *= vote
            total[at] += vote
            shares[at] += vote * np.float32(codes[at] == code)
    for at in range(len(codes)):
        shares[at] /= total[at]


def _group_folds(lots: NDArray[np.uint64]) -> NDArray[np.int64]:
    groups, numbers = np.unique(lots, return_inverse=True)
    if len(groups) < 2:
        raise InputError("the training rows are all of one group, so none can validate the others")
    return numbers % FOLDS


def _queries(
    rows: Sample, order: NDArray[np.int64], n_classes: int
) -> tuple[NDArray[np.int64], Sample]:
    """The validation rows' positions, and those rows. `order` goes class by class.

    If there are too many, large classes give way first, and their rows then weigh more.
    """
    limit = min(MOST_QUERIES, max(n_classes, MOST_DISTANCES // (n_classes * LEVELS)))
    codes = rows.codes[order]
    turns = np.arange(len(codes)) - codes.searchsorted(codes)
    asked = order[turns.argsort(kind="stable")[:limit]]
    queries = rows.take(asked)
    whole, drawn = (np.bincount(each.codes, each.weights) for each in (rows, queries))
    weights = queries.weights * whole[queries.codes] / drawn[queries.codes]
    return asked, queries._replace(weights=weights)
