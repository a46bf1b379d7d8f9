"""The compiled search of Fuzzy ARTMAP's categories, in learning and in predicting.

A category's weights `(low, 1 - high)` are held as the box from `low` to `high`. With `m` columns,
`size` the sum of the box's sides and `gap` a row's city-block distance from it, the match is
`1 - (size + gap) / m` and one minus the choice is `(alpha + gap) / (alpha + m - size)`. That
`cost` needs no complement coding, and keeps the digits that a choice near 1 would lose.
"""

from collections.abc import Callable

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.lanes import Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.tiles import REGISTER

LANES = 2 * REGISTER  # four registers of float64: categories in learning, and rows in predicting
SLACK = 1e-12  # a match that equals the vigilance passes, however it was rounded

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
_REAL, _WHOLE = types.float64, types.int64
GIVEN_ROWS, GIVEN_REALS, _GIVEN_WHOLES = (
    types.Array(kind, rank, "C", readonly=True)
    for kind, rank in [(_REAL, 2), (_REAL, 1), (_WHOLE, 1)]
)


def _everywhere(place: Memory) -> Lanes:
    return place.load(1).pick([0] * LANES)


def _gaps(
    code: ir.IRBuilder,
    n_columns: ir.Value,
    zero: Lanes,
    read: Callable[[ir.Value], tuple[Lanes, Lanes, Lanes]],
) -> Lanes:
    """`read` gives a column's value, low and high."""
    total = Variable(zero)
    for column in loop(code, n_columns):
        value, low, high = read(column)
        total.set(
            total.get() + (value.where(">", low, value, low) - value.where("<", high, value, high))
        )
    return total.get()


class _Cheapest:
    """For each lane, the least of the costs that a loop offers, and the first pass to offer it."""

    def __init__(self, like: Lanes) -> None:
        self.cost = Variable(like.like(np.inf))
        self.turn, self.now = Variable(like.like(0)), Variable(like.like(0))

    def offer(self, cost: Lanes) -> None:
        least, now = self.cost.get(), self.now.get()
        self.turn.set(cost.where("<", least, now, self.turn.get()))
        self.cost.set(cost.where("<", least, cost, least))
        self.now.set(now + 1)

    def store(self, out: Memory) -> None:
        out.store(self.cost.get())
        out.at(LANES).store(self.turn.get())


@emitted
def _rate_categories(
    code: ir.IRBuilder,
    row: Memory,
    n_columns: ir.Value,
    boxes: Memory,
    sizes: Memory,
    n_tiles: ir.Value,
    constants: Memory,
    costs: Memory,
    grown: Memory,
) -> None:
    """Each category's cost for the row, and its size if it took the row in."""
    alpha, whole = _everywhere(constants), _everywhere(constants.at(1))
    place = Variable(boxes)

    def read(column: ir.Value) -> tuple[Lanes, Lanes, Lanes]:
        sides = place.get()
        place.set(sides.at(2 * LANES))
        return _everywhere(row.at(column)), sides.load(LANES), sides.at(LANES).load(LANES)

    for tile in loop(code, n_tiles):
        gap, size = _gaps(code, n_columns, alpha.like(0), read), sizes.at(tile, LANES).load(LANES)
        costs.at(tile, LANES).store((alpha + gap) / (whole - size))
        grown.at(tile, LANES).store(size + gap)


@emitted
def _cheapest_below(
    code: ir.IRBuilder, costs: Memory, grown: Memory, n_tiles: ir.Value, limit: Memory, out: Memory
) -> None:
    bound = _everywhere(limit)
    cheapest = _Cheapest(bound)
    for tile in loop(code, n_tiles):
        cost, size = costs.at(tile, LANES).load(LANES), grown.at(tile, LANES).load(LANES)
        cheapest.offer(size.where("<", bound, cost, np.inf))
    cheapest.store(out)


@emitted
def _cheapest_for_rows(
    code: ir.IRBuilder,
    values: Memory,
    n_columns: ir.Value,
    low: Memory,
    high: Memory,
    room: Memory,
    count: ir.Value,
    out: Memory,
) -> None:
    """`out` holds alpha on entry."""
    alpha = _everywhere(out)
    cheapest = _Cheapest(alpha)
    for category in loop(code, count):

        def read(column: ir.Value, category: ir.Value = category) -> tuple[Lanes, Lanes, Lanes]:
            ends = (_everywhere(end.at(category, n_columns).at(column)) for end in (low, high))
            return values.at(column, LANES).load(LANES), next(ends), next(ends)

        gap = _gaps(code, n_columns, alpha.like(0), read)
        cheapest.offer((alpha + gap) / _everywhere(room.at(category)))
    cheapest.store(out)


