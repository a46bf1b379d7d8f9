"""Evaluating trees on tiles of rows: their values, or just the sums that fitness needs."""

from typing import Any

import numpy as np
from numba import types

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.interpreter import PROGRAMS, STARTS, assemble, run_program
from parallelgp.kernel.sums import (
    GROUP,
    PARTS,
    Parts,
    add_products,
    add_squared_products,
    zero_parts,
)
from parallelgp.kernel.tiles import TILES, TILES_PER_CHUNK, WIDTH, Tiles, empty_tiles
from parallelgp.kernel.trees import Trees

BLOCK_BYTES = 400_000  # of rows that every tree visits in turn; about an L2 cache. Speed only.


def tree_values(trees: Trees, x: Tiles) -> Tiles:
    """A column for each tree."""
    out = empty_tiles(len(x), len(trees))
    _values(*assemble(trees, x.shape[1]), x, _stack(trees), _block_tiles(x), out)
    return out


def tree_sums(trees: Trees, x: Tiles, targets: Tiles, n_squared: int) -> Parts:
    """For each tree f, the sums of f * t for every target t, then of f * f * t for the first few.

    The values never leave the L1 cache. `x` starts on a chunk; `targets` are padded with zeros.
    """
    if len(targets) != len(x) or n_squared > targets.shape[1]:
        raise ValueError("the targets do not match the rows")
    parts = zero_parts(len(trees), targets.shape[1] + n_squared)
    values = empty_tiles(TILES_PER_CHUNK, GROUP)
    programs, starts = assemble(trees, x.shape[1])
    _sums(programs, starts, x, _stack(trees), _block_tiles(x), targets, values, parts)
    return parts[: len(trees)]


def _stack(trees: Trees) -> Tiles:
    return empty_tiles(1, trees.shape[1] // 2 + 1)


def _block_tiles(x: Tiles) -> int:
    """Several chunks if they fit: the longer a tree runs, the better its branches are predicted."""
    chunk_bytes = TILES_PER_CHUNK * x.shape[1] * WIDTH * x.itemsize
    return TILES_PER_CHUNK * min(max(BLOCK_BYTES // chunk_bytes, 1), 8)


@subroutine
def _run(program: Any, x: Tiles, stack: Tiles, out: Tiles, column: int) -> None:
    run_program(program, x, len(x), x.shape[1] * WIDTH, stack, out[0, column], out.shape[1] * WIDTH)


@compiled(types.void, PROGRAMS, STARTS, TILES, TILES, types.int64, TILES)
def _values(programs: Any, starts: Any, x: Tiles, stack: Tiles, block: int, out: Tiles) -> None:
    for tile in range(0, len(x), block):
        for tree in range(len(starts)):
            _run(programs[starts[tree]], x[tile : tile + block], stack, out[tile:], tree)


@compiled(types.void, PROGRAMS, STARTS, TILES, TILES, types.int64, TILES, TILES, PARTS)
def _sums(
    programs: Any,
    starts: Any,
    x: Tiles,
    stack: Tiles,
    block: int,
    targets: Tiles,
    values: Tiles,
    parts: Parts,
) -> None:
    n_targets, zero = targets.shape[1], np.int64(0)
    values[:] = 0.0
    for block_start in range(0, len(x), block):
        for first in range(0, len(starts), GROUP):
            for tile in range(block_start, min(block_start + block, len(x)), TILES_PER_CHUNK):
                chunk = slice(tile, tile + TILES_PER_CHUNK)
                for tree in range(first, min(first + GROUP, len(starts))):
                    _run(programs[starts[tree]], x[chunk], stack, values, tree - first)
                add_products(values, zero, targets[chunk], n_targets, parts[first:], zero)
                n_squared = parts.shape[1] - n_targets
                add_squared_products(
                    values, zero, targets[chunk], n_squared, parts[first:], n_targets
                )
