"""Drawing a whole population at the judged size, compiled.

It is float64, as `Texture.draw` is: in float32 a search would find textures in rounding errors.
Only a sine's last bit or two may differ from NumPy's.
"""

import math
from typing import Any

import numpy as np
from numba import types

from parallelgp.expression.rounding import round_to_digits
from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.lanes import Memory, emitted
from parallelgp.kernel.tiles import REGISTER
from parallelgp.kernel.trees import CONSTANT, KINDS, LEAF, TREES, Trees, length
from parallelgp.textures.drawing import DIGITS, JUDGED_SIDE, coordinates
from parallelgp.textures.statistics import Greys

FUNCTIONS = ("add", "sub", "mul", "div", "sin", "cos")
ADD, SUB, MUL, DIV, SIN, COS = (KINDS[name] for name in FUNCTIONS)
BLOCK = 256  # pixels at a time, so that the stack stays in the first cache
STEP = 2 * REGISTER  # float64 values in four registers
HUGE = 2.0**40  # from here an angle goes to the C library, which can still count its turns
PI_REST = math.sin(math.pi)  # what float64 leaves out of pi
SERIES = [(-1) ** n / math.factorial(2 * n + 1) for n in range(1, 11)]


def paint(trees: Trees) -> Greys:
    """As [tree][row][column]. A leaf must be just x or y, and a call one of `FUNCTIONS`."""
    is_constant, constants = trees["kind"] == CONSTANT, np.zeros(trees.shape)
    distinct, places = np.unique(trees["scale"][is_constant], return_inverse=True)
    rounded = [round_to_digits(each, DIGITS) for each in distinct.tolist()]
    constants[is_constant] = np.array(rounded)[places]
    leaves = np.reshape(np.meshgrid(*[coordinates(JUDGED_SIDE)] * 2), (2, -1, BLOCK))
    greys = np.empty((len(trees), leaves.shape[1], BLOCK), np.uint8)
    _paint(np.ascontiguousarray(trees), constants, leaves, np.empty((trees.shape[1], BLOCK)), greys)
    return greys.reshape(-1, JUDGED_SIDE, JUDGED_SIDE)


@emitted
def _quick_wave(code: Any, values: Memory, at: Any, name: str) -> None:
    """The sine or cosine of `STEP` values, in place. A huge one is left as it is."""
    x, lead = values.at(at).load(STEP), 0.5 * (name == "cos")
    halves = x.times_plus(1 / math.pi, lead).call("rint")  # of a turn; each changes the sign
    back = lead - halves
    angle = back.call("fma", PI_REST, back.call("fma", math.pi, x))
    angle = (halves * 0.5).where("==", (halves * 0.5).call("rint"), angle, -angle)
    square, series = angle * angle, x.like(SERIES[-1])
    for coefficient in reversed(SERIES[:-1]):
        series = series.times_plus(square, coefficient)
    values.at(at).store(abs(x).where("<", HUGE, series.times_plus(square * angle, angle), x))


@subroutine
def _wave(values: Any, kind: int) -> None:
    n_huge = 0
    for at in range(BLOCK):
        n_huge += abs(values[at]) >= HUGE
    for at in range(0, BLOCK, STEP):
        if kind == SIN:
            _quick_wave(values, at, "sin")
        else:
            _quick_wave(values, at, "cos")
    for at in range(BLOCK if n_huge else 0):
        if abs(values[at]) >= HUGE:
            values[at] = math.sin(values[at]) if kind == SIN else math.cos(values[at])


@subroutine
def _combine(a: Any, b: Any, kind: int) -> None:
    """The compiler makes a vector loop of each branch."""
    for at in range(BLOCK):
        if kind == ADD:
            a[at] += b[at]
        elif kind == SUB:
            a[at] -= b[at]
        elif kind == MUL:
            a[at] *= b[at]
        else:
            a[at] /= b[at]


@subroutine
def _evaluate(tree: Trees, constants: Any, leaves: Any, block: int, stack: Any) -> None:
    """The values end up at the bottom of the stack."""
    top = -1
    for position in range(length(tree)):
        kind = tree[position]["kind"]
        if kind == LEAF:
            top += 1
            leaf, values = leaves[tree[position]["column"], block], stack[top]
            for at in range(BLOCK):
                values[at] = leaf[at]
        elif kind == CONSTANT:
            top += 1
            stack[top] = constants[position]
        elif kind in (SIN, COS):
            _wave(stack[top], kind)
        else:
            top -= 1
            _combine(stack[top], stack[top + 1], kind)


@compiled(
    types.void,
    TREES.copy(readonly=True),
    types.float64[:, ::1],
    types.float64[:, :, ::1],
    types.float64[:, ::1],
    types.uint8[:, :, ::1],
)
def _paint(trees: Trees, constants: Any, leaves: Any, stack: Any, greys: Any) -> None:
    for tree in range(len(trees)):
        for block in range(leaves.shape[1]):
            _evaluate(trees[tree], constants[tree], leaves, block, stack)
            values, out = stack[0], greys[tree, block]
            _wave(values, SIN)
            for at in range(BLOCK):
                grey = np.rint(127.5 * (1 + values[at]))
                out[at] = np.int32(grey if grey > 0 else 0.0)
