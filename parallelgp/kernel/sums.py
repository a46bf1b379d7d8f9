"""Sums of products over rows, whose bits do not depend on how the rows are split.

Within a chunk, rows are added in a fixed order in float32. The chunk's sum is then cut into a high
and a low part, each a whole number of its own unit, held in float64. Adding whole numbers is exact,
so parts may be added in any order, by `MPI_SUM` too, for up to 2**30 rows.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.lanes import Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.tiles import REGISTER, TILES, TILES_PER_CHUNK, WIDTH, Tiles

HIGH_UNIT, LOW_UNIT = 2.0**7, 2.0**-27
LARGEST = 2.0**40  # a chunk's sum beyond this makes the total NaN
GROUP = 4  # left columns that share each load of a right column

Parts = NDArray[np.float64]  # [...][high, low]
PARTS = types.float64[:, :, ::1]


def zero_parts(n_left: int, n_right: int) -> Parts:
    """Room for sums, with spare rows so that the last group is whole."""
    return np.zeros((-(-n_left // GROUP) * GROUP, n_right, 2))


def total(parts: Parts) -> NDArray[np.float64]:
    return parts[..., 0] + parts[..., 1]


def products(left: Tiles, right: Tiles) -> Parts:
    """The sum over rows of each left column times each right one. Both start on a chunk."""
    if len(left) != len(right):
        raise ValueError("both sides need the same rows")
    parts = zero_parts(left.shape[1], right.shape[1])
    _products(left, right, parts)
    return parts[: left.shape[1]]


def _add_lanes(vectors: list[Lanes]) -> Lanes:
    """One lane for each vector's sum, by adding neighbours."""
    while len(vectors) > 1 or vectors[0].value.type.count > GROUP:
        span = min(2, len(vectors)) * vectors[0].value.type.count
        pairs = zip(vectors[::2], vectors[1::2] or vectors, strict=True)
        vectors = [a.pick(range(0, span, 2), b) + a.pick(range(1, span, 2), b) for a, b in pairs]
    return vectors[0]


def _round_to(unit: float, x: Lanes) -> Lanes:
    return (x + 1.5 * 2**52 * unit) - 1.5 * 2**52 * unit


def _block(n_right: int, squared: bool) -> Any:
    """Code for GROUP left columns by `n_right` right ones, with every sum in a register."""

    def write(
        code: ir.IRBuilder,
        left: Memory,
        last: ir.Value,
        left_stride: ir.Value,
        right: Memory,
        right_stride: ir.Value,
        n_tiles: ir.Value,
        parts: Memory,
        parts_stride: ir.Value,
    ) -> None:
        # Past the `last` left column, it is read again, and the sums go to the spare rows.
        numbers = [last.type(i) for i in range(GROUP)]
        columns = [code.select(code.icmp_signed("<", i, last), i, last) for i in numbers]
        zero = Lanes.full(code, 0, REGISTER)
        sums = [[Variable(zero) for _ in columns] for _ in range(n_right)]
        for tile in loop(code, n_tiles):
            for lane in range(0, WIDTH, REGISTER):
                lefts, rights = (
                    left.at(tile, left_stride).at(lane),
                    right.at(tile, right_stride).at(lane),
                )
                factors = [rights.column(j).load(REGISTER) for j in range(n_right)]
                for i, column in enumerate(columns):
                    value = lefts.column(column).load(REGISTER)
                    value = value * value if squared else value
                    for factor, row in zip(factors, sums, strict=True):
                        row[i].set(value.times_plus(factor, row[i].get()))
        for j, row in enumerate(sums):
            value = _add_lanes([variable.get() for variable in row]).as_doubles()
            high = _round_to(HIGH_UNIT, value)
            low = abs(value).where("<", LARGEST, _round_to(LOW_UNIT, value - high), np.nan)
            for i in range(GROUP):
                place = parts.at(i, parts_stride).at(2 * j)
                place.store(place.load(2) + high.pick([i, GROUP + i], low))

    return emitted(write)


def _group_adder(squared: bool) -> Any:
    one, two, three = (_block(n_right, squared) for n_right in (1, 2, 3))

    @subroutine
    def add_group(
        left: Tiles, first: int, right: Tiles, n_right: int, parts: Parts, offset: int
    ) -> None:
        """Add one chunk's sums for left columns from `first` to parts[:GROUP, offset:]."""
        ours, last, n_tiles = left[0, first], left.shape[1] - 1 - first, len(right)
        our_step, step, row = left.shape[1] * WIDTH, right.shape[1] * WIDTH, parts.shape[1] * 2
        for j in range(0, n_right, 3):
            theirs, out = right[0, j], parts[0, offset + j]
            if n_right - j > 2:
                three(ours, last, our_step, theirs, step, n_tiles, out, row)
            elif n_right - j > 1:
                two(ours, last, our_step, theirs, step, n_tiles, out, row)
            else:
                one(ours, last, our_step, theirs, step, n_tiles, out, row)

    return add_group


add_products, add_squared_products = _group_adder(False), _group_adder(True)


@compiled(types.void, TILES, TILES, PARTS)
def _products(left: Tiles, right: Tiles, parts: Parts) -> None:
    for start in range(0, len(left), TILES_PER_CHUNK):
        ours, theirs = left[start : start + TILES_PER_CHUNK], right[start : start + TILES_PER_CHUNK]
        for first in range(0, left.shape[1], GROUP):
            add_products(ours, first, theirs, right.shape[1], parts[first:], np.int64(0))
