import numpy as np
import pytest

from parallelgp.config import Settings
from parallelgp.engine.method import Stream
from parallelgp.engine.search import Search
from parallelgp.parallel.group import Group
from parallelgp.parallel.layout import Layout
from parallelgp.selection.genetic import Breeding, GeneticSearch, fittest, frequencies
from tests.engine.bit_strings import contents, shard_counts


def count_even_bits(bits):
    return bits[:, ::2].sum(axis=1) - 0.5 * bits[:, 1::2].sum(axis=1)


def new_search(breeding, world=None, shards=1, saved=None, score=count_even_bits, **settings):
    settings = Settings(**{"islands": 1, "population": 20, "migrants": 2} | settings)
    world = world or Group()
    method = GeneticSearch(score, breeding, settings, world, cost=10**6)
    return Search(method, settings, Layout(world, shards, settings.threads), saved)


def generations(search, count):
    """The first island's strings, from the start on."""
    found = [search.islands[0]["bits"].copy()]
    for _ in range(count):
        search.advance()
        found.append(search.islands[0]["bits"].copy())
    return found


def test_with_both_memories_off_it_is_the_plain_ga():
    found = generations(new_search(Breeding(12, mutation=0.05), seed=3), 8)
    population = found[0]
    for generation, actual in enumerate(found[1:], 1):
        wheel, random = (
            np.random.default_rng(Stream(3, generation, 0).key(purpose))
            for purpose in ("select", "vary")
        )
        fitness = count_even_bits(population)
        slices = fitness - fitness.min()
        pairs = wheel.choice(20, (19, 2), p=slices / slices.sum())
        crosses, cuts = random.random(19) < 0.9, random.integers(1, 12, 19)
        children = [
            [*population[a][:cut], *population[b][cut:]] if crossed else population[a]
            for (a, b), crossed, cut in zip(pairs, crosses, cuts, strict=True)
        ]
        children = np.array(children) ^ (random.random((19, 12)) < 0.05)
        population = np.vstack([population[fitness.argmax()], children])
        np.testing.assert_array_equal(actual, population)


@pytest.mark.parametrize(
    ("n_bits", "limits", "tenure"),
    [(16, {}, 200), (5, {"fewest": 1}, 15), (6, {"fewest": 1, "most": 2}, 10)],
)
def test_with_recency_no_child_is_tabu(n_bits, limits, tenure):
    def repeats(recency):
        first, *later = generations(new_search(Breeding(n_bits, recency=recency, **limits)), 15)
        strings = list(map(bytes, np.vstack([first, *(each[1:] for each in later)])))
        return sum(strings[at] in strings[max(0, at - tenure) : at] for at in range(20, 305))

    assert repeats(200) == 0 < repeats(0)


def test_frequency_counts_the_best_quarters_and_steers_from_generation_5():
    search = new_search(Breeding(30, frequency=True))
    steered, plain = generations(search, 5), generations(new_search(Breeding(30)), 5)
    assert list(map(np.array_equal, steered, plain)) == [True] * 5 + [False]
    best = np.vstack([b[np.argsort(-count_even_bits(b), kind="stable")[:5]] for b in steered[1:]])
    np.testing.assert_allclose(frequencies(search.shared), (best.sum(axis=0) + 1) / 27)


def test_the_steered_rates_of_mutation():
    method = new_search(Breeding(2, mutation=0.1, frequency=True)).method
    method.enter(method.begin() | {"tally": np.array([8, 1]), "tallied": 8, "history": [0] * 4})
    for bit, expected in (False, [0.18, 0.04]), (True, [0.02, 0.16]):
        population, parents = {"bits": np.full((1, 2), bit)}, np.zeros((50_000, 2), int)
        children = method.vary(population, parents, Stream(0, 5), None)["bits"]
        np.testing.assert_allclose((children != bit).mean(axis=0), expected, atol=0.006)


def test_strings_keep_within_their_limits():
    found = generations(new_search(Breeding(9, mutation=0.3, fewest=1, most=3, recency=20)), 10)
    assert set(np.vstack(found).sum(axis=1)) == {1, 2, 3}


def test_it_finds_the_optimum_and_stops_when_it_stalls():
    search = new_search(Breeding(20, recency=200, frequency=True, generation_limit=99, patience=15))
    while not search.finished:
        search.advance()
    assert fittest(search.snapshot())[0].tolist() == [True, False] * 10
    assert search.generation == search.shared["history"].argmax() + 1 + 15


@pytest.mark.parametrize("topology", ["ring", "grid"])
def test_ranks_shards_threads_and_a_pause_change_nothing(world, topology):
    breeding = Breeding(24, recency=30, frequency=True, fewest=1)

    def after(count, *arguments, **more):
        search = new_search(breeding, *arguments, islands=3, topology=topology, **more)
        for _ in range(count):
            search.advance()
        return search

    expected = contents(after(7))
    for shards in shard_counts(world):
        paused = world.broadcast(after(3, world, shards).snapshot())
        assert contents(after(4, world, shards, paused, threads=2)) == expected
