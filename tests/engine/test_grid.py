import numpy as np
import pytest

from parallelgp.engine.grid import Grid
from parallelgp.engine.method import Stream, take
from parallelgp.engine.stopping import run_search
from parallelgp.parallel.group import Group
from parallelgp.parallel.layout import Layout
from tests.engine.bit_strings import ROWS, SIZE, BitStrings, contents, new_search, shard_counts

CHAMPION = ROWS.sum(axis=0) > len(ROWS) / 2


class Copying(BitStrings):
    """A child is its mate, so only the grid moves an individual."""

    epoch_length = 1000

    def vary(self, population, parents, stream, score):
        return {"bits": take(population, parents[:, 1])["bits"]}


@pytest.mark.parametrize("islands", [1, 2, 5])
def test_ranks_and_shards_change_nothing(world, islands):
    def outcome(group, shards=1, topology="grid"):
        search = new_search(group, shards, islands=islands, generations=12, topology=topology)
        run_search(search, 0.0)
        return contents(search)

    expected = outcome(Group())
    assert expected != outcome(Group(), topology="ring")
    for shards in shard_counts(world):
        assert outcome(world, shards) == expected


def test_a_champion_spreads_at_most_one_cell_a_generation_and_round_the_torus(world):
    search = new_search(world, method=Copying, islands=10, topology="grid", generations=99)
    if 0 in search.islands:
        bits = search.islands[0]["bits"]
        bits[0] = CHAMPION
        search.islands[0] = search.score({"bits": bits})
    before = np.arange(100).reshape(10, SIZE) == 0
    for _ in range(30):
        search.advance()
        islands = world.broadcast(search.snapshot()).islands
        now = np.array([(islands[i]["bits"] == CHAMPION).all(axis=1) for i in range(10)])
        steps = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1)]
        reach = np.any([np.roll(before, step, axis=(0, 1)) for step in steps], axis=0)
        assert (before <= now).all() and (now <= reach).all()
        before = now
    assert now.all()


def test_a_mate_is_any_of_the_eight_neighbours():
    grid, level = Grid(16, 1, Layout(Group())), {"fitness": np.zeros(16), "cell": np.arange(16)}
    bordered = grid.with_borders({0: level})[0]
    pairs = [bordered["cell"][grid.select(bordered, Stream(0, g))[0]] for g in range(99)]
    assert set(map(tuple, pairs)) == {(0, mate) for mate in (1, 3, 4, 5, 7, 12, 13, 15)}
