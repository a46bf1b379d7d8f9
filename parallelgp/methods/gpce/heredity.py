"""Trees that the population already has are not evaluated again."""

from typing import Any

import numpy as np
from numba import types

from parallelgp.engine.method import Arrays
from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.randomness import mix
from parallelgp.kernel.trees import TREES, Trees, length

UNKNOWN = -1


def genes_of(trees: Trees, known: Arrays | None = None) -> Arrays:
    """With each tree's length, its 64-bit digest, and its misses if it is among the `known`."""
    lengths, digests = np.empty(len(trees), np.int64), np.empty(len(trees), np.uint64)
    _digest(trees, trees.view(np.uint64), lengths, digests)
    misses = np.full((len(trees), 2), UNKNOWN, np.int64)
    if known:
        table = np.zeros(4 << len(known["digest"]).bit_length(), np.int64)
        _inherit(known["digest"], known["misses"], table, digests, misses)
    return {"trees": trees, "length": lengths, "digest": digests, "misses": misses}


def is_new(genes: Arrays) -> Any:
    return genes["misses"][:, 0] == UNKNOWN


_INTEGERS, _DIGESTS, _MISSES = types.int64[::1], types.uint64[::1], types.int64[:, ::1]


@compiled(types.void, TREES, types.uint64[:, ::1], _INTEGERS, _DIGESTS)
def _digest(trees: Trees, words: Any, lengths: Any, digests: Any) -> None:
    for tree in range(len(trees)):
        lengths[tree], digest = length(trees[tree]), np.uint64(0)
        for node in range(lengths[tree]):
            digest = mix(digest + words[tree, 2 * node] + mix(words[tree, 2 * node + 1]))
        digests[tree] = digest


@subroutine
def _slot(digest: Any, known: Any, table: Any) -> Any:
    """In a hash table of positions in `known`, counted from 1."""
    slot = np.int64(digest) & (len(table) - 1)
    while table[slot] and known[table[slot] - 1] != digest:
        slot = (slot + 1) & (len(table) - 1)
    return slot


@compiled(types.void, _DIGESTS, _MISSES, _INTEGERS, _DIGESTS, _MISSES)
def _inherit(known: Any, known_misses: Any, table: Any, digests: Any, misses: Any) -> None:
    for at in range(len(known)):
        table[_slot(known[at], known, table)] = at + 1
    for tree in range(len(digests)):
        found = table[_slot(digests[tree], known, table)] - 1
        if found >= 0:
            misses[tree, 0], misses[tree, 1] = known_misses[found, 0], known_misses[found, 1]
