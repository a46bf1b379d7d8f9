"""The children that are among the fittest take the places of the parents that are not."""

from typing import Any

import numpy as np
from numba import types

from parallelgp.engine.method import Arrays
from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.selection import fittest_by_niche
from parallelgp.kernel.trees import Trees

_WORDS, _INTEGERS = types.uint64[:, ::1], types.int64[::1]


def survivors(parents: Arrays, children: Arrays, niche_room: int) -> Arrays:
    """The parents' trees are overwritten."""
    trees, size = parents["trees"], len(parents["trees"])
    fitness = np.concatenate([parents["fitness"], children["fitness"]])
    niches = np.concatenate([parents["niche"], children["niche"]])
    survives = np.zeros(len(fitness), bool)
    survives[fittest_by_niche(fitness, niches, size, niche_room)] = True
    _replace(survives, _words(trees), _words(children["trees"]), fitness, niches)
    return {"trees": trees, "fitness": fitness[:size], "niche": niches[:size]}


def _words(trees: Trees) -> Any:
    """Which are copied by the vector, and records by the field."""
    return trees.view(np.uint64)


@compiled(types.void, types.boolean[::1], _WORDS, _WORDS, types.float64[::1], _INTEGERS)
def _replace(survives: Any, parents: Any, children: Any, fitness: Any, niches: Any) -> None:
    """The flat arrays hold the parents, then the children. As many survive as there are parents."""
    place = 0
    for newcomer in range(len(parents), len(survives)):
        if survives[newcomer]:
            while survives[place]:
                place += 1
            fitness[place], niches[place] = fitness[newcomer], niches[newcomer]
            old, new = parents[place], children[newcomer - len(parents)]
            for word in range(len(old)):
                old[word] = new[word]
            place += 1
