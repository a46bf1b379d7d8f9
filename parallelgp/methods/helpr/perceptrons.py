"""An averaged perceptron for each class, on standardised and clipped features."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.lanes import FLOAT, Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.tiles import TILES, WIDTH, Tiles

EPOCHS, CLIP = 20, 5.0
ROUNDS = 4  # of measuring a feature's spread
WILD = 10  # outliers are set aside if they widen the spread by this factor
SIDE_BY_SIDE = 8  # perceptrons that learn in one vector

Singles = NDArray[np.float32]
_MATRIX, _VECTOR, _ROWS = types.float32[:, ::1], types.float32[::1], types.int64[::1]
_DOUBLES = types.float64[::1]


def targets_for(codes: NDArray[Any], weights: NDArray[Any], n_classes: int) -> Singles:
    """[row][class]: the row's weight, negated for other classes, then zeros to fill a vector."""
    signed = np.where(codes[:, None] == np.arange(n_classes), 1, -1) * weights[:, None]
    return np.pad(signed.astype(np.float32), ((0, 0), (0, -n_classes % SIDE_BY_SIDE)))


def standardised(values: Tiles, n_rows: int) -> Singles:
    """[row][1, then each column]. A constant one becomes zeros."""
    features = np.ones((n_rows, 1 + values.shape[1]), np.float32)
    _standardise(values, np.empty(n_rows), features)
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


@subroutine
def _moments(values: Any) -> tuple[float, float]:
    """Outliers are set aside round by round, if they would flatten all the other values."""
    mean, spread, reach, n_before, of_all = 0.0, 0.0, np.inf, 0, (0.0, 0.0)
    for _ in range(ROUNDS):
        n, total, squares, farthest = 0, 0.0, 0.0, 0.0
        for value in values:
            if abs(value - mean) <= reach:
                n, total = n + 1, total + value
        if n == n_before:
            break
        centre = total / n
        for value in values:
            if abs(value - mean) <= reach:
                squares += (value - centre) ** 2
                farthest = max(farthest, abs(value - centre))
        if not squares / n > 1e-24 * centre**2:  # the outliers were all that varied
            break
        mean, spread, n_before = centre, np.sqrt(squares / n), n
        reach, of_all = CLIP * spread, (mean, spread) if n == len(values) else of_all
        if farthest <= reach:
            break
    return (mean, spread) if WILD * spread < of_all[1] else of_all


@compiled(types.UniTuple(types.float64, 2), _DOUBLES)
def mean_and_spread(values: Any) -> tuple[float, float]:
    """The spread is 0 if the values are constant."""
    return _moments(values)


@compiled(types.void, TILES, _DOUBLES, _MATRIX)
def _standardise(values: Tiles, own: Any, out: Singles) -> None:
    for column in range(values.shape[1]):
        for row in range(len(own)):
            own[row] = values[row // WIDTH, column, row % WIDTH]
        mean, spread = _moments(own)
        scale = 1 / spread if spread**2 > 1e-10 * (1 + mean * mean) else 0.0
        for row in range(len(own)):
            out[row, 1 + column] = min(CLIP, max(-CLIP, (own[row] - mean) * scale))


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
