"""Metrics from sums that add over folds, so that a fold may be tiny or lack a class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.metrics import share

Tally = NDArray[np.float64]
"""These sums, each with an entry per class."""
ROWS, HITS, CALLS, ABSTENTIONS, LOSS, WINS, PAIRS = range(7)
HITS_BY_HITS, HITS_BY_ROWS, ROWS_BY_ROWS = range(7, 10)  # each group's product of these counts
LEAST_PROBABILITY = np.finfo(np.float64).eps  # as in scikit-learn, so that the loss is finite


def tally(
    true: NDArray[Any],
    predicted: NDArray[Any],
    probabilities: NDArray[Any],
    groups: NDArray[Any] | None = None,
) -> Tally:
    """A prediction of -1 is an abstention. `groups` are numbered from 0."""
    n_classes = probabilities.shape[1]
    sums = np.zeros((ROWS_BY_ROWS + 1, n_classes))
    counted = true, true[true == predicted], predicted[predicted >= 0], true[predicted < 0]
    sums[[ROWS, HITS, CALLS, ABSTENTIONS]] = [np.bincount(c, None, n_classes) for c in counted]
    of_truth = np.maximum(probabilities[np.arange(len(true)), true], LEAST_PROBABILITY)
    sums[LOSS] = np.bincount(true, -np.log(of_truth), n_classes)
    # Only rows of one fold are compared: different models' probabilities need not be on a par.
    for code in np.unique(true):
        own, others = probabilities[true == code, code], np.sort(probabilities[true != code, code])
        below, up_to = others.searchsorted(own, "left"), others.searchsorted(own, "right")
        sums[[WINS, PAIRS], code] = (below + up_to).sum() / 2, len(own) * len(others)
    groups = np.arange(len(true)) if groups is None else groups.astype(np.int64)
    cells, places, rows = np.unique(
        groups * n_classes + true, return_inverse=True, return_counts=True
    )
    hits, products = np.bincount(places, true == predicted), sums[HITS_BY_HITS:]
    products[:] = [
        np.bincount(cells % n_classes, p, n_classes) for p in (hits**2, hits * rows, rows**2)
    ]
    return sums


def scores(sums: Tally, positive: int | None) -> dict[str, float]:
    """NaN where a metric is undefined. An abstention is an error in all that count labels."""
    rows, n_rows = sums[ROWS], sums[ROWS].sum()
    agreement, by_chance = sums[HITS].sum() * n_rows, (rows * sums[CALLS]).sum()
    found = {
        "accuracy": share(sums[HITS].sum(), n_rows),
        "balanced_accuracy": _mean_share(sums[HITS], rows),
        "kappa": share(agreement - by_chance, n_rows**2 - by_chance),
        "auc": _mean_share(sums[WINS], sums[PAIRS]),
        "log_loss": share(sums[LOSS].sum(), n_rows),
    }
    if positive is not None:
        own, others = sums[:, positive], np.delete(sums, positive, axis=1).sum(axis=1)
        errors = own[CALLS] - own[HITS] + others[ABSTENTIONS]
        found["sensitivity"] = share(own[HITS], own[ROWS])
        found["specificity"] = share(others[ROWS] - errors, others[ROWS])
    return {name: float(value) for name, value in found.items()}


def design_effect(sums: Tally) -> float:
    """How many rows are worth one independent row, as a group's rows are right or wrong together.

    If no class has both hits and misses, nothing shows that groups do not fare alike throughout.
    """
    sums = sums[:, sums[ROWS] > 0]
    recalls = sums[HITS] / sums[ROWS]
    if not (if_independent := (sums[HITS] * (1 - recalls)).sum()):
        return float(sums[ROWS_BY_ROWS].sum() / sums[ROWS].sum())
    scatter = sums[HITS_BY_HITS] - recalls * (2 * sums[HITS_BY_ROWS] - recalls * sums[ROWS_BY_ROWS])
    return max(1.0, float(scatter.sum() / if_independent))


def sample_sizes(by_class: NDArray[Any], positive: int | None) -> dict[str, float]:
    """For each bounded metric, the rows that a plain proportion of the same precision has."""
    present, total = by_class[by_class > 0], by_class.sum()
    balanced = len(present) ** 2 / (1 / present).sum()
    sizes = {"accuracy": total} | dict.fromkeys(("balanced_accuracy", "kappa", "auc"), balanced)
    if positive is not None:
        sizes |= {"sensitivity": by_class[positive], "specificity": total - by_class[positive]}
    return sizes


def _mean_share(parts: NDArray[Any], wholes: NDArray[Any]) -> Any:
    present = wholes > 0
    return share((parts[present] / wholes[present]).sum(), present.sum())
