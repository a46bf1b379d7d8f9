"""Intervals that allow for folds sharing training rows. docs/validation.md explains them."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtrit

from parallelgp.metrics import wilson_interval
from parallelgp.validation.plan import CONFIDENCE
from parallelgp.validation.scores import Tally, design_effect, sample_sizes, scores


class Interval(NamedTuple):
    """NaN if the metric is undefined."""

    estimate: float
    low: float
    high: float


class Jackknife(NamedTuple):
    """A metric over all folds, and over all but each one."""

    estimate: float
    without: NDArray[np.float64]
    design_effect: float


def jackknife(tallies: Sequence[Tally], positive: int | None) -> dict[str, Jackknife]:
    total = np.sum(tallies, axis=0)
    without = [scores(total - each, positive) for each in tallies]
    return {
        metric: Jackknife(
            estimate, np.array([each[metric] for each in without]), design_effect(total)
        )
        for metric, estimate in scores(total, positive).items()
    }


class Intervals:
    """For one design. Without groups, each row counts as one."""

    def __init__(
        self,
        n_folds: int,
        repeats: int,
        rows_by_class: NDArray[Any],
        n_groups: int,
        positive: int | None,
    ) -> None:
        n_fits = n_folds * repeats
        # Nadeau and Bengio's factor, for the variance of the folds' jackknife pseudo-values.
        self._inflation = (1 / n_fits + 1 / (n_folds - 1)) * (n_fits - 1) ** 2
        self._t = float(stdtrit(min(n_fits, n_groups) - 1, (1 + CONFIDENCE) / 2))
        self._rows = sample_sizes(rows_by_class, positive)

    def of(self, metric: str, found: Jackknife) -> Interval:
        estimate, variance = found.estimate, self._variance(found.without)
        if math.isnan(estimate):
            return Interval(math.nan, math.nan, math.nan)
        if metric == "log_loss":  # on the log scale, as it is positive and skewed
            ratio = math.exp(min(self._t * variance**0.5 / (estimate or 1), 700))
            return Interval(estimate, estimate / ratio, estimate * ratio)
        least, span = _least(metric), 1 - _least(metric)
        rate = (estimate - least) / span
        # Folds that agree, as at 100%, prove no more than the number of cases allows.
        cases = self._rows[metric] / found.design_effect
        if variance and 0 < rate < 1:
            cases = min(cases, rate * (1 - rate) * span**2 / variance)
        low, high = (least + span * end for end in wilson_interval(rate, cases, self._t))
        return Interval(estimate, min(low, estimate), max(high, estimate))

    def of_difference(self, metric: str, ours: Jackknife, theirs: Jackknife) -> Interval:
        estimate = ours.estimate - theirs.estimate
        if math.isnan(estimate):
            return Interval(math.nan, math.nan, math.nan)
        reach, span = self._t * self._variance(ours.without - theirs.without) ** 0.5, math.inf
        if metric != "log_loss":  # models that agree on every row may yet differ on rare ones
            span, cases = 1 - _least(metric), self._rows[metric] / ours.design_effect
            reach = max(reach, span * wilson_interval(0, cases, self._t)[1])
        return Interval(estimate, max(estimate - reach, -span), min(estimate + reach, span))

    def _variance(self, without: NDArray[np.float64]) -> float:
        """Infinite if the metric rests on a single fold."""
        return math.inf if np.isnan(without).any() else self._inflation * float(without.var(ddof=1))


def _least(metric: str) -> float:
    return -1.0 if metric == "kappa" else 0.0
