"""Which rule is strongest on each row, and which rules earn their keep."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.lanes import Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.machine import BLOCK
from parallelgp.kernel.tiles import TILES, WIDTH, Tiles
from parallelgp.methods.fuzzy.rules import RULES, Rules

WRONG, RIGHT = 0, 1
UNIT = 2.0**24  # weights are counted in whole parts of this, so that they add exactly

Wins = NDArray[np.int64]
"""[individual][class][rule][WRONG, RIGHT]: the weight of the rows on which a rule is strongest."""


def count_wins(rules: Rules, x: Tiles, labels: Tiles) -> Wins:
    count, n_classes, n_rules, room = rules.shape
    wins, slots = np.zeros((count, n_classes * n_rules, 2), np.int64), n_classes * n_rules
    program = np.empty(slots * (room + 1), np.int32), np.empty(slots * (2 * room + 1), np.float32)
    rows = np.empty((2, BLOCK, WIDTH), np.int64)
    _count_wins(rules, x, labels, *program, rows, np.empty(WIDTH, np.float32), wins)
    return wins.reshape(count, n_classes, n_rules, 2)


def worth_keeping(rules: Rules, wins: Wins) -> NDArray[np.bool_]:
    """Rules that win some rows, no more of them wrongly than rightly; and each class's best."""
    right, margins = wins[..., RIGHT], wins[..., RIGHT] - wins[..., WRONG]
    kept = (right > 0) & (margins >= 0)
    bare = np.nonzero(~kept.any(axis=2))
    present = rules["width"][..., 0][bare] > 0
    kept[*bare, np.where(present, margins[bare], -np.inf).argmax(axis=1)] = True
    return kept


def cleaned(rules: Rules, kept: NDArray[np.bool_]) -> Rules:
    return (rules.view(np.uint8) * kept[..., None]).view(rules.dtype)


@emitted
def _strongest(
    code: ir.IRBuilder, n_rules: ir.Value, whole: Memory, real: Memory, x: Memory, out: Memory
) -> None:
    """For one tile. Minus the logarithm of a rule's strength is a sum of squares."""
    least, winner = Variable(Lanes.full(code, np.inf)), Variable(real.splat())
    wholes, reals = Variable(whole), Variable(real)
    for _ in loop(code, n_rules):
        columns, numbers = wholes.get().at(1), reals.get().at(1)
        n_clauses, slot = wholes.get().scalar(), reals.get().splat()
        distance = Variable(Lanes.full(code, 0))
        for at in loop(code, n_clauses):
            scale, shift = numbers.at(at, 2).splat(), numbers.at(at, 2).at(1).splat()
            offset = x.column(columns.at(at).scalar()).load().times_plus(scale, shift)
            distance.set(offset.times_plus(offset, distance.get()))
        winner.set(distance.get().where("<", least.get(), slot, winner.get()))
        least.set(distance.get().where("<", least.get(), distance.get(), least.get()))
        wholes.set(columns.at(n_clauses))
        reals.set(numbers.at(n_clauses, 2))
    out.store(winner.get())


@subroutine
def _assemble(individual: Rules, whole: Any, real: Any) -> int:
    """Write each rule's length and columns to `whole`, and its slot, scales and shifts to `real`."""
    n_classes, n_slots, room = individual.shape
    n_rules = n_whole = n_real = 0
    for label in range(n_classes):
        for slot in range(n_slots):
            rule, n = individual[label, slot], 0
            while n < room and rule[n]["width"] > 0:
                whole[n_whole + 1 + n] = rule[n]["column"]
                real[n_real + 1 + 2 * n] = 1 / rule[n]["width"]
                real[n_real + 2 + 2 * n] = -rule[n]["centre"] / rule[n]["width"]
                n += 1
            if n:
                whole[n_whole], real[n_real] = n, label * n_slots + slot
                n_rules, n_whole, n_real = n_rules + 1, n_whole + 1 + n, n_real + 1 + 2 * n
    return n_rules


_FLOATS, _COUNTS = types.float32[::1], types.int64[:, :, ::1]


@compiled(types.void, RULES, TILES, TILES, types.int32[::1], _FLOATS, _COUNTS, _FLOATS, _COUNTS)
def _count_wins(
    rules: Rules, x: Tiles, labels: Tiles, whole: Any, real: Any, rows: Any, slots: Any, wins: Wins
) -> None:
    n_slots = np.uint64(rules.shape[2])
    first_slots, weights = rows[0], rows[1]
    for start in range(0, len(x), BLOCK):
        n_tiles = min(BLOCK, len(x) - start)
        for tile in range(n_tiles):
            for lane in range(WIDTH):
                first_slots[tile, lane] = labels[start + tile, 0, lane] * n_slots
                weights[tile, lane] = np.ceil(labels[start + tile, 1, lane] * UNIT)
        for index in range(len(rules)):
            n_rules, tally = _assemble(rules[index], whole, real), wins[index]
            for tile in range(n_tiles):
                _strongest(n_rules, whole, real, x[start + tile], slots)
                for lane in range(WIDTH):
                    slot = np.uint64(np.uint32(slots[lane]))
                    is_right = slot - np.uint64(first_slots[tile, lane]) < n_slots
                    tally[slot, np.uint64(is_right)] += weights[tile, lane]
