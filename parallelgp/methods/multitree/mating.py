"""Choosing pairs of parents, each from one tournament."""

import numpy as np
from numpy.typing import NDArray

from parallelgp.methods.multitree.forests import Bits, Integers, count_bits

ENTRANTS = 4  # with 7, a population often settles before every class has a useful tree
LIKENESS_BONUS = 0.2


def hold_tournaments(fitness: NDArray[np.float64], random: np.random.Generator) -> Integers:
    """A row of entrants for each child, the fittest first."""
    entrants = random.integers(len(fitness), size=(len(fitness), ENTRANTS))
    order = np.argsort(-fitness[entrants], axis=1, kind="stable")
    return np.take_along_axis(entrants, order, axis=1)


def pair_by_features(
    entrants: Integers, fitness: NDArray[np.float64], used: Bits, homogeneous: NDArray[np.bool_]
) -> Integers:
    """Each winner with the fittest entrant that has the same features, where `homogeneous` asks for
    one and there is one. Otherwise the mate is the entrant that is best in fitness and likeness."""
    winners, others, sizes = entrants[:, :1], entrants[:, 1:], count_bits(used)
    common, larger = (
        count_bits(used[winners] & used[others]),
        np.maximum(sizes[winners], sizes[others]),
    )
    twins = common == larger
    appeal = fitness[others] + LIKENESS_BONUS * common / np.maximum(larger, 1)
    places = np.where(homogeneous & twins.any(axis=1), twins.argmax(axis=1), appeal.argmax(axis=1))
    return np.hstack([winners, np.take_along_axis(others, places[:, None], axis=1)])
