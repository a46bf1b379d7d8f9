"""Choosing terms and single weights on a quadratic model of the loss, with no pass over rows."""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.kernel.quadratic import Matrices, sweep
from parallelgp.methods.terms.head import Floats, model_size

Mask = NDArray[np.bool_]
_ROUNDING = 2e-5  # of a Hessian's diagonal: more than float32 can have got wrong


class Costs(NamedTuple):
    """What each column of the weights costs. The first, for the biases, has no nodes."""

    nodes: NDArray[np.int64]
    ridges: Floats
    prices: Floats
    weight_price: float
    swap_price: float
    """What a variant must gain unless it is smaller: any term can be made to fit a bit better."""
    max_size: float
    twins: Mask
    """Pairs of terms so alike that one may only replace the other."""

    def price(self, active: Mask) -> float:
        return float(
            self.prices[active.any(axis=0)].sum() + self.weight_price * active[:, 1:].sum()
        )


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
        sweep(self._matrices, self.active)

    def fork(self) -> "Stepwise":
        """A copy, whose moves leave this one as it is."""
        other = copy.copy(self)
        other.active, other._matrices = self.active.copy(), self._matrices.copy()
        return other

    @property
    def weights(self) -> Floats:
        """The minimum of the quadratic model."""
        return self._matrices[:, -1, :-1] * self.active

    def ridge_support(self) -> float:
        """The factor by which MacKay's evidence rule would change the ridge."""
        active, ridges = self.active[:, 1:], self.costs.ridges[1:]
        variances = -self._matrices[:, self._columns, self._columns][:, 1:]
        determined = ((1 - ridges * variances) * active).sum()
        return float((determined + 1) / ((ridges * self.weights[:, 1:] ** 2).sum() + 1))

    def inverses(self, columns: NDArray[np.int64]) -> Matrices:
        return -self._matrices[:, columns[:, None], columns]

    def improve(self, max_new_terms: int, pinned: Mask) -> bool:
        """Whether any move was made. `pinned` weights stay as they are."""
        before, least = self.active.copy(), 1e-3 + 0.05 * self.costs.weight_price
        new_terms, swaps_pay = 0, True
        for _ in range(8 * len(self._columns)):
            value, toggles = self._best_single(pinned, new_terms < max_new_terms)
            if swaps_pay or value <= least:  # they are slow to weigh, and pay mostly at first
                swap = self._best_swap(pinned)
                swaps_pay = swap[0] > least
                value, toggles = swap if swap[0] > value else (value, toggles)
            if value <= least:
                break
            new_terms += not self.active[:, toggles.any(axis=0)].any()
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
        values[:, ~is_in & (costs.twins[is_in].any(axis=0) | (not room))] = -np.inf
        paying = values > 0
        if np.isfinite(costs.max_size):
            paying &= active | self._fitting(values, self._spare_size() - costs.nodes * ~is_in)
        stays_in = (active ^ paying).any(axis=0)
        by_weight = np.where(paying, values, 0).sum(axis=0) - costs.prices * (1 * stays_in - is_in)
        by_dropping = np.where(active, values, 0).sum(axis=0) + costs.prices * is_in
        gains = np.maximum(by_weight, by_dropping)
        term = int(gains.argmax())
        toggles = np.zeros_like(active)
        toggles[:, term] = (active if by_dropping[term] > by_weight[term] else paying)[:, term]
        return gains[term], toggles

    def _fitting(self, values: Floats, room: NDArray[np.floating]) -> Mask:
        """The most valuable new weights of each term, as many as its `room` allows."""
        active = self.active
        needs_bias = (active.sum(axis=1) == 1) & (len(active) > 1)
        order = np.argsort(-np.where(active, -np.inf, values), axis=0, kind="stable")
        fitting = np.zeros_like(active)
        fitting[order, self._columns] = (1 + needs_bias[order]).cumsum(axis=0) <= room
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
        gains = (values * paying).sum(axis=0) - (
            costs.prices[joining] - costs.prices[leaving, None]
        )
        gains += (self._toggle_values() * active).sum(axis=0)[leaving, None]
        other_twins = costs.twins[is_in][:, joining].sum(axis=0) > costs.twins[leaving][:, joining]
        gains -= costs.swap_price * (growth >= 0)
        gains[other_twins | (growth > self._spare_size())] = 0
        out, into = np.unravel_index(gains.argmax(), gains.shape)
        toggles[:, leaving[out]] = active[:, leaving[out]]
        toggles[:, joining[into]] = paying[:, out, into]
        return gains[out, into], toggles
