"""The layout of rows in memory: [tile][column][WIDTH] float32."""

import math
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import CPU_FEATURES

REGISTER = 16 if "+avx512f" in CPU_FEATURES else 8 if "+avx" in CPU_FEATURES else 4
WIDTH = 8 * REGISTER  # rows per tile: a running result fills eight registers
CHUNK = 1024  # rows per partial sum. Ranks own whole chunks; changing this changes results.
TILES_PER_CHUNK = CHUNK // WIDTH

Tiles = NDArray[np.float32]
TILES = types.float32[:, :, ::1]


def tile_count(n_rows: int) -> int:
    return -(-n_rows // WIDTH)


def empty_tiles(n_tiles: int, n_columns: int) -> Tiles:
    """Starts on a cache line; NumPy promises only 16 bytes."""
    shape = n_tiles, n_columns, WIDTH
    raw = np.empty(math.prod(shape) + 16, np.float32)
    start = -raw.__array_interface__["data"][0] % 64 // 4
    return raw[start : start + math.prod(shape)].reshape(shape)


def to_tiles(columns: NDArray[Any], *, pad_with_zeros: bool = False) -> Tiles:
    """From [column][row]. Spare lanes repeat the last row, so they overflow only if it does."""
    n_columns, n_rows = columns.shape
    tiles = empty_tiles(tile_count(n_rows), n_columns)
    whole, rest = divmod(n_rows, WIDTH)
    tiles[:whole] = columns[:, : n_rows - rest].reshape(n_columns, whole, WIDTH).swapaxes(0, 1)
    if rest:
        tiles[-1, :, :rest] = columns[:, -rest:]
        tiles[-1, :, rest:] = 0 if pad_with_zeros else columns[:, -1:]
    return tiles


def take_rows(tiles: Tiles, rows: NDArray[np.integer[Any]]) -> NDArray[np.float32]:
    """As [row][column]."""
    return tiles[rows // WIDTH, :, rows % WIDTH]
