"""The log loss of a sparse linear softmax model, with its derivatives by row."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.functions import exp, maximum, plain_log
from parallelgp.kernel.lanes import Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.tiles import TILES, Tiles, empty_tiles

LABEL, WEIGHT = range(2)  # the columns of the label tiles
LOSS, MISFIT, ERROR = -3, -2, -1  # the columns that follow the residuals
_LOWEST_SCORE = -30.0  # below the best; lower ones would lead to slow denormal numbers
# A row that is confidently wrong has almost no curvature, which would invite a huge step.
_LEAST_CURVATURE = 0.1


def softmax_rows(z: Tiles, weights: NDArray[np.float64], labels: Tiles) -> tuple[Tiles, Tiles]:
    """Each row's residuals w(y - p), then LOSS, MISFIT and ERROR; and its curvatures w p(1 - p).

    A row counts as an ERROR unless its own class gets over half of the probability.
    `weights` has a row per score. A single score belongs to class 1, against a score of 0.
    """
    n_scores = len(weights)
    if weights.shape[1] != z.shape[1] or len(labels) != len(z):
        raise ValueError("the weights or labels do not match the columns")
    residuals, curvatures = empty_tiles(len(z), n_scores - LOSS), empty_tiles(len(z), n_scores)
    starts, columns = np.empty(n_scores + 1, np.int64), np.empty(weights.size, np.int64)
    values = np.empty(weights.size, np.float32)
    _softmax_rows(z, weights, starts, columns, values, labels, residuals, curvatures)
    return residuals, curvatures


@subroutine
def _list_nonzero(weights: Any, starts: Any, columns: Any, values: Any) -> None:
    starts[0] = count = 0
    for k in range(len(weights)):
        for column in range(weights.shape[1]):
            columns[count], values[count] = column, weights[k, column]
            count += weights[k, column] != 0
        starts[k + 1] = count


@emitted
def _weighted_sum(
    code: ir.IRBuilder, z: Memory, columns: Memory, values: Memory, count: ir.Value, out: Memory
) -> None:
    result = Variable(Lanes.full(code, 0))
    for i in loop(code, count):
        column = z.column(columns.at(i).scalar()).load()
        result.set(column.times_plus(values.at(i).splat(), result.get()))
    out.store(result.get())


@emitted
def _derivatives(
    code: ir.IRBuilder, n_scores: ir.Value, labels: Memory, residuals: Memory, curvatures: Memory
) -> None:
    """The scores arrive in `residuals`."""
    is_binary = code.icmp_signed("==", n_scores, n_scores.type(1))
    binary = Lanes.full(code, code.uitofp(is_binary, ir.FloatType()))
    label, weight = labels.column(LABEL).load() - binary, labels.column(WEIGHT).load()

    def is_label(score: ir.Value) -> Lanes:
        return label.where("==", Lanes.full(code, code.sitofp(score, ir.FloatType())), 1, 0)

    best, own = Variable(binary.where(">", 0, 0, -np.inf)), Variable(binary.like(0))
    for k in loop(code, n_scores):
        score = residuals.column(k).load()
        best.set(maximum(best.get(), score))
        own.set(score.times_plus(is_label(k), own.get()))
    whole = Variable(binary * exp(maximum(-abs(best.get()), _LOWEST_SCORE)))
    for k in loop(code, n_scores):
        odds = exp(maximum(residuals.column(k).load() - best.get(), _LOWEST_SCORE))
        residuals.column(k).store(odds)
        whole.set(whole.get() + odds)
    reciprocal, misfit = 1.0 / whole.get(), Variable(binary.like(0))
    for k in loop(code, n_scores):
        p = residuals.column(k).load() * reciprocal
        error = is_label(k) - p
        residuals.column(k).store(weight * error)
        curvatures.column(k).store(weight * maximum(p - p * p, _LEAST_CURVATURE * abs(error)))
        misfit.set(misfit.get() + abs(error))
    extras = residuals.column(n_scores).column(-LOSS)
    loss = plain_log(whole.get()) + (best.get() - own.get())
    extras.column(LOSS).store(weight * loss)
    extras.column(ERROR).store(loss.where(">", 0.693, weight, 0))
    extras.column(MISFIT).store(weight * misfit.get())


@compiled(
    types.void,
    TILES,
    types.float64[:, :],
    types.int64[::1],
    types.int64[::1],
    types.float32[::1],
    TILES,
    TILES,
    TILES,
)
def _softmax_rows(
    z: Tiles,
    weights: Any,
    starts: Any,
    columns: Any,
    values: Any,
    labels: Tiles,
    residuals: Tiles,
    curvatures: Tiles,
) -> None:
    _list_nonzero(weights, starts, columns, values)
    for tile in range(len(z)):
        for k in range(len(starts) - 1):
            first, count = starts[k], starts[k + 1] - starts[k]
            _weighted_sum(z[tile], columns[first:], values[first:], count, residuals[tile, k])
        _derivatives(len(starts) - 1, labels[tile], residuals[tile], curvatures[tile])
