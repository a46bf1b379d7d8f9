"""Metrics from sums that add over folds, so that a fold may be tiny or lack a class."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.metrics import share

Tally = NDArray[np.float64]
"""These sums, each with an entry per class."""
ROWS, HITS, CALLS, ABSTENTIONS, LOSS, WINS, PAIRS = range(7)
LEAST_PROBABILITY = np.finfo(np.float64).eps  # as in scikit-learn, so that the loss is finite


def tally(true: NDArray[Any], predicted: NDArray[Any], probabilities: NDArray[Any]) -> Tally:
    """A prediction of -1 is an abstention."""
    n_classes = probabilities.shape[1]
    sums = np.zeros((PAIRS + 1, n_classes))
    counted = true, true[true == predicted], predicted[predicted >= 0], true[predicted < 0]
    sums[[ROWS, HITS, CALLS, ABSTENTIONS]] = [np.bincount(c, None, n_classes) for c in counted]
    of_truth = np.maximum(probabilities[np.arange(len(true)), true], LEAST_PROBABILITY)
    sums[LOSS] = np.bincount(true, -np.log(of_truth), n_classes)
    # Only rows of one fold are compared: different models' probabilities need not be on a par.
    for code in np.unique(true):
        own, others = probabilities[true == code, code], np.sort(probabilities[true != code, code])
        below, up_to = others.searchsorted(own, "left"), others.searchsorted(own, "right")
        sums[[WINS, PAIRS], code] = (below + up_to).sum() / 2, len(own) * len(others)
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


def sample_sizes(by_class: NDArray[Any], total: int, positive: int | None) -> dict[str, float]:
    """For each bounded metric, how many independent cases these rows or groups amount to."""
    present = by_class[by_class > 0]
    balanced = min(total, len(present) ** 2 / (1 / present).sum())
    sizes = {"accuracy": total} | dict.fromkeys(("balanced_accuracy", "kappa", "auc"), balanced)
    if positive is not None:
        others = min(total, by_class.sum() - by_class[positive])
        sizes |= {"sensitivity": by_class[positive], "specificity": others}
    return sizes


def _mean_share(parts: NDArray[Any], wholes: NDArray[Any]) -> Any:
    present = wholes > 0
    return share((parts[present] / wholes[present]).sum(), present.sum())
