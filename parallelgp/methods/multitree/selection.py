"""Feature selection: the subsets to start from, the reward for few features, and rankings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from parallelgp.kernel.softmax import LABEL, WEIGHT
from parallelgp.kernel.sums import products, total
from parallelgp.methods.multitree.forests import Bits, Integers, to_bits
from parallelgp.methods.problem import Problem
from parallelgp.model.model import Model

BIAS = 0.1  # a_f


def candidate_features(problem: Problem) -> Integers:
    """No more than there are rows, by how far apart their class means lie. Collective.

    Among thousands of features, trees find ones that fit a few rows by luck before the real ones.
    """
    n_features, labels = len(problem.schema.features), problem.labels
    if n_features <= problem.n_rows:
        return np.arange(n_features)
    classes = np.arange(len(problem.class_weights))[:, None]
    members = (labels[:, LABEL, None] == classes) * labels[:, WEIGHT, None]
    sums = total(problem.layout.shard_group.add(products(problem.x, members.copy())))
    between = (sums**2 / np.maximum(problem.class_weights, 1e-30)).sum(axis=1)
    return np.sort(np.argsort(-between, kind="stable")[: problem.n_rows])


def draw_subsets(
    count: int, candidates: Integers, n_features: int, random: np.random.Generator
) -> Bits:
    """Sizes run from 1 to all but one, and the smaller the likelier."""
    odds = np.arange(max(1, len(candidates) - 1), 0, -1)
    sizes = 1 + random.choice(len(odds), count, p=odds / odds.sum())
    members = np.zeros((count, n_features), bool)
    members[:, candidates] = [random.permutation(len(candidates)) < size for size in sizes]
    return to_bits(members)


def rewarded(fitness: Any, n_used: Any, n_features: int, progress: float) -> Any:
    """f_s. The reward fades as `progress` goes from 0 to 1."""
    return fitness * (1 + 2 * BIAS * (1 - progress) * np.exp(-n_used / n_features))


def ranked(uses: Mapping[str, float]) -> dict[str, float]:
    """Each column's share of all uses, the largest first."""
    total = sum(uses.values())
    return {name: uses[name] / total for name in sorted(uses, key=lambda name: -uses[name])}


def rank_columns(winners: Iterable[Model]) -> dict[str, float]:
    """The ranking from the models of several runs."""
    return ranked(Counter(name for model in winners for name in model.used_columns))
