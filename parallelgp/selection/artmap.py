"""Fuzzy ARTMAP on rows scaled to [0, 1].

A category's weights `(low, 1 - high)` are held as the box from `low` to `high`. With `m` columns,
`size` the sum of the box's sides and `gap` a row's city-block distance from it, the match is
`1 - (size + gap) / m` and one minus the choice is `(alpha + gap) / (alpha + m - size)`. That
`cost` needs no complement coding, and keeps the digits that a choice near 1 would lose.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.lanes import Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.tiles import REGISTER

MAX_EPOCHS = 50
LANES = 2 * REGISTER  # four registers of float64: categories in learning, and rows in predicting
BLOCK = 2048  # rows per compiled call, which bounds the spare room and lets signals through
SLACK = 1e-12  # a match that equals the vigilance passes, however it was rounded

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
_REAL, _WHOLE = types.float64, types.int64
GIVEN_ROWS, GIVEN_REALS, _GIVEN_WHOLES = (
    types.Array(kind, rank, "C", readonly=True)
    for kind, rank in [(_REAL, 2), (_REAL, 1), (_WHOLE, 1)]
)


@dataclass(frozen=True)
class Learning:
    vigilance: float = 0.0
    alpha: float = 0.001
    beta: float = 1.0
    epsilon: float = 0.001
    epochs: int = 1  # at most: learning ends once an epoch changes nothing


DEFAULTS = Learning()


@dataclass(frozen=True)
class Network:
    low: Floats  # [category][column]
    high: Floats
    codes: Integers  # each category's class

    @classmethod
    def empty(cls, n_columns: int) -> Network:
        return cls(np.empty((0, n_columns)), np.empty((0, n_columns)), np.empty(0, np.int64))

    @property
    def weights(self) -> Floats:
        """Complement-coded, as the literature has them."""
        return np.hstack([self.low, 1 - self.high])

    def taught(
        self, rows: NDArray[Any], codes: NDArray[Any], learning: Learning = DEFAULTS
    ) -> Network:
        """The network after it has seen these rows too, in their order."""
        rows, codes = self._checked(rows), np.ascontiguousarray(codes, np.int64)
        if codes.shape != rows.shape[:1]:
            raise ValueError("each row needs one class")
        rates = learning.vigilance, learning.alpha, learning.beta, learning.epsilon
        store = _Store(self)
        for _ in range(learning.epochs):
            blocks = (slice(first, first + BLOCK) for first in range(0, len(rows), BLOCK))
            if not sum(store.learn(rows[block], codes[block], rates) for block in blocks):
                break
        return store.network()

    def winners(self, rows: NDArray[Any], alpha: float = DEFAULTS.alpha) -> Integers:
        """The category of largest choice for each row; the oldest of equals."""
        rows, n_columns = self._checked(rows), self.low.shape[1]
        room = alpha + n_columns - _sizes(self.low, self.high)
        found, scratch = np.empty(len(rows), np.int64), np.zeros((n_columns + 2, LANES))
        for first in range(0, len(rows), BLOCK):
            block = slice(first, first + BLOCK)
            _choose(rows[block], self.low, self.high, room, alpha, scratch, found[block])
        return found

    def predict(self, rows: NDArray[Any], alpha: float = DEFAULTS.alpha) -> Integers:
        return self.codes[self.winners(rows, alpha)]

    def _checked(self, rows: NDArray[Any]) -> Floats:
        if rows.shape[1:] != self.low.shape[1:]:  # compiled code checks no bounds
            raise ValueError(f"the network has {self.low.shape[1]} columns")
        return np.ascontiguousarray(rows, np.float64)


def train_and_predict(
    rows: NDArray[Any], codes: NDArray[Any], new_rows: NDArray[Any], learning: Learning = DEFAULTS
) -> Integers:
    """The class codes of `new_rows`, from one network. Both sets of rows must lie in [0, 1]."""
    network = Network.empty(rows.shape[1]).taught(rows, codes, learning)
    return network.predict(new_rows, learning.alpha)


def _sizes(low: Floats, high: Floats) -> Floats:
    """Added from left to right, as in learning, so that pausing changes no bit."""
    sizes: Floats = (high - low).cumsum(axis=1)[:, -1]
    return sizes


class _Store:
    """A network as it learns: boxes as [tile][column][low, high][lane], with room to grow."""

    def __init__(self, network: Network) -> None:
        self.count, n_columns = network.low.shape
        self.boxes = np.zeros((0, n_columns, 2, LANES))
        self.sizes, self.codes = np.zeros(0), np.zeros(0, np.int64)
        self._make_room(self.count)
        tiles, lanes = np.divmod(np.arange(self.count), LANES)
        self.boxes[tiles, :, 0, lanes], self.boxes[tiles, :, 1, lanes] = network.low, network.high
        self.sizes[: self.count] = _sizes(network.low, network.high)
        self.codes[: self.count] = network.codes

    def learn(self, rows: Floats, codes: Integers, rates: tuple[float, ...]) -> int:
        """Returns how many rows changed the network."""
        changes = done = 0
        while done < len(rows):
            self._make_room(self.count + 1)
            scratch = np.empty((3, 2 * LANES + len(self.sizes)))
            state = self.boxes, self.sizes, self.codes, self.count
            seen, self.count, changed = _learn(rows[done:], codes[done:], *state, *rates, scratch)
            done, changes = done + seen, changes + changed
        return changes

    def network(self) -> Network:
        tiles, lanes = np.divmod(np.arange(self.count), LANES)
        low, high = (np.ascontiguousarray(self.boxes[tiles, :, side, lanes]) for side in (0, 1))
        return Network(low, high, self.codes[: self.count].copy())

    def _make_room(self, count: int) -> None:
        if count > len(self.sizes):
            more = count // LANES + 4
            self.boxes = np.concatenate([self.boxes, np.zeros((more, *self.boxes.shape[1:]))])
            self.sizes = np.append(self.sizes, np.full(more * LANES, np.inf))  # matches no row
            self.codes = np.append(self.codes, np.zeros(more * LANES, np.int64))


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
def _best_match(costs: Floats, grown: Floats, n_tiles: int, limit: float, work: Floats) -> int:
    """The cheapest category that would stay smaller than `limit`, or -1."""
    work[0] = limit
    _cheapest_below(costs, grown, n_tiles, work, work)
    best, least = -1, np.inf
    for lane in range(LANES):
        least = min(least, work[lane])
    for lane in range(LANES if least < np.inf else 0):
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


@compiled(
    types.UniTuple(_WHOLE, 3),
    *(GIVEN_ROWS, _GIVEN_WHOLES, _REAL[:, :, :, ::1], _REAL[::1], _WHOLE[::1], _WHOLE),
    *(_REAL, _REAL, _REAL, _REAL, _REAL[:, ::1]),
)
def _learn(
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
        best = _best_match(costs, grown, n_tiles, limit, work)
        contradicts = False
        while best >= 0 and classes[best] != label:  # match tracking
            contradicts = grown[best] == 0
            limit = grown[best] - m * max(epsilon - SLACK, 0)
            best = _best_match(costs, grown, n_tiles, limit, work)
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


@compiled(
    types.void,
    GIVEN_ROWS,
    GIVEN_ROWS,
    GIVEN_ROWS,
    GIVEN_REALS,
    _REAL,
    _REAL[:, ::1],
    _WHOLE[::1],
)
def _choose(
    rows: Floats,
    low: Floats,
    high: Floats,
    room: Floats,
    alpha: float,
    scratch: Floats,
    found: Integers,
) -> None:
    m = rows.shape[1]
    for first in range(0, len(rows), LANES):
        used = min(LANES, len(rows) - first)
        for lane in range(used):
            for column in range(m):
                scratch[column, lane] = rows[first + lane, column]
        scratch[m, 0] = alpha
        _cheapest_for_rows(scratch, m, low, high, room, len(room), scratch[m])
        for lane in range(used):
            found[first + lane] = int(scratch[m + 1, lane])
