"""Other ways to pick a given number of one class's rows. Each returns distinct positions."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.selection.leaders import spread, squares_between
from parallelgp.selection.nearest import Floats, nearest_rows

ROUNDS = 10
MEDOID_CANDIDATES = 100  # of a larger cluster, those nearest its mean

Positions = NDArray[np.int64]
Picker = Callable[[Floats, int, np.random.Generator], Positions]


def random_rows(rows: Floats, count: int, random: np.random.Generator) -> Positions:
    return random.choice(len(rows), count, replace=False)


def farthest_first(rows: Floats, count: int, random: np.random.Generator) -> Positions:
    """The row nearest the mean, then always the one farthest from all that were picked."""
    return spread(rows, [_from_mean(rows).argmin()], count)


def k_means(rows: Floats, count: int, random: np.random.Generator) -> Positions:
    """Lloyd's rounds, then each cluster's row nearest its centre."""
    centres, clusters = rows[_seeds(rows, count, random)], np.empty(0, np.int64)
    for _ in range(ROUNDS):
        earlier, clusters = clusters, nearest_rows(centres, rows)
        if np.array_equal(earlier, clusters):
            break
        sums, sizes = np.zeros(centres.shape), np.bincount(clusters, minlength=count)
        np.add.at(sums, clusters, rows.astype(np.float64))
        centres[sizes > 0] = sums[sizes > 0] / sizes[sizes > 0, None]
    by_nearness = np.argsort(np.square(rows - centres[clusters]).sum(axis=1), kind="stable")
    picked = by_nearness[np.unique(clusters[by_nearness], return_index=True)[1]].tolist()
    return _topped_up(rows, picked, count)


def medoids(rows: Floats, count: int, random: np.random.Generator) -> Positions:
    """In turns, rows join the nearest medoid and each cluster elects its most central row."""
    picked, elected = _seeds(rows, count, random), dict[bytes, int]()
    for _ in range(ROUNDS):
        earlier, winners = picked, []
        for members in _members(nearest_rows(rows[picked], rows)):
            if (key := members.tobytes()) not in elected:
                elected[key] = members[_most_central(rows[members])]
            winners.append(elected[key])
        if np.array_equal(earlier, picked := _topped_up(rows, winners, count)):
            break
    return picked


def _topped_up(rows: Floats, picked: list[Any], count: int) -> Positions:
    """A cluster that ended up empty leaves its place to the farthest row."""
    return np.array(picked) if len(picked) == count else spread(rows, picked, count)


def _seeds(rows: Floats, count: int, random: np.random.Generator) -> Positions:
    """As in k-means++: a row's chance is its squared distance from those already drawn."""
    return spread(rows, [random.integers(len(rows))], count, random.random(count - 1))


def _members(clusters: Positions) -> Iterator[Positions]:
    order = np.argsort(clusters, kind="stable")
    yield from np.split(order, np.flatnonzero(np.diff(clusters[order])) + 1)


def _most_central(rows: Floats) -> int:
    if len(rows) < 3:
        return 0
    candidates = np.argsort(_from_mean(rows), kind="stable")[:MEDOID_CANDIDATES]
    distances = np.sqrt(squares_between(rows[candidates], rows), dtype=np.float64)
    return int(candidates[distances.sum(axis=1).argmin()])


def _from_mean(rows: Floats) -> NDArray[np.float64]:
    squares: NDArray[np.float64] = np.square(rows - rows.mean(axis=0, dtype=np.float64)).sum(axis=1)
    return squares
