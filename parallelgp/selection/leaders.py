"""The leaders of one class's rows, at all 64 levels of its threshold in one pass.

Bit `b` of a row's mask says whether it leads at level `b`. Distances are what costs, and the
levels share them. The rival picks in `representatives.py` use the same loop over distances.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.distances import squared_distances
from parallelgp.kernel.functions import minimum
from parallelgp.kernel.lanes import Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.tiles import TILES, WIDTH, Tiles, to_tiles
from parallelgp.selection.nearest import MATRIX, Floats

BITS = 6
LEVELS = 2**BITS
ROWS_FOR_MEDIAN = 500
NEIGHBOURS = 5
SLACK = 1e-6  # a distance that equals a threshold is within it, however it was rounded

Masks = NDArray[np.uint64]
_ROW, _MASKS = types.float32[::1], types.uint64[:, ::1]


def median_distance(rows: Floats) -> float:
    """Between pairs of evenly spaced rows."""
    spaced = rows[:: max(1, -(-len(rows) // ROWS_FOR_MEDIAN))]
    squares = squares_between(spaced, spaced)[np.triu_indices(len(spaced), 1)]
    return float(np.median(np.sqrt(squares, dtype=np.float64))) if len(rows) > 1 else 0.0


def densest_first(rows: Floats) -> NDArray[np.int64]:
    """An order in which rows lead from the middle of their followers, not from the edge."""
    tiles = to_tiles(rows.T)
    least = np.full((len(rows), min(len(rows), NEIGHBOURS + 1)), np.inf, np.float32)
    _surround(tiles, np.ascontiguousarray(rows), least, np.empty(len(tiles) * WIDTH, np.float32))
    return np.sqrt(least).sum(axis=1).argsort(kind="stable")


def leader_masks(rows: Floats, low: float, high: float, present: NDArray[np.bool_]) -> Masks:
    """[subset][row], for the subsets of the rows that `present` gives in the same shape."""
    tiles, masks = to_tiles(rows.T), np.where(present, ~np.uint64(0), np.uint64(0))
    per_level = max((high - low) * (1 + SLACK) / (LEVELS - 1), 1e-30)
    scratch = np.empty(len(tiles) * WIDTH, np.float32), np.empty(len(rows), np.uint64)
    _lead(tiles, np.ascontiguousarray(rows), low * (1 + SLACK), 1 / per_level, masks, *scratch)
    return masks


def leads_at(masks: Masks, levels: Any) -> NDArray[np.bool_]:
    leads: NDArray[np.bool_] = (masks >> np.asarray(levels, np.uint64)) & np.uint64(1) == 1
    return leads


def nearest_leaders(
    rows: Floats, masks: Masks, queries: Floats, subsets: NDArray[np.int64]
) -> Floats:
    """[level][query]: the squared distance to the nearest leader of that query's subset."""
    tiles, least = to_tiles(rows.T), np.full((len(queries), LEVELS), np.inf, np.float32)
    squares = np.empty(len(tiles) * WIDTH, np.float32)
    _approach(tiles, masks, np.ascontiguousarray(queries), subsets, least, squares)
    return least.T


def squares_between(queries: Floats, rows: Floats) -> Floats:
    """The squared distances, as [query][row]."""
    tiles = to_tiles(rows.T)
    squares = np.empty((len(queries), len(tiles) * WIDTH), np.float32)
    _measure_all(tiles, np.ascontiguousarray(queries), squares)
    return squares[:, : len(rows)]


def spread(rows: Floats, first: Any, count: int, draws: Any = ()) -> NDArray[np.int64]:
    """`count` distinct positions: those given, then always the row farthest from all so far.

    With `draws` from 0 to 1, one for each pick, a row's chance is its squared distance instead.
    """
    tiles, picked = to_tiles(rows.T), np.full(count, -1)
    picked[: len(first)] = first
    least, squares = np.full((2, len(tiles) * WIDTH), np.inf, np.float32)
    chances = np.concatenate([np.zeros(len(first)), draws]) if len(draws) else np.empty(0)
    _spread(tiles, np.ascontiguousarray(rows), chances, picked, least[: len(rows)], squares)
    return picked


@emitted
def _measure_tile(code: Any, tile: Memory, row: Memory, width: Any, squares: Memory) -> None:
    squares.store(squared_distances(code, tile, row, width))


