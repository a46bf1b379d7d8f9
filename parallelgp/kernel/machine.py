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
from parallelgp.kernel.vocabulary import BUILT_IN, Vocabulary

# A tree runs on this many tiles at a go: enough for the CPU to learn its branches, yet few enough
# to stay in cache for the next tree. It changes the speed, never a result.
BLOCK = 5 * TILES_PER_CHUNK
BATCH = 2 * GROUP  # trees that take turns on a tile, while it is in the fastest cache


def tree_values(trees: Trees, x: Tiles, vocabulary: Vocabulary = BUILT_IN) -> Tiles:
    """A column for each tree."""
    out = empty_tiles(len(x), len(trees))
    programs, starts = assemble(trees, x.shape[1], vocabulary.arities)
    _values(vocabulary.interpreter, programs, starts, x, _stack(trees), out)
    return out


def tree_sums(
    trees: Trees, x: Tiles, targets: Tiles, n_squared: int, vocabulary: Vocabulary = BUILT_IN
) -> Parts:
    """For each tree f, the sums of f * t for every target t, then of f * f * t for the first few.

    The values never leave the cache. `x` starts on a chunk; `targets` are padded with zeros.
    """
    if len(targets) != len(x) or n_squared > targets.shape[1]:
        raise ValueError("the targets do not match the rows")
    parts = zero_parts(len(trees), targets.shape[1] + n_squared)
    values = empty_tiles(min(len(x), BLOCK), min(len(trees), BATCH))
    programs, starts = assemble(trees, x.shape[1], vocabulary.arities, BATCH)
    _sums(vocabulary.interpreter, programs, starts, x, _stack(trees), targets, values, parts)
    return parts[: len(trees)]


def _stack(trees: Trees) -> Tiles:
    return empty_tiles(1, trees.shape[1])


@subroutine
def _run(interpreter: int, program: Any, x: Tiles, stack: Tiles, out: Tiles, column: int) -> None:
    stride, out_stride = x.shape[1] * WIDTH, out.shape[1] * WIDTH
    run_program(interpreter, program, x, len(x), stride, stack, out[0, column], out_stride)


@compiled(types.void, types.int64, PROGRAMS, STARTS, TILES, TILES, TILES)
def _values(
    interpreter: int, programs: Any, starts: Any, x: Tiles, stack: Tiles, out: Tiles
) -> None:
    for tile in range(0, len(x), BLOCK):
        for tree in range(len(starts)):
            _run(
                interpreter, programs[starts[tree]], x[tile : tile + BLOCK], stack, out[tile:], tree
            )


@compiled(types.void, types.int64, PROGRAMS, STARTS, TILES, TILES, TILES, TILES, PARTS)
def _sums(
    interpreter: int,
    programs: Any,
    starts: Any,
    x: Tiles,
    stack: Tiles,
    targets: Tiles,
    values: Tiles,
    parts: Parts,
) -> None:
    n_targets, zero = targets.shape[1], np.int64(0)
    n_squared = parts.shape[1] - n_targets
    for start in range(0, len(x), BLOCK):
        rows = x[start : start + BLOCK]
        for first in range(0, len(starts), BATCH):
            _run(interpreter, programs[starts[first]], rows, stack, values, zero)
            for tile in range(0, len(rows), TILES_PER_CHUNK):
                chunk = targets[start + tile : start + tile + TILES_PER_CHUNK]
                for column in range(0, min(BATCH, len(starts) - first), GROUP):
                    out = parts[first + column :]
                    add_products(values[tile:], column, chunk, n_targets, out, zero)
                    add_squared_products(values[tile:], column, chunk, n_squared, out, n_targets)
