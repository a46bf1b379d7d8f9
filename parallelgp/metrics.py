"""Scores of a classifier. Those from counts merge exactly: add the counts of any split of the rows.

A true code outside 0 .. classes - 1 stands for a label that training never saw, and a
predicted one for an abstention.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Counts = NDArray[np.int64]


def confusion(true_codes: ArrayLike, predicted_codes: ArrayLike, n_classes: int) -> Counts:
    """Rows counted by [true, predicted] class.

    The extra last row is for unseen labels, and the extra last column for abstentions.
    """
    codes = (np.asarray(each, dtype=np.int64) for each in (true_codes, predicted_codes))
    true, predicted = (np.where(_seen(each, n_classes), each, n_classes) for each in codes)
    side = n_classes + 1
    counts = np.bincount(true * side + predicted, minlength=side * side)
    return counts.astype(np.int64).reshape(side, side)


def accuracy(counts: Counts) -> float:
    """Abstentions and rows with an unseen label count as wrong. NaN if there are no rows."""
    return float(share(counts[:-1].trace(), counts.sum()))


def abstention_rate(counts: Counts) -> float:
    return float(share(counts[:, -1].sum(), counts.sum()))


def recalls(counts: Counts) -> NDArray[np.float64]:
    """One for each class of the model, NaN for a class without rows."""
    return share(counts[:-1].diagonal(), counts[:-1].sum(axis=1))


def balanced_accuracy(counts: Counts) -> float:
    """The mean recall of the model's classes that have rows."""
    by_class = recalls(counts)
    return float(share(np.nansum(by_class), np.isfinite(by_class).sum()))


def log_loss(scores: ArrayLike, true_codes: ArrayLike, weights: ArrayLike | None = None) -> float:
    """The mean of -ln softmax(scores)[true class], over the rows whose label was seen."""
    scores, true = np.asarray(scores, dtype=np.float64), np.asarray(true_codes, dtype=np.int64)
    weights = np.ones(len(true)) if weights is None else np.asarray(weights, dtype=np.float64)
    counted = _seen(true, scores.shape[1]) & (weights != 0)
    # A row for each class, as NumPy is slow to reduce a short last axis.
    scores, true, weights = scores.T.compress(counted, axis=1), true[counted], weights[counted]
    with np.errstate(all="ignore"):
        scores -= scores.max(axis=0)
        losses = np.log(np.exp(scores).sum(axis=0)) - scores[true, np.arange(len(true))]
        return float(share((weights * losses).sum(), weights.sum()))


def wilson_interval(rate: float, cases: float, quantile: float) -> tuple[float, float]:
    square = quantile**2
    centre = (cases * rate + square / 2) / (cases + square)
    reach = quantile * math.sqrt(cases * rate * (1 - rate) + square / 4) / (cases + square)
    return max(centre - reach, 0.0), min(centre + reach, 1.0)


def _seen(codes: NDArray[np.int64], n_classes: int) -> NDArray[np.bool_]:
    return (codes >= 0) & (codes < n_classes)


def share(part: Any, whole: Any) -> NDArray[np.float64]:
    """NaN for 0 of 0."""
    with np.errstate(invalid="ignore"):
        return np.divide(part, whole)
