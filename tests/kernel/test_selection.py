from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parallelgp.kernel.selection import fittest_by_niche, tournaments
from tests.model.examples import PROPERTY


@pytest.mark.parametrize("entrants", [1, 2, 5])
def test_a_winner_is_the_best_of_so_many_even_draws(entrants):
    ranks = np.array([3, 0, 4, 1, 2])
    parents = tournaments(ranks - 2.5, 10_000, entrants, key=7)
    chances = ((ranks + 1) ** entrants - ranks**entrants) / 5**entrants
    for column in parents.T:
        assert np.bincount(column, minlength=5) / 10_000 == pytest.approx(chances, abs=0.02)
    assert abs(np.corrcoef(parents.T)[0, 1]) < 0.04


def test_the_key_decides_the_tournaments():
    first, again, other = (tournaments(np.arange(50.0), 20, 3, key).tolist() for key in (1, 1, 2))
    assert first == again != other


@settings(PROPERTY, max_examples=150)
@given(
    st.lists(st.tuples(st.integers(-9, 9), st.sampled_from([-65, -1, 0, 63, 64, 2**62]))),
    st.integers(1, 30),
    st.integers(1, 3),
)
def test_crowded_and_repeated_individuals_go_to_the_back(individuals, count, room):
    fitness, niches = np.array(individuals, np.int64).reshape(-1, 2).T.copy()
    ahead, behind, taken, seen = [], [], Counter(), set()
    for index in sorted(range(len(fitness)), key=lambda index: -fitness[index]):
        goes_ahead = taken[niches[index]] < room and fitness[index] not in seen
        (ahead if goes_ahead else behind).append(index)
        taken[niches[index]] += int(goes_ahead)
        seen.add(fitness[index])
    assert fittest_by_niche(1.0 * fitness, niches, count, room).tolist() == (ahead + behind)[:count]


def test_the_last_bit_of_a_fitness_counts():
    random = np.random.default_rng(0)
    values = np.array([1.0, -1.0, 5e-324, -1e30]).view(np.int64) + np.arange(300)[:, None]
    fitness = random.permutation([*values.view(np.float64).ravel(), 0.0, np.inf, -np.inf])
    everyone = np.arange(len(fitness))
    chosen = fittest_by_niche(fitness, everyone, len(fitness), 1)
    assert fitness[chosen].tolist() == sorted(fitness, reverse=True)