@subroutine
def _measure(tiles: Tiles, row: Floats, squares: Floats) -> None:
    for tile in range(len(tiles)):
        _measure_tile(tiles[tile], row, len(row), squares[tile * WIDTH :])


@compiled(types.void, TILES, MATRIX, MATRIX)
def _measure_all(tiles: Tiles, queries: Floats, squares: Floats) -> None:
    for query in range(len(queries)):
        _measure(tiles, queries[query], squares[query])


@subroutine
def _drawn(weights: Floats, chance: float) -> int:
    """A position, or -1 if no weight is above 0."""
    total = running = 0.0
    for weight in weights:
        total += max(weight, 0.0)
    for position in range(len(weights)):
        running += max(weights[position], 0.0)
        if running > chance * total:
            return position
    return -1


@compiled(types.void, TILES, MATRIX, types.float64[::1], types.int64[::1], _ROW, _ROW)
def _spread(
    tiles: Tiles, rows: Floats, chances: Any, picked: Any, least: Floats, squares: Floats
) -> None:
    """Fills in each -1 of `picked`. A picked row's `least` is -1, so it is never picked again."""
    for turn in range(len(picked)):
        if picked[turn] < 0 and len(chances):
            picked[turn] = _drawn(least, chances[turn])
        if picked[turn] < 0:
            farthest = 0
            for row in range(len(rows)):
                if least[row] > least[farthest]:
                    farthest = row
            picked[turn] = farthest
        _measure(tiles, rows[picked[turn]], squares)
        for row in range(len(rows)):
            least[row] = min(least[row], squares[row])
        least[picked[turn]] = -1


@compiled(types.void, TILES, MATRIX, MATRIX, _ROW)
def _surround(tiles: Tiles, rows: Floats, least: Floats, squares: Floats) -> None:
    """Each row's least squared distances, rising from that to itself."""
    for row in range(len(rows)):
        _measure(tiles, rows[row], squares)
        nearest = least[row]
        for square in squares[: len(rows)]:
            place = len(nearest) - 1
            if square < nearest[place]:
                while place and square < nearest[place - 1]:
                    nearest[place] = nearest[place - 1]
                    place -= 1
                nearest[place] = square


@compiled(types.void, TILES, MATRIX, types.float32, types.float32, _MASKS, _ROW, types.uint64[::1])
def _lead(
    tiles: Tiles, rows: Floats, low: Any, scale: Any, masks: Masks, squares: Floats, within: Masks
) -> None:
    """Clears the levels at which an earlier leader is within the threshold."""
    none, bottom, top = np.uint64(0), np.float32(0), np.float32(LEVELS - 1)
    for row in range(len(rows)):
        _measure(tiles[: -(-row // WIDTH)], rows[row], squares)
        for other in range(row):
            level = np.ceil((np.sqrt(squares[other]) - low) * scale)
            first = np.uint64(np.int32(min(max(level, bottom), top)))
            within[other] = ~none << first if level <= top else none
        for subset in masks:
            covered = none
            for other in range(row if subset[row] else 0):
                covered |= subset[other] & within[other]
            subset[row] &= ~covered


@emitted
def _lower(code: Any, masks: Memory, squares: Memory, count: Any, least: Memory) -> None:
    """A lane for each level. It keeps the least square of the rows whose masks have its bit."""
    nearest = Variable(least.load(LEVELS))
    for row in loop(code, count):
        square = Lanes.full(code, squares.at(row).scalar(), LEVELS)
        leads = code.bitcast(masks.at(row).scalar(), ir.VectorType(ir.IntType(1), LEVELS))
        offered = Lanes(code, code.select(leads, square.value, square.like(np.inf).value))
        nearest.set(minimum(offered, nearest.get()))
    least.store(nearest.get())


@compiled(types.void, TILES, _MASKS, MATRIX, types.int64[::1], MATRIX, _ROW)
def _approach(
    tiles: Tiles, masks: Masks, queries: Floats, subsets: Any, least: Floats, squares: Floats
) -> None:
    for query in range(len(queries)):
        _measure(tiles, queries[query], squares)
        _lower(masks[subsets[query]], squares, masks.shape[1], least[query])
