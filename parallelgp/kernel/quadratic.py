"""Quadratic models of a loss: their matrices, and solving them without BLAS, in a fixed order."""

import functools
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.sums import GROUP, Parts, add_products
from parallelgp.kernel.tiles import (
    CHUNK,
    TILES,
    TILES_PER_CHUNK,
    WIDTH,
    Tiles,
    empty_tiles,
)

Matrices = NDArray[np.float64]
MATRICES = types.float64[:, :, ::1]


def weighted_grams(z: Tiles, curvatures: Tiles, thinning: float) -> Parts:
    """For each curvature column h, the lower triangle of Z' diag(h) Z, row by row.

    With many classes most rows hardly count. Those below `thinning` times their chunk's mean are
    pooled: whenever their curvatures add up to that much, one row stands for them.
    """
    n = z.shape[1]
    parts = np.zeros((curvatures.shape[1], n + GROUP, n, 2))
    rows, roots = np.empty(CHUNK, np.int64), np.empty(CHUNK, np.float32)
    _grams(
        z, z.reshape(-1), curvatures, thinning, rows, roots, empty_tiles(TILES_PER_CHUNK, n), parts
    )
    return parts.reshape(len(parts), -1, 2).take(_triangle(n)[0], axis=1)


def symmetric(triangles: NDArray[np.float64], n: int) -> Matrices:
    return triangles.take(_triangle(n)[1], axis=1)


@functools.lru_cache(maxsize=8)
def _triangle(n: int) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Where the lower triangle's entries lie in a flat matrix, and a matrix's in the triangle."""
    rows, columns = np.arange(n)[:, None], np.arange(n)
    below, left = np.maximum(rows, columns), np.minimum(rows, columns)
    return np.flatnonzero(rows >= columns), below * (below + 1) // 2 + left


@compiled(
    types.void,
    TILES,
    types.float32[::1],
    TILES,
    types.float64,
    types.int64[::1],
    types.float32[::1],
    TILES,
    types.float64[:, :, :, ::1],
)
def _grams(
    z: Tiles,
    flat: Any,
    curvatures: Tiles,
    thinning: float,
    rows: Any,
    roots: Any,
    picked: Tiles,
    parts: Parts,
) -> None:
    n = z.shape[1]
    for k in range(curvatures.shape[1]):
        for start in range(0, len(z), TILES_PER_CHUNK):
            tiles = range(start, min(start + TILES_PER_CHUNK, len(z)))
            whole = 0.0
            for tile in tiles:
                for lane in range(WIDTH):
                    whole += curvatures[tile, k, lane]
            quantum, pool, count = thinning * whole / CHUNK + 1e-30, 0.0, 0
            for tile in tiles:
                for lane in range(WIDTH):
                    h = np.float64(curvatures[tile, k, lane])
                    pool += h * (h < quantum)
                    full = pool >= quantum
                    pool -= quantum * full
                    rows[count], roots[count] = tile * n * WIDTH + lane, np.sqrt(max(h, quantum))
                    count += int(full | (h >= quantum))
            while count % WIDTH:
                rows[count], roots[count] = rows[0], 0.0
                count += 1
            used = picked[: count // WIDTH]
            for tile in range(len(used)):
                for column in range(n):
                    for lane in range(WIDTH):
                        i = np.uint64(tile * WIDTH + lane)
                        used[tile, column, lane] = (
                            flat[np.uint64(rows[i] + column * WIDTH)] * roots[i]
                        )
            for first in range(0, n, GROUP):
                add_products(
                    used, first, used, min(first + GROUP, n), parts[k, first:], np.int64(0)
                )


@compiled(types.void, MATRICES, types.boolean[:, ::1])
def sweep(matrices: Matrices, pivots: NDArray[np.bool_]) -> None:
    """Gauss-Jordan steps in place that bring the marked variables into a solution, or out again.

    The block of the variables that are in holds minus its inverse.
    """
    n = matrices.shape[1]
    for k in range(len(matrices)):
        matrix = matrices[k]
        for j in range(pivots.shape[1]):
            if not pivots[k, j]:
                continue
            pivot_row, pivot = matrix[j], matrix[j, j]
            for i in range(n):
                if i != j:
                    row = matrix[i]
                    factor, across = row[j] / pivot, row[j] / abs(pivot)
                    for column in range(n):
                        row[column] -= factor * pivot_row[column]
                    row[j] = across
            for column in range(n):
                pivot_row[column] /= abs(pivot)
            pivot_row[j] = -1.0 / pivot
