"""An averaged perceptron for each class, on standardised and clipped features."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.lanes import FLOAT, Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.tiles import TILES, WIDTH, Tiles

EPOCHS, CLIP = 20, 5.0
SIDE_BY_SIDE = 8  # perceptrons that learn in one vector

Singles = NDArray[np.float32]
_MATRIX, _VECTOR, _ROWS = types.float32[:, ::1], types.float32[::1], types.int64[::1]


def targets_for(codes: NDArray[Any], weights: NDArray[Any], n_classes: int) -> Singles:
    """[row][class]: the row's weight, negated for other classes, then zeros to fill a vector."""
    signed = np.where(codes[:, None] == np.arange(n_classes), 1, -1) * weights[:, None]
    return np.pad(signed.astype(np.float32), ((0, 0), (0, -n_classes % SIDE_BY_SIDE)))


def standardised(values: Tiles, n_rows: int) -> Singles:
    """[row][1, then each column]. A constant one becomes zeros."""
    features = np.ones((n_rows, 1 + values.shape[1]), np.float32)
    _standardise(values, features)
    return features


def train(features: Singles, targets: Singles, rows: NDArray[np.int64]) -> Singles:
    """Weights as [feature][class], averaged over every step of passes through `rows` in order."""
    current, average = np.zeros((2, features.shape[1], targets.shape[1]), np.float32)
    _train(features, targets, rows, np.empty(1, np.float32), current, average)
    return average


def classify(
    features: Singles, weights: Singles, rows: NDArray[np.int64], n_classes: int
) -> NDArray[np.int64]:
    """The class with the largest activation."""
    out = np.empty(len(rows), np.int64)
    _classify(features, weights, rows, n_classes, np.empty(weights.shape[1], np.float32), out)
    return out


@compiled(types.void, TILES, _MATRIX)
def _standardise(values: Tiles, out: Singles) -> None:
    n_rows = len(out)
    for column in range(values.shape[1]):
        total = squares = 0.0
        origin = np.float64(values[0, column, 0])
        for row in range(n_rows):
            value = values[row // WIDTH, column, row % WIDTH] - origin
            total, squares = total + value, squares + value * value
        mean, variance = origin + total / n_rows, squares / n_rows - (total / n_rows) ** 2
        scale = 1 / np.sqrt(variance) if variance > 1e-10 * (1 + mean * mean) else 0.0
        for row in range(n_rows):
            value = (values[row // WIDTH, column, row % WIDTH] - mean) * scale
            out[row, 1 + column] = min(CLIP, max(-CLIP, value))


def _each_lane(memory: Memory) -> Lanes:
    return Lanes.full(memory.code, memory.scalar(FLOAT), SIDE_BY_SIDE)


def _activation(row: Memory, n_features: ir.Value, weights: Memory, stride: ir.Value) -> Lanes:
    total = Variable(Lanes.full(row.code, 0, SIDE_BY_SIDE))
    for j in loop(row.code, n_features):
        weight = weights.at(j, stride).load(SIDE_BY_SIDE)
        total.set(weight.times_plus(_each_lane(row.at(j)), total.get()))
    return total.get()


@emitted
def _activate(
    code: ir.IRBuilder, row: Memory, n: ir.Value, weights: Memory, stride: ir.Value, out: Memory
) -> None:
    out.store(_activation(row, n, weights, stride))


@emitted
def _learn(
    code: ir.IRBuilder,
    row: Memory,
    n: ir.Value,
    targets: Memory,
    remaining: Memory,
    current: Memory,
    average: Memory,
    stride: ir.Value,
) -> None:
    """A change counts towards the average by the share of the steps that remain."""
    target = targets.load(SIDE_BY_SIDE)
    step = (_activation(row, n, current, stride) * target).where("<=", 0, target, 0)
    changes = (current, step), (average, step * _each_lane(remaining))
    for j in loop(code, n):
        value = _each_lane(row.at(j))
        for weights, change in changes:
            place = weights.at(j, stride)
            place.store(change.times_plus(value, place.load(SIDE_BY_SIDE)))


@compiled(types.void, _MATRIX, _MATRIX, _ROWS, _VECTOR, _MATRIX, _MATRIX)
def _train(x: Any, targets: Any, rows: Any, remaining: Any, current: Any, average: Any) -> None:
    n, stride = current.shape
    left, share = EPOCHS * len(rows), 1 / (EPOCHS * len(rows))
    for _ in range(EPOCHS):
        for row in rows:
            remaining[0] = left * share
            left -= 1
            for k in range(0, stride, SIDE_BY_SIDE):
                own = targets[row, k:]
                _learn(x[row], n, own, remaining, current[0, k:], average[0, k:], stride)


@compiled(types.void, _MATRIX, _MATRIX, _ROWS, types.int64, _VECTOR, _ROWS)
def _classify(x: Any, weights: Any, rows: Any, n_classes: int, scores: Any, out: Any) -> None:
    n, stride = weights.shape
    for index, row in enumerate(rows):
        for k in range(0, stride, SIDE_BY_SIDE):
            _activate(x[row], n, weights[0, k:], stride, scores[k:])
        best = 0
        for k in range(1, n_classes):
            best = k if scores[k] > scores[best] else best
        out[index] = best
