"""Counting the rows that forests get right. Where a tree fires is kept as a bit for each row."""

from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.interpreter import PROGRAMS, STARTS, assemble, run_program
from parallelgp.kernel.lanes import INDEX, Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.machine import BLOCK
from parallelgp.kernel.tiles import TILES, WIDTH, Tiles, empty_tiles
from parallelgp.kernel.trees import Trees
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.multitree.forests import BITS, Bits, Integers, to_bits

MISSES, FAULTS, HITS = range(3)
WEIGHT_UNIT = 2.0**-16


class Rows(NamedTuple):
    """Weights are whole numbers, held a binary digit at a time: sums are exact counts of bits."""

    x: Tiles
    members: Bits
    """By class."""
    planes: Bits
    """By binary digit that some weight has."""
    digits: Integers


_ROWS = types.NamedTuple((TILES, BITS, BITS, STARTS), Rows)


def whole_weights(weights: NDArray[np.float32]) -> Integers:
    return np.ceil(weights.astype(np.float64) / WEIGHT_UNIT).astype(np.int64)


def make_rows(x: Tiles, codes: Integers, weights: Integers, n_classes: int) -> Rows:
    present = int(np.bitwise_or.reduce(weights))
    digits = np.array([d for d in range(present.bit_length()) if present >> d & 1] or [0])
    members = np.array([to_bits(codes == label) for label in range(n_classes)])
    return Rows(x, members, np.array([to_bits(weights >> d & 1 > 0) for d in digits]), digits)


def count_hits(trees: Trees, forests: Integers, rows: Rows, vocabulary: Vocabulary) -> Integers:
    """`forests` has indices of `trees`, as [individual][OR-ed member][class]. For each individual:

    [MISSES][i]: the weight of the rows that tree i gets wrong.
    [FAULTS][i]: above 0 if tree i is not finite on some row, whatever its weight.
    [HITS][k]: the weight of rows whose own tree fires along with k others.
    """
    out = np.zeros((len(forests), 3, forests.shape[2]), np.int64)
    programs, starts = assemble(trees, rows.x.shape[1], vocabulary.arities)
    n_words = -(-min(len(rows.x), BLOCK) * WIDTH // 64)
    fires = np.zeros((len(trees), n_words), np.uint64)
    faults = np.zeros(len(trees), np.int64)
    spare = np.empty((forests.shape[2] + 4, n_words), np.uint64)
    stack, values = empty_tiles(1, trees.shape[1]), empty_tiles(min(len(rows.x), BLOCK), 1)
    for start in range(0, len(rows.x), BLOCK):
        x = rows.x[start : start + BLOCK]
        _fire(vocabulary.interpreter, programs, starts, x, stack, values, fires, faults)
        _count(forests, fires, rows, start * WIDTH // 64, spare, out)
    out[:, FAULTS] = faults[forests].sum(axis=1)
    return out


@emitted
def _signs(
    code: ir.IRBuilder, values: Memory, n_tiles: ir.Value, fires: Memory, faults: Memory
) -> None:
    whole = ir.IntType(WIDTH)
    out, zero = code.bitcast(fires.pointer, whole.as_pointer()), Lanes.full(code, 0)
    poison = Variable(zero)  # turns to NaN where a value is not finite
    for tile in loop(code, n_tiles):
        value = values.column(tile).load()
        signs = code.bitcast(code.fcmp_ordered(">=", value.value, zero.value), whole)
        code.store(signs, code.gep(out, [tile]), align=4)
        poison.set(value.times_plus(zero, poison.get()))
    bad = code.bitcast(code.fcmp_unordered("!=", poison.get().value, zero.value), whole)
    is_bad = code.zext(code.icmp_unsigned("!=", bad, whole(0)), INDEX)
    code.store(code.or_(faults.scalar(), is_bad), faults.pointer)


@intrinsic
def _ones(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, code, __, values: code.ctpop(values[0])


@compiled(types.void, types.int64, PROGRAMS, STARTS, TILES, TILES, TILES, BITS, STARTS)
def _fire(
    interpreter: int,
    programs: Any,
    starts: Any,
    x: Tiles,
    stack: Tiles,
    values: Tiles,
    fires: Bits,
    faults: Integers,
) -> None:
    for tree in range(len(starts)):
        program = programs[starts[tree]]
        run_program(interpreter, program, x, len(x), x.shape[1] * WIDTH, stack, values, WIDTH)
        _signs(values, len(x), fires[tree], faults[tree:])


@subroutine
def _weigh(chosen: Bits, rows: Rows, first: int, n_words: int) -> int:
    weight = 0
    for index in range(len(rows.digits)):
        plane, ones = rows.planes[index, first:], 0
        for at in range(n_words):
            ones += _ones(chosen[at] & plane[at])
        weight += ones << rows.digits[index]
    return weight


@compiled(
    types.void, types.int64[:, :, ::1], BITS, _ROWS, types.int64, BITS, types.int64[:, :, ::1]
)
def _count(
    forests: Integers, fires: Bits, rows: Rows, first: int, spare: Bits, out: Integers
) -> None:
    """Add the block of rows from the word `first` on."""
    n_words = min(fires.shape[1], rows.members.shape[1] - first)
    fired, own, chosen = spare[0], spare[1], spare[2]
    over = spare[3:]  # over[k]: the rows where more than k trees fire
    for index in range(len(forests)):
        spare[:] = 0
        for label in range(forests.shape[2]):
            a, b = fires[forests[index, 0, label]], fires[forests[index, -1, label]]
            members = rows.members[label, first:]
            for at in range(n_words):
                fired[at] = a[at] | b[at]
            for at in range(n_words):
                own[at] |= fired[at] & members[at]
            for at in range(n_words):
                chosen[at] = fired[at] ^ members[at]
            out[index, MISSES, label] += _weigh(chosen, rows, first, n_words)
            for k in range(label, -1, -1):
                more, fewer = over[k], over[k - 1] if k else fired
                for at in range(n_words):
                    more[at] |= fewer[at] & fired[at]
        for k in range(len(over) - 1):
            fewer, more = over[k], over[k + 1]
            for at in range(n_words):
                chosen[at] = own[at] & fewer[at] & ~more[at]
            out[index, HITS, k] += _weigh(chosen, rows, first, n_words)
