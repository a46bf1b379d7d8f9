"""The step between epochs: candidates that pay for themselves join the model; idle terms leave."""

from typing import NamedTuple

import numpy as np

from parallelgp.kernel.machine import tree_values
from parallelgp.kernel.sums import products, total
from parallelgp.kernel.trees import UNUSED, Trees, lengths
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.terms.fitness import VARIANCE_FLOOR, varies
from parallelgp.methods.terms.fitting import fit_weights, penalised_loss
from parallelgp.methods.terms.focus import Rows
from parallelgp.methods.terms.head import Head
from parallelgp.methods.terms.moves import Mask
from parallelgp.methods.terms.passes import Basis, Crew, Fitted
from parallelgp.methods.terms.stepwise import Costs, Stepwise
from parallelgp.methods.terms.tariff import Tariff
from parallelgp.methods.terms.tuning import Tuning

ATTEMPTS = 3
TWIN_CORRELATION, SAME_FORM_CORRELATION = 0.98, 0.85


class Admission(NamedTuple):
    fitted: Fitted
    gain: float
    """The fall of the loss, after the ridge and the prices."""
    ridge_support: float


def admit(
    crew: Crew,
    head: Head,
    candidates: Trees,
    sample: Rows,
    tuning: Tuning,
    tariff: Tariff,
    max_size: int | None,
) -> Admission:
    """A quadratic model of the loss proposes changes, which stand if the real loss agrees."""
    wider = _with_candidates(crew, head, candidates)
    weights, active = wider.weights, wider.active
    nodes, prices = np.append(0, lengths(wider.trees)), np.append(0, tariff.prices(wider.trees))
    ridges, limit = tariff.ridges[nodes], max_size or np.inf
    twins = _twins(wider, sample, crew.vocabulary)
    costs = Costs(nodes, ridges, prices, tariff.weight_price, tuning.swap_price, limit, twins)
    slope, hessians = Basis(crew, wider).expand(weights)
    before = penalised_loss(slope, weights, ridges) + costs.price(active)
    present = Stepwise(hessians, slope.descent, weights, active, costs)

    pinned, new_terms = np.zeros(active.shape, bool), tuning.new_terms
    for attempt in range(ATTEMPTS):
        proposal = present.fork()
        if not proposal.improve(new_terms, pinned) and attempt:  # the first refits in any case
            break
        is_in = proposal.active.sum(axis=0) > 0
        kept, trial = np.flatnonzero(is_in), wider.only(is_in[1:])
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
            fitted = fit.slope.of(trial.with_weights(fit.weights))
            return Admission(fitted, gain, present.ridge_support())
        # Where classes separate, the loss looks flat, so large weights seem cheap to drop.
        dropped = abs(weights) * (active & ~proposal.active)
        if dropped.any():
            pinned |= dropped >= np.median(dropped[dropped > 0])
        new_terms = max(1, new_terms // 3)
    return Admission(slope.of(head), 0.0, present.ridge_support())


def _twins(head: Head, sample: Rows, vocabulary: Vocabulary) -> Mask:
    """Two columns are never twins: it may be just their difference that matters."""
    z = tree_values(head.basis(), sample.x, vocabulary)
    gram = total(products(z * sample.targets[:, :1], z))
    covariances = gram - gram[0] * gram[0, :, None] / max(gram[0, 0], 1e-30)
    variances = np.diagonal(covariances)
    firsts: dict[bytes, int] = {}
    shapes = np.hstack([head.trees["kind"], head.trees["column"]])
    forms = np.array([firsts.setdefault(shape.tobytes(), i) for i, shape in enumerate(shapes)])
    is_column = lengths(head.trees) == 1
    limits = np.where(is_column & is_column[:, None], np.inf, TWIN_CORRELATION)
    limits[forms == forms[:, None]] = SAME_FORM_CORRELATION
    scales = np.sqrt(abs(variances * variances[:, None])) + 1e-30
    twins = np.zeros(gram.shape, bool)
    twins[1:, 1:] = (abs(covariances) / scales)[1:, 1:] > limits
    return twins


def _with_candidates(crew: Crew, head: Head, candidates: Trees) -> Head:
    """Leaves out those that are nearly constant, or not finite at every node on every row."""
    means, variances = crew.moments(candidates)
    usable = varies(means, variances)
    is_partial = np.zeros(len(crew.vocabulary.arities), bool)
    is_partial[crew.vocabulary.partial] = True
    owners, ends = np.nonzero(is_partial[candidates["kind"]])
    if len(owners):
        positions, spans = np.arange(candidates.shape[1]), candidates["span"][owners, ends, None]
        starts = (owners * len(positions) + ends + 1)[:, None] - spans
        subtrees = candidates.take(starts + positions, mode="clip")
        subtrees["kind"][positions >= spans] = UNUSED
        usable[owners[np.isnan(crew.moments(subtrees)[1])]] = False
    spreads = np.sqrt(variances[usable] + VARIANCE_FLOOR)
    return head.with_terms(candidates.compress(usable, 0), means[usable], spreads)