@subroutine
def _best_match(costs: Floats, grown: Floats, count: int, limit: float, work: Floats) -> int:
    """The cheapest category that would stay smaller than `limit`, or -1."""
    work[0] = limit
    _cheapest_below(costs, grown, -(-count // LANES), work, work)
    best, least, used = -1, np.inf, min(count, LANES)
    for lane in range(used):
        least = min(least, work[lane])
    for lane in range(used if least < np.inf else 0):
        if work[lane] == least:
            category = int(work[LANES + lane]) * LANES + lane
            best = category if best < 0 else min(best, category)
    return best


@subroutine
def _stretch(box: Floats, row: Floats, beta: float) -> float:
    """Move the sides of a [column][low, high] box towards the row. Returns its size."""
    size = 0.0
    for column in range(len(row)):
        low, high, value = box[column, 0], box[column, 1], row[column]
        box[column, 0] = min(low, value + (1 - beta) * (low - value))
        box[column, 1] = max(high, value + (1 - beta) * (high - value))
        size += box[column, 1] - box[column, 0]
    return size


@subroutine
def _size(low: Floats, high: Floats) -> float:
    """Added from left to right, as in `_stretch`, so that a pause in learning changes no bit."""
    size = 0.0
    for column in range(len(low)):
        size += high[column] - low[column]
    return size


@compiled(types.void, GIVEN_ROWS, GIVEN_ROWS, _REAL[:, :, :, ::1], _REAL[::1])
def lay_out(low: Floats, high: Floats, boxes: Floats, sizes: Floats) -> None:
    """Fills `boxes`, which is [tile][column][low, high][lane], and their `sizes`."""
    sizes[:] = np.inf  # a spare place matches no row
    for category in range(len(low)):
        box = boxes[category // LANES, :, :, category % LANES]
        for column in range(len(box)):
            box[column, 0], box[column, 1] = low[category, column], high[category, column]
        sizes[category] = _size(low[category], high[category])


@compiled(
    types.UniTuple(_WHOLE, 3),
    *(GIVEN_ROWS, _GIVEN_WHOLES, _REAL[:, :, :, ::1], _REAL[::1], _WHOLE[::1], _WHOLE),
    *(_REAL, _REAL, _REAL, _REAL, _REAL[:, ::1]),
)
def learn(
    rows: Floats,
    codes: Integers,
    boxes: Floats,
    sizes: Floats,
    classes: Integers,
    count: int,
    vigilance: float,
    alpha: float,
    beta: float,
    epsilon: float,
    scratch: Floats,
) -> tuple[int, int, int]:
    """Goes on while there is room. Returns the rows seen, the categories and the changes."""
    costs, grown, work = scratch[0], scratch[1], scratch[2]
    m, seen, changes = rows.shape[1], 0, 0
    while seen < len(rows) and count < len(sizes):
        row, label, n_tiles = rows[seen], codes[seen], -(-count // LANES)
        seen += 1
        work[0], work[1] = alpha, alpha + m
        _rate_categories(row, m, boxes, sizes, n_tiles, work, costs, grown)
        limit = m * (1 - vigilance + SLACK)
        best = _best_match(costs, grown, count, limit, work)
        contradicts = False
        while best >= 0 and classes[best] != label:  # match tracking
            contradicts = grown[best] == 0
            limit = grown[best] - m * max(epsilon - SLACK, 0)
            best = _best_match(costs, grown, count, limit, work)
        if best < 0:
            box = boxes[count // LANES, :, :, count % LANES]
            for column in range(m):
                box[column, 0] = box[column, 1] = row[column]
            sizes[count], classes[count] = 0, label
            count += 1
            changes += not contradicts  # the same row under two labels would never settle
        elif grown[best] > sizes[best]:
            sizes[best] = _stretch(boxes[best // LANES, :, :, best % LANES], row, beta)
            changes += 1
    return seen, count, changes


@compiled(types.void, *[GIVEN_ROWS] * 3, _REAL, _REAL[::1], _REAL[:, ::1], _WHOLE[::1])
def choose(
    rows: Floats,
    low: Floats,
    high: Floats,
    alpha: float,
    room: Floats,
    scratch: Floats,
    found: Integers,
) -> None:
    """Each row's cheapest category. `room`, like `scratch`, is only working space."""
    m = rows.shape[1]
    for category in range(len(room)):
        room[category] = alpha + m - _size(low[category], high[category])
    for first in range(0, len(rows), LANES):
        used = min(LANES, len(rows) - first)
        for lane in range(used):
            for column in range(m):
                scratch[column, lane] = rows[first + lane, column]
        scratch[m, 0] = alpha
        _cheapest_for_rows(scratch, m, low, high, room, len(room), scratch[m])
        for lane in range(used):
            found[first + lane] = int(scratch[m + 1, lane])
