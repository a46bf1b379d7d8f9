"""How well all the columns, and the kept ones, classify rows that the search never saw."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.labels import Label
from parallelgp.selection.bootstrap import ratio_intervals
from parallelgp.selection.sample import Sample
from parallelgp.selection.scorers import Prediction, Scorer


def assess(
    scorer: Scorer,
    training: Sample,
    held_out: Sample,
    features: NDArray[np.bool_],
    classes: Sequence[Label],
    positive: int | None,
    seed: int,
) -> dict[str, Any]:
    """Each figure is an estimate with its interval, or None if no row bears on it."""
    truth, groups = held_out.codes, np.unique(held_out.lots, return_inverse=True)[1]

    def figure(part: NDArray[Any], among: NDArray[np.bool_]) -> dict[str, float] | None:
        """Whole groups are resampled."""
        sums = (np.bincount(groups, each)[:, None] for each in (part * among, among))
        estimate, low, high = ratio_intervals(next(sums), next(sums), seed)[0].tolist()
        return None if math.isnan(estimate) else {"estimate": estimate, "low": low, "high": high}

    def figures(prediction: Prediction) -> dict[str, Any]:
        right = prediction.codes == truth
        found: dict[str, Any] = {"accuracy": figure(right, everyone)}
        if positive is not None:
            found["sensitivity"] = figure(right, truth == positive)
            found["specificity"] = figure(prediction.codes != positive, truth != positive)
        found["recalls"] = [figure(right, truth == code) for code in range(len(classes))]
        return found | {"categories": prediction.categories}

    everyone, majority = np.ones(len(truth), bool), np.bincount(training.codes).argmax()
    before = scorer.predict(training, held_out.x)
    after = scorer.predict(training.only(features), held_out.x[:, features])
    return {
        "classifier": scorer.name,
        "training_rows": len(training.x),
        "test_rows": len(truth),
        "majority_rate": float(np.mean(truth == majority)),
        "classes": list(classes),
        "positive": None if positive is None else classes[positive],
        "before": figures(before),
        "after": figures(after),
        "change": figure((after.codes == truth) * 1 - (before.codes == truth), everyone),
    }
