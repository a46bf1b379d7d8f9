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

WRONG, RIGHT, MARGIN = range(3)
UNIT = 2.0**24  # weights are counted in whole parts of this, so that they add exactly
_FAR = 1e30

Wins = NDArray[np.int64]
"""[individual][class][rule][WRONG, RIGHT, MARGIN], over the rows on which a rule is strongest.

The first two are sums of weights. A row's margin is (other - own) / (other + own), for its
distances from the nearest rule of its own class and of any other.
"""


def count_wins(rules: Rules, x: Tiles, labels: Tiles) -> Wins:
    count, n_classes, n_rules, room = rules.shape
    wins, slots = np.zeros((count, n_classes * n_rules, 3), np.int64), n_classes * n_rules
    program = np.empty(slots * (room + 2), np.int32), np.empty(slots * (2 * room + 1), np.float32)
    rows = np.empty((2, BLOCK, WIDTH), np.int64)
    _count_wins(rules, x, labels, *program, rows, np.empty(2 * WIDTH, np.float32), wins)
    return wins.reshape(count, n_classes, n_rules, 3)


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


def _lesser(a: Lanes, b: Lanes) -> Lanes:
    return a.where("<", b, a, b)


@emitted
def _strongest(
    code: ir.IRBuilder,
    n_classes: ir.Value,
    whole: Memory,
    real: Memory,
    x: Memory,
    labels: Memory,
    out: Memory,
) -> None:
    """A tile's winners and margins. A distance is minus the logarithm of a rule's strength."""
    far = Lanes.full(code, _FAR)
    least, own, other, winner = Variable(far), Variable(far), Variable(far), Variable(real.splat())
    wholes, reals, label = Variable(whole), Variable(real), Variable(far.like(0))
    for _ in loop(code, n_classes):
        n_rules, nearest = wholes.get().scalar(), Variable(far)
        wholes.set(wholes.get().at(1))
        for _ in loop(code, n_rules):
            columns, numbers = wholes.get().at(1), reals.get().at(1)
            n_clauses, slot = wholes.get().scalar(), reals.get().splat()
            distance = Variable(far.like(0))
            for at in loop(code, n_clauses):
                scale, shift = numbers.at(at, 2).splat(), numbers.at(at, 2).at(1).splat()
                offset = x.column(columns.at(at).scalar()).load().times_plus(scale, shift)
                distance.set(offset.times_plus(offset, distance.get()))
            winner.set(distance.get().where("<", least.get(), slot, winner.get()))
            least.set(_lesser(distance.get(), least.get()))
            nearest.set(_lesser(distance.get(), nearest.get()))
            wholes.set(columns.at(n_clauses))
            reals.set(numbers.at(n_clauses, 2))
        rival = _lesser(nearest.get(), other.get())
        own.set(labels.load().where("==", label.get(), nearest.get(), own.get()))
        other.set(labels.load().where("==", label.get(), other.get(), rival))
        label.set(label.get() + 1)
    out.store(winner.get())
    out.column(1).store((other.get() - own.get()) / (other.get() + own.get() + 1 / _FAR))


@subroutine
def _assemble(individual: Rules, whole: Any, real: Any) -> None:
    """`whole` gets each class's rule count, then each of its rules' length and columns.

    `real` gets each rule's slot, then a scale and a shift for each clause.
    """
    n_classes, n_slots, room = individual.shape
    n_whole = n_real = 0
    for label in range(n_classes):
        head, whole[n_whole] = n_whole, 0
        n_whole += 1
        for slot in range(n_slots):
            rule, n = individual[label, slot], 0
            while n < room and rule[n]["width"] > 0:
                whole[n_whole + 1 + n] = rule[n]["column"]
                real[n_real + 1 + 2 * n] = 1 / rule[n]["width"]
                real[n_real + 2 + 2 * n] = -rule[n]["centre"] / rule[n]["width"]
                n += 1
            if n:
                whole[n_whole], real[n_real] = n, label * n_slots + slot
                n_whole, n_real = n_whole + 1 + n, n_real + 1 + 2 * n
                whole[head] += 1


_FLOATS, _COUNTS = types.float32[::1], types.int64[:, :, ::1]


@compiled(types.void, RULES, TILES, TILES, types.int32[::1], _FLOATS, _COUNTS, _FLOATS, _COUNTS)
def _count_wins(
    rules: Rules, x: Tiles, labels: Tiles, whole: Any, real: Any, rows: Any, found: Any, wins: Wins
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
            _assemble(rules[index], whole, real)
            tally = wins[index]
            for tile in range(n_tiles):
                _strongest(
                    rules.shape[1], whole, real, x[start + tile], labels[start + tile], found
                )
                for lane in range(WIDTH):
                    slot = np.uint64(np.uint32(found[lane]))
                    is_right = slot - np.uint64(first_slots[tile, lane]) < n_slots
                    tally[slot, np.uint64(is_right)] += weights[tile, lane]
                    tally[slot, MARGIN] += np.int64(weights[tile, lane] * found[WIDTH + lane])
