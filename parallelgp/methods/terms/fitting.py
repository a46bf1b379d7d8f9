"""Fitting the weights of a ridge softmax, by L-BFGS from the per-class Newton step."""

from collections import deque
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.kernel.quadratic import Matrices
from parallelgp.methods.terms.head import Floats
from parallelgp.methods.terms.passes import Basis, Slope

MAX_STEPS, MEMORY = 25, 8


class Fit(NamedTuple):
    weights: Floats
    slope: Slope
    penalised: float


def penalised_loss(slope: Slope, weights: Floats, ridges: Floats) -> float:
    loss = slope.loss + _dot(ridges * weights, weights) / 2
    return loss if np.isfinite(loss) else np.inf


def fit_weights(
    basis: Basis,
    starts: list[Floats],
    active: NDArray[np.bool_],
    inverses: Matrices,
    ridges: Floats,
    tolerance: float,
) -> Fit:
    """Improve the best of `starts` until a step is worth less than `tolerance` nats.

    `inverses` holds each class's inverse Hessian in the rows and columns of its active weights.
    """

    def assess(weights: Floats) -> tuple[Fit, Floats]:
        slope = basis.slope(weights)
        fit = Fit(weights, slope, penalised_loss(slope, weights, ridges))
        return fit, (slope.descent - ridges * weights) * active

    newton = _Newton(inverses, active)
    fit, descent = min(map(assess, starts), key=lambda assessed: assessed[0].penalised)
    history: deque[tuple[Floats, Floats, float]] = deque(maxlen=MEMORY)
    for _ in range(MAX_STEPS):
        step = _direction(descent, history, newton)
        promise = _dot(step, descent)
        if not promise > 2 * tolerance:
            break
        while (trial := assess(fit.weights + step))[0].penalised > fit.penalised - 0.05 * promise:
            step, promise = step * 0.3, promise * 0.3
            if promise < tolerance:
                return fit
        change = descent - trial[1]
        if (curvature := _dot(step, change)) > 0:
            history.append((step, change, curvature))
        fit, descent = trial
    return fit


class _Newton:
    """Multiplies by the inverse Hessians, of which it keeps only the active part."""

    def __init__(self, inverses: Matrices, active: NDArray[np.bool_]) -> None:
        self._classes = np.arange(len(active))[:, None]
        self._places = np.argsort(~active, axis=1, kind="stable")[:, : active.sum(axis=1).max()]
        rows, columns = self._places[:, :, None], self._places[:, None, :]
        used = active[self._classes, self._places]
        self._inverses = inverses[self._classes[:, :, None], rows, columns] * used[:, :, None]

    def __call__(self, vector: Floats) -> Floats:
        result, places = np.zeros_like(vector), (self._classes, self._places)
        result[places] = (self._inverses * vector[places][:, None, :]).sum(axis=2)
        return result


def _direction(
    descent: Floats, history: deque[tuple[Floats, Floats, float]], newton: _Newton
) -> Floats:
    shares = []
    for step, change, curvature in reversed(history):
        shares.append(_dot(step, descent) / curvature)
        descent = descent - shares[-1] * change
    direction = newton(descent)
    if history:
        _, change, curvature = history[-1]
        direction *= curvature / _dot(change, newton(change))
    for (step, change, curvature), part in zip(history, reversed(shares), strict=True):
        direction += (part - _dot(change, direction) / curvature) * step
    return direction


def _dot(a: Floats, b: Floats) -> float:
    """Not BLAS, whose order of addition may depend on its threads."""
    return float((a * b).sum())
