"""Choosing parents and survivors by fitness. Higher is fitter."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.hints import either
from parallelgp.kernel.randomness import COUNTER, Counter, below, new_counter, restart

Indices = NDArray[np.int64]
_INTEGERS, _FITNESS = types.int64[::1], types.float64[::1]


def tournaments(fitness: NDArray[np.float64], count: int, entrants: int, key: int) -> Indices:
    """`count` pairs of parents, each the fittest of `entrants` random individuals."""
    parents = np.empty(2 * count, np.int64)
    _tournaments(fitness, entrants, key, new_counter(), parents)
    return parents.reshape(count, 2)


def fittest_by_niche(
    fitness: NDArray[np.float64], niches: Indices, count: int, room: int
) -> Indices:
    """The `count` fittest, best first; the first `room` distinct ones of each niche go ahead."""
    order = _ranking(fitness)
    chosen = np.empty(min(count, len(order)), np.int64)
    table = np.zeros(2 << len(order).bit_length(), np.int64)
    _fittest_by_niche(fitness, niches, order, room, table, table.copy(), chosen)
    return chosen


def _ranking(fitness: NDArray[np.float64]) -> Indices:
    """Best first, and equals in their order.

    NumPy's stable sort is quick only on what is nearly sorted. So its SIMD sort goes first, on
    integers that are ordered like the floats, with the index in place of the last bits.
    """
    costs, index_mask = 0.0 - fitness, (1 << len(fitness).bit_length()) - 1
    keys = costs.view(np.int64)
    keys = (keys ^ (keys >> 63) & (2**63 - 1)) & ~index_mask | np.arange(len(keys))
    keys.sort()
    order = keys & index_mask
    return order.take(costs.take(order).argsort(kind="stable"))


@compiled(types.void, _FITNESS, types.int64, types.int64, COUNTER, _INTEGERS)
def _tournaments(fitness: Any, entrants: int, key: int, counter: Counter, out: Indices) -> None:
    for slot in range(len(out)):
        restart(counter, key, slot)
        winner = below(counter, len(fitness))
        for _ in range(entrants - 1):
            rival = below(counter, len(fitness))
            winner = either(fitness[rival] > fitness[winner], rival, winner)
        out[slot] = winner


@compiled(types.void, _FITNESS, _INTEGERS, _INTEGERS, types.int64, _INTEGERS, _INTEGERS, _INTEGERS)
def _fittest_by_niche(
    fitness: Any, niches: Any, order: Any, room: int, names: Any, taken: Any, chosen: Indices
) -> None:
    """`names` and `taken` are a hash table of niches. Those passed over pile up in `order`."""
    n_chosen = n_passed = 0
    previous = np.nan
    for index in order:
        slot = niches[index] & (len(names) - 1)
        while taken[slot] and names[slot] != niches[index]:
            slot = (slot + 1) & (len(names) - 1)
        if taken[slot] < room and fitness[index] != previous:
            names[slot] = niches[index]
            taken[slot] += 1
            chosen[n_chosen] = index
            n_chosen += 1
            if n_chosen == len(chosen):
                return
        else:
            order[n_passed] = index
            n_passed += 1
        previous = fitness[index]
    for i in range(len(chosen) - n_chosen):
        chosen[n_chosen + i] = order[i]
