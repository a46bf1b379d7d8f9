"""Populations of forests, as NODE[individual][class][position], and sets of features as bits."""

from typing import Any

import numba
import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.randomness import mix
from parallelgp.kernel.trees import LEAF, NODE, TREES, Trees, length, lengths

Forests = NDArray[np.void]
Integers = NDArray[np.int64]
Bits = NDArray[np.uint64]  # item i is bit i % 64 of word i // 64, along the last axis
FORESTS = numba.from_dtype(NODE)[:, :, ::1]
BITS, INTEGERS = types.uint64[:, ::1], types.int64[::1]


def to_bits(members: NDArray[np.bool_]) -> Bits:
    packed = np.packbits(members, axis=-1, bitorder="little")
    padding = [(0, 0)] * (members.ndim - 1) + [(0, -packed.shape[-1] % 8)]
    return np.pad(packed, padding).view(np.uint64)


def count_bits(bits: Bits) -> Integers:
    return np.bitwise_count(bits).sum(axis=-1, dtype=np.int64)


def tree_lengths(forests: Forests) -> Integers:
    """By individual and class."""
    return lengths(forests.reshape(-1, forests.shape[2])).reshape(forests.shape[:2])


def used_features(forests: Forests, n_features: int) -> Bits:
    out = np.zeros((len(forests), -(-n_features // 64)), np.uint64)
    _used_features(forests, out)
    return out


def distinct_trees(forests: Forests) -> tuple[Integers, Integers]:
    """Where each distinct tree first occurs, counting through all forests, and which each tree is.

    Crossover copies all trees but one, so most of a population's trees are repeats.
    """
    trees = forests.reshape(-1, forests.shape[2])
    firsts, which = np.empty((2, len(trees)), np.int64)
    table = np.full(2 << len(trees).bit_length(), -1)
    found = _distinct_trees(trees, trees.view(np.uint64), table, firsts, which)
    return firsts[:found], which.reshape(forests.shape[:2])


@compiled(types.void, FORESTS, BITS)
def _used_features(forests: Forests, out: Bits) -> None:
    for index in range(len(forests)):
        for label in range(forests.shape[1]):
            tree = forests[index, label]
            for at in range(length(tree)):
                column, is_leaf = tree[at]["column"], tree[at]["kind"] == LEAF
                out[index, column >> 6] |= np.uint64(is_leaf) << np.uint64(column & 63)


@subroutine
def _same(a: Any, b: Any) -> bool:
    difference = np.uint64(0)
    for at in range(len(a)):
        difference |= a[at] ^ b[at]
    return difference == 0


@compiled(types.int64, TREES, BITS, INTEGERS, INTEGERS, INTEGERS)
def _distinct_trees(trees: Trees, words: Bits, table: Any, firsts: Any, which: Any) -> int:
    """`words` are the trees' bytes, two to a node, and `table` is an empty hash table."""
    found, last = 0, len(table) - 1
    for index in range(len(trees)):
        own, digest = words[index], np.uint64(0)
        for at in range(2 * length(trees[index])):
            digest += (own[at] ^ (own[at] >> np.uint64(29))) * np.uint64(2 * at + 0x9E3779B1)
        slot = np.int64(mix(digest)) & last
        while table[slot] >= 0 and not _same(words[firsts[table[slot]]], own):
            slot = (slot + 1) & last
        if table[slot] < 0:
            table[slot], firsts[found] = found, index
            found += 1
        which[index] = table[slot]
    return found
