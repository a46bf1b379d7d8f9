"""The leave-one-out accuracy of a soft nearest neighbour, compiled.

Every other row votes for its class with the weight `(d^2 + BLUR)^-8`, so the nearest rows decide.
Unlike a count of hits, the share of the vote settles ties and does not jump when two rows swap.
"""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.lanes import Lanes, Memory, emitted
from parallelgp.kernel.tiles import REGISTER, TILES, WIDTH, empty_tiles, to_tiles
from parallelgp.selection.nearest import MATRIX, squared_distances
from parallelgp.selection.sample import Sample

BLUR = 0.01
_CLASS, _LOT, _BLUR = range(3)


class SoftNeighbour:
    def __init__(self, sample: Sample) -> None:
        self._tiles, self._weights = to_tiles(sample.x.T), sample.weights
        tags = sample.codes, sample.lots, np.full(len(sample.x), BLUR)
        self._tags = np.stack(tags, axis=1, dtype=np.float32)
        self._tag_tiles = to_tiles(self._tags.T, np.inf)  # spare lanes are infinitely far away

    def __call__(self, features: NDArray[np.bool_]) -> float:
        """Rows with the same lot, such as a patient's, do not vote for each other."""
        chosen, n_rows = np.flatnonzero(features), len(self._weights)
        votes = empty_tiles(len(self._tiles), 2, np.zeros)
        returned = np.zeros((n_rows, 2, REGISTER), np.float32)
        scratch = empty_tiles(1, len(chosen))[0], np.empty((n_rows, len(chosen)), np.float32)
        _vote(self._tiles, chosen, self._tag_tiles, self._tags, *scratch, votes, returned)
        right, cast = votes.swapaxes(0, 1).reshape(2, -1)[:, :n_rows]
        shares = right / np.maximum(cast, np.finfo(np.float32).tiny)
        return float((shares * self._weights).sum() / self._weights.sum())


def _folded(lanes: Lanes) -> Lanes:
    """The sum of a tile's registers."""
    width = WIDTH
    while (width := width // 2) >= REGISTER:
        lanes = lanes.pick(range(width)) + lanes.pick(range(width, 2 * width))
    return lanes


@emitted
def _exchange(
    code: Any,
    tile: Memory,
    tags: Memory,
    votes: Memory,
    row: Memory,
    width: Any,
    row_tags: Memory,
    returned: Memory,
) -> None:
    """A row's votes for a tile's rows, and theirs for it."""
    power = squared_distances(code, tile, row, width) + tags.column(_BLUR).load()
    for _ in range(3):
        power = power * power
    cast = tags.column(_LOT).load().where("==", row_tags.at(_LOT).splat(), 0, 1 / power)
    right = tags.column(_CLASS).load().where("==", row_tags.at(_CLASS).splat(), cast, 0)
    for at, each in enumerate((right, cast)):
        votes.column(at).store(votes.column(at).load() + each)
        place = returned.at(at, REGISTER)
        place.store(place.load(REGISTER) + _folded(each))


@compiled(types.void, TILES, types.int64[::1], TILES, MATRIX, MATRIX, MATRIX, TILES, TILES)
def _vote(
    tiles: Any,
    chosen: Any,
    tag_tiles: Any,
    tags: Any,
    tile: Any,
    rows: Any,
    votes: Any,
    returned: Any,
) -> None:
    """Distances are symmetric, so each tile meets only its own rows and those before it."""
    for number in range(len(tiles)):
        first = number * WIDTH
        end = min(first + WIDTH, len(rows))
        for column in range(len(chosen)):
            source = tiles[number, chosen[column]]
            for lane in range(WIDTH):
                tile[column, lane] = source[lane]
        for row in range(first, end):
            for column in range(len(chosen)):
                rows[row, column] = tile[column, row - first]
        own_tags, own_votes = tag_tiles[number], votes[number]
        for row in range(end):
            _exchange(tile, own_tags, own_votes, rows[row], len(chosen), tags[row], returned[row])
        for row in range(first, end):  # within a tile, each pair has met twice
            for kind in range(2):
                for lane in range(REGISTER):
                    returned[row, kind, lane] = 0
    for row in range(len(rows)):
        for kind in range(2):
            total = votes[row // WIDTH, kind, row % WIDTH]
            for lane in range(REGISTER):
                total += returned[row, kind, lane]
            votes[row // WIDTH, kind, row % WIDTH] = total
