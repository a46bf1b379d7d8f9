"""The step between epochs: candidates that pay for themselves join the model; idle terms leave."""

import copy
from typing import NamedTuple

import numpy as np

from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.kernel.trees import KINDS, Trees, lengths
from parallelgp.methods.terms.fitting import fit_weights
from parallelgp.methods.terms.head import Head
from parallelgp.methods.terms.passes import Basis, Crew
from parallelgp.methods.terms.stepwise import Costs, Stepwise
from parallelgp.methods.terms.tuning import Tuning

ATTEMPTS = 3
BIAS_RIDGE = 1e-3  # keeps the biases finite when a class is separable or has no weight
_PARTIAL_KINDS = [KINDS[name] for name, primitive in PRIMITIVES.items() if not primitive.total]


class Admission(NamedTuple):
    head: Head
    loss: float
    gain: float
    """The fall of the loss, after the ridge and the prices."""


def admit(crew: Crew, head: Head, candidates: Trees, tuning: Tuning, max_size: float) -> Admission:
    """The quadratic model proposes; a proposal stands only if the real loss bears it out."""
    wider = _with_candidates(crew, head, candidates)
    weights, active = wider.weights, wider.active
    ridges = np.array([BIAS_RIDGE, *[tuning.ridge] * len(wider.trees)])
    nodes = np.array([0, *lengths(wider.trees)])
    costs = Costs(nodes, ridges, tuning.node_price, tuning.weight_price, max_size)
    basis = Basis(crew, wider)
    slope = basis.slope(weights)
    before = slope.loss + (ridges * weights * weights).sum() / 2 + costs.price(active)
    present = Stepwise(basis.hessians(weights), slope.descent, weights, active, costs)
    del basis

    pinned, new_terms = np.zeros_like(active), tuning.new_terms
    for _ in range(ATTEMPTS):
        proposal = copy.deepcopy(present)
        if not proposal.improve(new_terms, pinned):
            break
        is_in = proposal.active.any(axis=0)
        kept, trial = np.flatnonzero(is_in), wider.only(is_in[1:])  # type: ignore[index]
        fit = fit_weights(
            Basis(crew, trial),
            [proposal.weights[:, kept], (weights * proposal.active)[:, kept]],
            proposal.active[:, kept],
            proposal.inverses(kept),
            ridges[kept],
            tolerance=0.01 + 2e-4 * slope.loss,
        )
        gain = before - fit.penalised - costs.price(proposal.active)
        if gain > 0:
            return Admission(trial.with_weights(fit.weights), fit.loss, gain)
        # Where classes separate, the loss looks flat, so large weights seem cheap to drop.
        dropped = abs(weights) * (active & ~proposal.active)
        if dropped.any():
            pinned |= dropped >= np.median(dropped[dropped > 0])
        new_terms = max(1, new_terms // 3)
    return Admission(head, slope.loss, 0.0)


def _with_candidates(crew: Crew, head: Head, candidates: Trees) -> Head:
    """Leaves out those that are nearly constant, or not finite at every node on every row."""
    means, variances = crew.moments(candidates)
    usable = variances > 1e-6 + 1e-4 * means * means
    owners, ends = np.nonzero(np.isin(candidates["kind"], _PARTIAL_KINDS))
    if len(owners):
        subtrees = np.zeros_like(candidates[owners])
        for subtree, tree, end in zip(subtrees, candidates[owners], ends, strict=True):
            span = tree[end]["span"]
            subtree[:span] = tree[end + 1 - span : end + 1]
        usable[owners[np.isnan(crew.moments(subtrees)[1])]] = False
    return head.with_terms(candidates[usable], means[usable], np.sqrt(variances[usable]))
