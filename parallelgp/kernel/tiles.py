"""The layout of rows in memory: [tile][column][WIDTH] float32."""

import ctypes
from collections.abc import Callable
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


def empty_tiles(
    n_tiles: int, n_columns: int, allocate: Callable[[int, Any], NDArray[Any]] = np.empty
) -> Tiles:
    """Starts on a cache line; NumPy promises only 16 bytes."""
    raw = allocate(n_tiles * n_columns * WIDTH + 16, np.float32)
    start = -ctypes.addressof(ctypes.c_char.from_buffer(raw)) % 64  # type: ignore[arg-type]
    return np.ndarray((n_tiles, n_columns, WIDTH), np.float32, raw, start)


def to_tiles(columns: NDArray[Any], padding: float | None = None) -> Tiles:
    """From [column][row]."""
    tiles = empty_tiles(tile_count(columns.shape[1]), len(columns))
    write_rows(tiles, 0, columns, padding)
    return tiles


def write_rows(
    tiles: Tiles, first: int, columns: NDArray[Any], padding: float | None = None
) -> None:
    """Store [column][row] values as the rows from `first` on, and pad their last tile.

    By default spare lanes repeat the last row, so that they overflow only where it does.
    """
    tile, lane = divmod(first, WIDTH)
    head = min(-first % WIDTH, columns.shape[1])
    whole, tail = divmod(columns.shape[1] - head, WIDTH)
    if head:
        tiles[tile, :, lane : lane + head] = columns[:, :head]
        tile += 1
    body = columns[:, head : head + whole * WIDTH].reshape(len(columns), whole, WIDTH)
    tiles[tile : tile + whole] = body.swapaxes(0, 1)
    if tail:
        tiles[tile + whole, :, :tail] = columns[:, -tail:]
    last, used = divmod(first + columns.shape[1], WIDTH)
    if used and columns.size:
        tiles[last, :, used:] = columns[:, -1:] if padding is None else padding


def take_rows(tiles: Tiles, rows: NDArray[np.integer[Any]]) -> NDArray[np.float32]:
    """As [row][column]."""
    return tiles[rows // WIDTH, :, rows % WIDTH]
