"""Choosing terms and single weights on a quadratic model of the loss, with no pass over rows."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.kernel.quadratic import Matrices, sweep
from parallelgp.methods.terms.head import Floats, model_size

Mask = NDArray[np.bool_]
TWIN_CORRELATION = 0.98  # a term this close to one in the model can only replace it
_ROUNDING = 2e-5  # of a Hessian's diagonal: more than float32 can have got wrong


class Costs(NamedTuple):
    """What each column of the weights costs. The first, for the biases, has no nodes."""

    nodes: NDArray[np.int64]
    ridges: Floats
    node_price: float
    weight_price: float
    max_size: float

    def price(self, active: Mask) -> float:
        nodes = self.nodes[active.any(axis=0)].sum()
        return float(self.node_price * nodes + self.weight_price * active[:, 1:].sum())


class Stepwise:
    """Greedy moves, each of which lowers the modelled loss by more than it costs."""

    def __init__(
        self, hessians: Matrices, descent: Floats, weights: Floats, active: Mask, costs: Costs
    ) -> None:
        n_scores, n = weights.shape
        self.costs, self.active = costs, active.copy()
        self._columns = np.arange(n)
        self._matrices = np.zeros((n_scores, n + 1, n + 1))
        self._matrices[:, :n, :n] = hessians
        diagonal = hessians[:, self._columns, self._columns]
        self._matrices[:, self._columns, self._columns] += costs.ridges + _ROUNDING * diagonal
        pull = (
            descent + (hessians * weights[:, None, :]).sum(axis=2) + _ROUNDING * diagonal * weights
        )
        self._matrices[:, n, :n] = self._matrices[:, :n, n] = pull
        self._twins = _twins(hessians.sum(axis=0))
        sweep(self._matrices, self.active)

    @property
    def weights(self) -> Floats:
        """The minimum of the quadratic model."""
        return self._matrices[:, -1, :-1] * self.active

    def inverses(self, columns: NDArray[np.int64]) -> Matrices:
        return -self._matrices[:, columns[:, None], columns]

    def improve(self, max_new_terms: int, pinned: Mask) -> bool:
        """Whether any move was made. `pinned` weights stay as they are."""
        before, least = self.active.copy(), 1e-3 + 0.05 * self.costs.weight_price
        was_in = before.any(axis=0)
        for _ in range(8 * len(was_in)):  # type: ignore[arg-type]
            room = (self.active.any(axis=0) & ~was_in).sum() < max_new_terms
            value, toggles = self._best_single(pinned, room)
            if value <= least and room:
                value, toggles = self._best_swap(pinned)
            if value <= least:
                break
            sweep(self._matrices, toggles)
            self.active ^= toggles
        return bool((self.active != before).any())

    def _toggle_values(self) -> Floats:
        """What switching each weight on or off would gain, after its price."""
        pull, pivots = self._matrices[:, -1, :-1], self._matrices[:, self._columns, self._columns]
        return pull * pull / (2 * pivots) + np.where(self.active, 1, -1) * self.costs.weight_price

    def _spare_size(self) -> float:
        return self.costs.max_size - model_size(self.costs.nodes[1:], self.active[:, 1:])

    def _best_single(self, pinned: Mask, room: bool) -> tuple[float, Mask]:
        """The best change to the weights of one term."""
        active, costs = self.active, self.costs
        values = np.where(pinned, -np.inf, self._toggle_values())
        values[:, 0] = -np.inf
        is_in = active.any(axis=0)
        values[:, ~is_in & (self._twins[is_in].any(axis=0) | (not room))] = -np.inf
        paying = values > 0
        if np.isfinite(costs.max_size):
            paying &= active | self._fitting(values, self._spare_size() - costs.nodes * ~is_in)  # type: ignore[arg-type]
        stays_in = (active ^ paying).any(axis=0)
        node_prices = costs.node_price * costs.nodes
        by_weight = np.where(paying, values, 0).sum(axis=0) - node_prices * (1 * stays_in - is_in)
        by_dropping = np.where(active, values, 0).sum(axis=0) + node_prices * is_in
        gains = np.maximum(by_weight, by_dropping)
        term = int(gains.argmax())
        toggles = np.zeros_like(active)
        toggles[:, term] = (active if by_dropping[term] > by_weight[term] else paying)[:, term]
        return gains[term], toggles

    def _fitting(self, values: Floats, room: Floats) -> Mask:
        """The most valuable new weights of each term, as many as its `room` allows."""
        active = self.active
        needs_bias = ~active[:, 1:].any(axis=1) & (len(active) > 1)
        order = np.argsort(-np.where(active, -np.inf, values), axis=0, kind="stable")
        fitting = np.zeros_like(active)
        np.put_along_axis(fitting, order, (1 + needs_bias[order]).cumsum(axis=0) <= room, axis=0)  # type: ignore[index]
        return fitting

    def _best_swap(self, pinned: Mask) -> tuple[float, Mask]:
        """The best exchange of a term in the model for one outside it."""
        active, costs, matrices = self.active, self.costs, self._matrices
        is_in = active.any(axis=0)
        leaving = np.flatnonzero(is_in & ~(pinned & active).any(axis=0))
        leaving, joining = leaving[leaving > 0], np.flatnonzero(~is_in)
        toggles = np.zeros_like(active)
        if not len(leaving) or not len(joining):
            return 0.0, toggles
        # [class, leaving, joining]: the pull and pivot of the joining term once the other has left
        across = matrices[:, leaving[:, None], joining]
        factors = across * (active[:, leaving] / matrices[:, leaving, leaving])[:, :, None]
        pulls = matrices[:, -1]
        pull = pulls[:, None, joining] - factors * pulls[:, leaving, None]
        pivots = matrices[:, joining, joining][:, None, :] - factors * across
        values = pull * pull / (2 * pivots) - costs.weight_price
        paying = (values > 0) & ~pinned[:, None, joining]
        if np.isfinite(costs.max_size):
            paying &= active[:, leaving, None]  # so that only the nodes can grow
        growth = costs.nodes[joining] - costs.nodes[leaving, None]
        gains = (values * paying).sum(axis=0) - costs.node_price * growth
        gains += (self._toggle_values() * active).sum(axis=0)[leaving, None]
        other_twins = self._twins[is_in][:, joining].sum(axis=0) > self._twins[leaving][:, joining]
        gains[other_twins | (growth > self._spare_size())] = 0
        out, into = np.unravel_index(gains.argmax(), gains.shape)
        toggles[:, leaving[out]] = active[:, leaving[out]]
        toggles[:, joining[into]] = paying[:, out, into]
        return gains[out, into], toggles


def _twins(gram: Floats) -> Mask:
    centred = gram - gram[0] * gram[0, :, None] / max(gram[0, 0], 1e-30)
    variances = np.diagonal(centred)
    twins = centred * centred > TWIN_CORRELATION**2 * variances * variances[:, None]
    twins[0] = twins[:, 0] = False
    return twins
