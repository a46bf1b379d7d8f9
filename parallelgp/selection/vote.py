"""The leave-one-out accuracy of a soft nearest neighbour, compiled.

Every other row votes for its class with the weight `(d^2 + BLUR)^-8`, so the nearest rows decide.
Unlike a count of hits, the share of the vote settles ties and does not jump when two rows swap.

For speed, `-(d^2 + BLUR) / 2` is found as the rows' dot product plus an offset for each. Centred
columns keep its rounding far below BLUR, and the sign and the half drop out of a share.
"""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.lanes import Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.tiles import REGISTER, TILES, WIDTH, empty_tiles, to_tiles
from parallelgp.selection.nearest import MATRIX
from parallelgp.selection.sample import Sample

BLUR = 0.01
_FAR = -1e10  # the offset of spare lanes: their votes round to 0
# The distances from _ROWS rows to _SPAN lanes fill half the registers, and share their loads.
_ROWS, _SPAN = 4, REGISTER * (4 if REGISTER == 16 else 2)
_CLASS, _LOT = range(2)


class SoftNeighbour:
    def __init__(self, sample: Sample) -> None:
        self._tiles = to_tiles((sample.x - sample.x.mean(axis=0)).T)
        self._weights = sample.weights
        self._tags = to_tiles(np.array([sample.codes, sample.lots], np.float32))

    def __call__(self, features: NDArray[np.bool_]) -> float:
        """Rows with the same lot, such as a patient's, do not vote for each other."""
        chosen, n_tiles, n_rows = np.flatnonzero(features), len(self._tiles), len(self._weights)
        votes, returned = empty_tiles(n_tiles, 2, np.zeros), empty_tiles(n_tiles, 2 * REGISTER)
        scratch = empty_tiles(n_tiles, len(chosen) + 1), returned.reshape(-1, 2 * REGISTER)
        _vote(self._tiles, chosen, self._tags, n_rows, *scratch, votes)
        right, cast = votes.swapaxes(0, 1).reshape(2, -1)[:, :n_rows]
        shares = right / np.maximum(cast, np.finfo(np.float32).tiny)
        return float((shares * self._weights).sum() / self._weights.sum())


def _folded(lanes: Lanes) -> Lanes:
    """The sum of a span's registers."""
    width = _SPAN
    while (width := width // 2) >= REGISTER:
        lanes = lanes.pick(range(width)) + lanes.pick(range(width, 2 * width))
    return lanes


def _add(place: Memory, lanes: Lanes) -> None:
    place.store(place.load(lanes.value.type.count) + lanes)


@emitted
def _exchange(
    code: Any,
    tile: Memory,
    tags: Memory,
    votes: Memory,
    rows: Memory,
    row_tags: Memory,
    returned: Memory,
    n_columns: Any,
) -> None:
    """The votes of a few lanes of one tile, `rows`, for all of another tile, and theirs back."""

    def of_row(cells: Memory, row: int) -> Lanes:
        return Lanes.full(code, cells.at(row).scalar(), _SPAN)

    for first in range(0, WIDTH, _SPAN):
        offsets = tile.column(n_columns).at(first).load(_SPAN)
        totals = [Variable(offsets + of_row(rows.column(n_columns), row)) for row in range(_ROWS)]
        for column in loop(code, n_columns):
            cells = tile.column(column).at(first).load(_SPAN)
            for row, total in enumerate(totals):
                total.set(cells.times_plus(of_row(rows.column(column), row), total.get()))
        classes, lots = (tags.column(tag).at(first).load(_SPAN) for tag in (_CLASS, _LOT))
        ballots = []
        for row, total in enumerate(totals):
            power = total.get().where("<", -BLUR / 2, total.get(), -BLUR / 2)
            for _ in range(3):
                power = power * power
            cast = lots.where("==", of_row(row_tags.column(_LOT), row), 0, 1 / power)
            right = classes.where("==", of_row(row_tags.column(_CLASS), row), cast, 0)
            ballots.append((right, cast))
        for kind, by_row in enumerate(zip(*ballots, strict=True)):
            _add(votes.column(kind).at(first), sum(by_row[1:], by_row[0]))
            for row, lanes in enumerate(by_row):
                _add(returned.at(2 * row + kind, REGISTER), _folded(lanes))


@compiled(types.void, TILES, types.int64[::1], TILES, types.int64, TILES, MATRIX, TILES)
def _vote(
    tiles: Any, chosen: Any, tags: Any, n_rows: int, packed: Any, returned: Any, votes: Any
) -> None:
    """Distances are symmetric, so each tile meets only its own rows and those after it.

    That way round, the last tile's spare lanes cost almost nothing.
    """
    for number in range(len(tiles) - 1, -1, -1):
        tile, first = packed[number], number * WIDTH
        offsets = tile[len(chosen)]
        offsets[:] = -BLUR / 4
        offsets[n_rows - first :] = _FAR
        for column in range(len(chosen)):
            source = tiles[number, chosen[column]]
            for lane in range(WIDTH):
                tile[column, lane] = source[lane]
                offsets[lane] -= source[lane] * source[lane] * np.float32(0.5)
        returned[first : first + WIDTH] = 0
        for row in range(first, n_rows, _ROWS):
            other, lane = row // WIDTH, row % WIDTH
            rows, row_tags = packed[other, 0, lane:], tags[other, 0, lane:]
            _exchange(tile, tags[number], votes[number], rows, row_tags, returned[row], len(chosen))
        returned[first : first + WIDTH] = 0  # within a tile, each pair has met twice
    for row in range(n_rows):
        for kind in range(2):
            total = votes[row // WIDTH, kind, row % WIDTH]
            for lane in range(REGISTER):
                total += returned[row, kind * REGISTER + lane]
            votes[row // WIDTH, kind, row % WIDTH] = total
