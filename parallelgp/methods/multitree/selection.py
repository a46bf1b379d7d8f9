"""Feature selection: the subsets to start from, the reward for few features, and rankings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from parallelgp.methods.multitree.forests import Bits, to_bits
from parallelgp.model.model import Model

BIAS = 0.1  # a_f


def draw_subsets(count: int, n_features: int, random: np.random.Generator) -> Bits:
    """Sizes run from 1 to all but one, and the smaller the likelier."""
    odds = np.arange(max(1, n_features - 1), 0, -1)
    sizes = 1 + random.choice(len(odds), count, p=odds / odds.sum())
    return np.array([to_bits(random.permutation(n_features) < size) for size in sizes])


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
