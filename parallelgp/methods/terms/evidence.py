"""How doubtful each column is, judged by what it says about the labels by itself.

Doubtful columns cost more. So where most columns are noise only strong terms get in, and where most
matter many weak ones may. The share that matters is estimated too (empirical Bayes).
"""

import numpy as np

from parallelgp.engine.method import Arrays
from parallelgp.kernel.machine import tree_sums
from parallelgp.kernel.sums import Parts
from parallelgp.kernel.trees import KINDS, leaf_trees
from parallelgp.methods.terms.fitness import tree_gains
from parallelgp.methods.terms.focus import column_sums, targets_of
from parallelgp.methods.terms.head import Floats, Head
from parallelgp.methods.terms.passes import Basis, Crew
from parallelgp.methods.terms.tariff import BIAS_RIDGE, Tariff

_BENDS = ("softsign", "bump")  # beside the column itself: a robust slope, and a change in spread
_EFFECT_VARIANCES = np.array([4.0, 16.0, 64.0])[:, None]  # of a real effect, over that of chance
_SUREST = 4.0  # nats against a column: one that says nothing by itself may still matter with others


def weigh_columns(crew: Crew, constant: Head) -> Arrays:
    """What `judge_columns` makes of score tests against the constant model."""
    x, basis, n_scores = crew.problem.x, Basis(crew, constant), len(constant.weights)
    n_columns = x.shape[1]
    tests = leaf_trees(np.tile(np.arange(n_columns), 1 + len(_BENDS)), 2)
    tests["kind"][n_columns:, 1] = np.repeat([KINDS[name] for name in _BENDS], n_columns)
    tests["span"][n_columns:, 1] = 2

    def sums_and_totals(block: slice) -> Parts:
        targets, _ = targets_of(basis, block, constant.weights)
        sums = tree_sums(tests, x[block], targets, 1 + n_scores)
        return np.concatenate([sums.reshape(-1, 2), column_sums(targets)])

    sums, totals = np.split(crew.add_up(sums_and_totals), [-1 - 2 * n_scores])
    free = Tariff(np.empty(0), np.empty(0), 0.0, 0.0, 0.0, np.full(3, BIAS_RIDGE))
    gains, _ = tree_gains(tests, sums.reshape(len(tests), -1), totals, free)
    freedom = max(n_scores - 1, 1)
    return judge_columns(
        2 * freedom / n_scores * np.maximum(gains, 0).reshape(-1, n_columns), freedom
    )


def judge_columns(statistics: Floats, freedom: int) -> Arrays:
    """The "doubts", minus the log of the chance that each column matters; and the "evidence",
    in nats, that any does.

    `statistics` is [test][column], each chi-squared with `freedom` degrees if the column is noise.
    """
    shrink = _EFFECT_VARIANCES / (1 + _EFFECT_VARIANCES)
    logs = statistics[:, None] * shrink / 2 + freedom / 2 * np.log1p(-shrink)
    bayes_factors = np.exp(np.clip(logs, -_SUREST, 50)).mean(axis=(0, 1))
    shares = np.geomspace(0.05 / len(bayes_factors), 0.98, 40)[:, None]
    mixtures = shares * bayes_factors + 1 - shares
    fits = np.log(mixtures).sum(axis=1, keepdims=True)
    beliefs = np.exp(fits - fits.max())
    chances = (beliefs * shares * bayes_factors / mixtures).sum(axis=0) / beliefs.sum()
    any_matter = fits.max() + np.log(beliefs.mean())
    return {"doubts": -np.log(chances), "evidence": np.array(any_matter)}
