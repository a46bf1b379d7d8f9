"""Counting the rows on which a tree has the wrong sign."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.interpreter import PROGRAMS, STARTS, assemble, run_program
from parallelgp.kernel.lanes import Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.machine import BLOCK
from parallelgp.kernel.tiles import TILES, TILES_PER_CHUNK, WIDTH, Tiles, empty_tiles
from parallelgp.kernel.trees import Trees
from parallelgp.kernel.vocabulary import Vocabulary

Misses = NDArray[np.int64]
"""[tree][the weight of its wrong rows in UNITs, the chunks on which it is not finite]"""
UNIT = 2.0**-20


def count_misses(trees: Trees, x: Tiles, targets: Tiles, vocabulary: Vocabulary) -> Misses:
    """A row's one target is its weight, negated if the tree should not fire. `x` starts on a
    chunk, and each chunk's sum is rounded to an integer, so shards add exactly."""
    if targets.shape[:2] != (len(x), 1):
        raise ValueError("the targets do not match the rows")
    programs, starts = assemble(trees, x.shape[1], vocabulary.arities)
    stack, values = empty_tiles(1, trees.shape[1]), empty_tiles(min(len(x), BLOCK), 1)
    out, scratch = np.zeros((len(trees), 2), np.int64), np.empty(1, np.float32)
    _count(vocabulary.interpreter, programs, starts, x, targets, stack, values, scratch, out)
    return out


@emitted
def _missed(code: ir.IRBuilder, values: Memory, targets: Memory, n: ir.Value, out: Memory) -> None:
    """The weight of the wrong rows in `n` tiles, or NaN if a value is not finite."""
    running = Variable(Lanes.full(code, 0))
    for tile in loop(code, n):
        value, target = values.column(tile).load(), targets.column(tile).load()
        loss = value.where(">=", 0, -target, target)
        running.set(value.times_plus(0, running.get()) + loss.where(">", 0, loss, 0))
    total, width = running.get(), WIDTH
    while width := width // 2:
        total = total.pick(range(width)) + total.pick(range(width, 2 * width))
    out.store(total)


@compiled(
    types.void, types.int64, PROGRAMS, STARTS, *[TILES] * 4, types.float32[::1], types.int64[:, ::1]
)
def _count(
    interpreter: int,
    programs: Any,
    starts: Any,
    x: Tiles,
    targets: Tiles,
    stack: Tiles,
    values: Tiles,
    scratch: Any,
    out: Misses,
) -> None:
    stride = x.shape[1] * WIDTH
    for start in range(0, len(x), BLOCK):
        rows = x[start : start + BLOCK]
        for tree in range(len(starts)):
            program = programs[starts[tree]]
            run_program(interpreter, program, rows, len(rows), stride, stack, values, WIDTH)
            for tile in range(0, len(rows), TILES_PER_CHUNK):
                n_tiles = min(TILES_PER_CHUNK, len(rows) - tile)
                _missed(values[tile], targets[start + tile], n_tiles, scratch)
                if np.isfinite(scratch[0]):
                    out[tree, 0] += np.int64(np.float64(scratch[0]) / UNIT + 0.5)
                else:
                    out[tree, 1] += 1
