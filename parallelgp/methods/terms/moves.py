"""Weighing the moves of a stepwise search: a change to one term's weights, or a swap of two terms.

`matrices` holds a quadratic model for each score, swept on its active weights. A matrix's last row
is the pull on each weight, and its diagonal holds the pivots.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.hints import inlined
from parallelgp.kernel.quadratic import MATRICES, Matrices
from parallelgp.methods.terms.head import Floats

Mask = NDArray[np.bool_]


class Position(NamedTuple):
    """Where a search stands, and what moves cost. Masks are [score][term]."""

    matrices: Matrices
    active: Mask
    pinned: Mask
    is_in: Mask
    """By term."""
    twins_in: NDArray[np.int64]
    """By term: how many of its twins are in."""
    twins: Mask
    nodes: NDArray[np.int64]
    prices: Floats
    weight_price: float
    swap_price: float
    spare_size: float


_MASK, _FLAGS = types.boolean[:, ::1], types.boolean[::1]
_COUNTS, _FLOATS, _FLOAT = types.int64[::1], types.float64[::1], types.float64
_POSITION = types.NamedTuple(
    (MATRICES, _MASK, _MASK, _FLAGS, _COUNTS, _MASK, _COUNTS, _FLOATS, *[_FLOAT] * 3), Position
)


def best_move(at: Position, may_join: bool, swap_below: float) -> tuple[float, float, Mask]:
    """The gains of the best change to one term's weights and of the best swap, and the weights
    that the better one switches. Swaps are weighed only if the first gain is up to `swap_below`."""
    toggles, n_scores = np.zeros_like(at.active), len(at.active)
    sizes = np.ones(n_scores, np.int64)  # of a score's new weight: its first brings a bias
    if at.spare_size < np.inf and n_scores > 1:
        sizes += at.active.sum(axis=1) == 1
    values, paying = np.empty(n_scores), np.empty(n_scores, bool)
    single, swap = _best_move(at, may_join, swap_below, sizes, values, paying, toggles)
    return single, swap, toggles


@inlined
def _toggle_value(at: Position, k: int, term: int) -> float:
    """What switching a weight on or off would gain, after its price."""
    if at.pinned[k, term]:
        return -np.inf
    pull, price = at.matrices[k, -1, term], at.weight_price
    return pull * pull / (2 * at.matrices[k, term, term]) + (
        price if at.active[k, term] else -price
    )


@inlined
def _dropping_value(at: Position, term: int) -> float:
    value = 0.0
    for k in range(len(at.active)):
        if at.active[k, term]:
            value += _toggle_value(at, k, term)
    return value


@inlined
def _joining_value(at: Position, k: int, leaving: int, joining: int) -> float:
    """What a new weight would gain once the other term has left; 0 if it does not pay."""
    pull, pivot = at.matrices[k, -1, joining], at.matrices[k, joining, joining]
    if at.active[k, leaving]:
        across = at.matrices[k, leaving, joining]
        factor = across * (1 / at.matrices[k, leaving, leaving])
        pull, pivot = pull - factor * at.matrices[k, -1, leaving], pivot - factor * across
    elif at.spare_size < np.inf:  # so that only the nodes can grow
        return 0.0
    value = pull * pull / (2 * pivot) - at.weight_price
    return value if value > 0 and not at.pinned[k, joining] else 0.0


@inlined
def _add_fitting(values: Floats, sizes: Any, room: float, paying: Mask) -> None:
    """Mark the most valuable of the weights that pay, as many as `room` allows."""
    while True:
        best, value = -1, 0.0
        for k in range(len(values)):
            if values[k] > value and not paying[k]:
                best, value = k, values[k]
        if best < 0 or sizes[best] > room:
            return
        paying[best], room = True, room - sizes[best]


@inlined
def _best_single(
    at: Position, may_join: bool, sizes: Any, values: Floats, paying: Mask, toggles: Mask
) -> float:
    best, chosen = 0.0, 0
    for term in range(1, len(at.is_in)):
        is_in, price = at.is_in[term], at.prices[term]
        if not is_in and (at.twins_in[term] > 0 or not may_join):
            continue
        for k in range(len(values)):
            values[k] = _toggle_value(at, k, term)
            paying[k] = values[k] > 0 and (at.active[k, term] or at.spare_size == np.inf)
        if at.spare_size < np.inf:
            _add_fitting(values, sizes, at.spare_size - (0 if is_in else at.nodes[term]), paying)
        by_weight, stays_in = 0.0, False
        for k in range(len(values)):
            by_weight += values[k] if paying[k] else 0.0
            stays_in |= at.active[k, term] != paying[k]
        if stays_in != is_in:
            by_weight += price if is_in else -price
        by_dropping = _dropping_value(at, term) + price if is_in else 0.0
        drops = by_dropping > by_weight
        gain = by_dropping if drops else by_weight
        if gain > best:
            for k in range(len(values)):
                toggles[k, chosen] = False
                toggles[k, term] = at.active[k, term] if drops else paying[k]
            best, chosen = gain, term
    return best


@inlined
def _best_swap(at: Position, to_beat: float, toggles: Mask) -> float:
    best, out, into = 0.0, 0, 0
    for leaving in range(1, len(at.is_in)):
        if not at.is_in[leaving]:
            continue
        by_dropping = _dropping_value(at, leaving)
        for joining in range(1, len(at.is_in)):
            growth = at.nodes[joining] - at.nodes[leaving]
            has_other_twins = at.twins_in[joining] > at.twins[leaving, joining]
            if at.is_in[joining] or has_other_twins or growth > at.spare_size:
                continue
            gain = 0.0
            for k in range(len(toggles)):
                gain += _joining_value(at, k, leaving, joining)
            gain = gain - (at.prices[joining] - at.prices[leaving]) + by_dropping
            gain -= at.swap_price if growth >= 0 else 0.0
            if gain > best:
                best, out, into = gain, leaving, joining
    if best > to_beat:
        for k in range(len(toggles)):
            for term in range(toggles.shape[1]):
                toggles[k, term] = False
            toggles[k, out] = at.active[k, out]
            toggles[k, into] = _joining_value(at, k, out, into) > 0
    return best


@compiled(
    types.UniTuple(_FLOAT, 2), _POSITION, types.boolean, _FLOAT, _COUNTS, _FLOATS, _FLAGS, _MASK
)
def _best_move(
    at: Position,
    may_join: bool,
    swap_below: float,
    sizes: Any,
    values: Floats,
    paying: Mask,
    toggles: Mask,
) -> tuple[float, float]:
    single = _best_single(at, may_join, sizes, values, paying, toggles)
    return single, _best_swap(at, single, toggles) if single <= swap_below else 0.0
