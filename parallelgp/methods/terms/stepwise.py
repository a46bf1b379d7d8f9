"""Choosing terms and single weights on a quadratic model of the loss, with no pass over rows."""

import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.kernel.quadratic import Matrices, sweep
from parallelgp.methods.terms.head import Floats, model_size
from parallelgp.methods.terms.moves import Mask, Position, best_move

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
        new_terms, swap_below = 0, np.inf
        for _ in range(8 * len(self._columns)):
            at = self._position(pinned)
            single, swap, toggles = best_move(at, new_terms < max_new_terms, swap_below)
            # Swaps are slow to weigh, and pay mostly at first.
            swap_below = np.inf if swap > least else least
            if max(single, swap) <= least:
                break
            new_terms += not (toggles & at.is_in).any()
            sweep(self._matrices, toggles)
            self.active ^= toggles
        return bool((self.active != before).any())

    def _position(self, pinned: Mask) -> Position:
        active, costs = self.active, self.costs
        is_in = np.logical_or.reduce(active)
        spare_size = float(costs.max_size)
        if spare_size < np.inf:
            spare_size -= model_size(costs.nodes[1:], active[:, 1:])
        twins_in = costs.twins[is_in].sum(axis=0)
        prices = costs.twins, costs.nodes, costs.prices, costs.weight_price, costs.swap_price
        return Position(self._matrices, active, pinned, is_in, twins_in, *prices, spare_size)
