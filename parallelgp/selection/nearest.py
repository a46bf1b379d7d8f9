"""The nearest row by Euclidean distance, compiled: one query against a tile of rows at a time."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.distances import squared_distances
from parallelgp.kernel.lanes import Lanes, Memory, emitted
from parallelgp.kernel.tiles import TILES, WIDTH, to_tiles

Floats = NDArray[np.float32]
MATRIX = types.float32[:, ::1]
QUERIES_AT_ONCE = 16  # their running results stay in the first cache, beside one tile


def nearest_rows(rows: Floats, queries: Floats) -> NDArray[np.int64]:
    """For each query, the position of the nearest of `rows`, or of the first that is as near.

    Both are [row][column], and `rows` has at least one.
    """
    if not len(rows) or rows.shape[1] != queries.shape[1]:
        raise ValueError("there must be rows, and with the queries' columns")
    found, queries = np.empty(len(queries), np.int64), np.ascontiguousarray(queries, np.float32)
    _find(to_tiles(rows.T), queries, *np.empty((2, QUERIES_AT_ONCE, WIDTH), np.float32), found)
    return found


@emitted
def _compare(
    code: Any, tile: Memory, number: Any, query: Memory, width: Any, least: Memory, where: Memory
) -> None:
    """Each lane keeps its least squared distance so far, and the tile that it was in."""
    new, old = squared_distances(code, tile, query, width), least.load()
    here = Lanes.full(code, code.sitofp(number, new.value.type.element))
    where.store(new.where("<", old, here, where.load()))
    least.store(new.where("<", old, new, old))


@compiled(types.void, TILES, MATRIX, MATRIX, MATRIX, types.int64[::1])
def _find(tiles: Any, queries: Any, least: Any, where: Any, found: Any) -> None:
    for first in range(0, len(queries), QUERIES_AT_ONCE):
        count = min(QUERIES_AT_ONCE, len(queries) - first)
        least[:], where[:] = np.inf, 0
        for tile in range(len(tiles)):
            for at in range(count):
                query = queries[first + at]
                _compare(tiles[tile], tile, query, len(query), least[at], where[at])
        for at in range(count):
            best = 0
            for lane in range(1, WIDTH):
                if (least[at, lane], where[at, lane]) < (least[at, best], where[at, best]):
                    best = lane
            found[first + at] = int(where[at, best]) * WIDTH + best
