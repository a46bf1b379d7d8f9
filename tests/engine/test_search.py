import numpy as np
import pytest

from parallelgp.engine import scoring
from parallelgp.engine.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from parallelgp.engine.stopping import Ending, run_search
from parallelgp.parallel.group import Group
from tests.engine.bit_strings import (
    BITS,
    ROWS,
    SIZE,
    BitStrings,
    contents,
    new_search,
    shard_counts,
)


def outcome(search, ending=Ending.FINISHED):
    assert run_search(search, 0.0) is ending
    return contents(search)


def test_a_method_of_bit_strings_finds_its_optimum(world):
    search = new_search(world, generations=200)
    outcome(search)
    ones = ROWS.sum(axis=0)
    assert search.shared["history"].max() >= 0.97 * np.maximum(ones, len(ROWS) - ones).sum()
    assert search.shared["history"][:5].max() < search.shared["history"].max()


@pytest.mark.parametrize("splits_rows", [True, False])
@pytest.mark.parametrize("islands", [1, 2, 5])
def test_ranks_shards_and_threads_change_nothing(world, islands, splits_rows, monkeypatch):
    expected = outcome(new_search(Group(), islands=islands, generations=12))
    monkeypatch.setattr(scoring, "COST_PER_THREAD", 1)
    for shards in shard_counts(world):
        search = new_search(world, shards, splits_rows, islands=islands, generations=12, threads=3)
        assert outcome(search) == expected


def test_seed_and_migration_change_the_search():
    variants = [{}, {"seed": 1}, {"migrants": 0}]
    assert len({repr(outcome(new_search(Group(), generations=9, **v))) for v in variants}) == 3


def test_work_is_counted_once(world):
    *_, evaluations, node_rows = outcome(new_search(world, world.size, generations=7))
    assert evaluations == 5 * SIZE * (7 + 2)  # two epochs begin, each with a scoring
    assert node_rows == evaluations * BITS * len(ROWS)


class Frozen(BitStrings):
    """Only migration changes a population."""

    epoch_length = 1000

    def survive(self, population, children):
        return population


@pytest.mark.parametrize("first", [0, 3])
def test_a_champion_moves_one_island_per_migration(world, first):
    for shards in shard_counts(world):
        search = new_search(world, shards, method=Frozen, migrants=1)
        if first in search.islands:
            search.islands[first]["fitness"][4], search.islands[first]["bits"][4] = 1e6, ROWS[0]
        for generation in range(1, 14):
            search.advance()
            islands = world.broadcast(search.snapshot()).islands
            hosts = {i: p["bits"][p["fitness"] == 1e6] for i, p in islands.items()}
            reached = {(first + step) % 5 for step in range(generation // 3 + 1)}
            assert {island for island, bits in hosts.items() if len(bits)} == reached
            assert all((bits == ROWS[0]).all() for bits in hosts.values())


def test_migrants_replace_the_least_fit():
    search = new_search(Group(), method=Frozen, islands=2, migration_interval=1)
    search.islands[0]["fitness"][:], search.islands[1]["fitness"][:] = range(10), range(20, 30)
    search.advance()
    assert sorted(search.islands[0]["fitness"]) == [*range(2, 10), 28, 29]
    assert sorted(search.islands[1]["fitness"]) == [8, 9, *range(22, 30)]


@pytest.mark.parametrize("cut", [0, 4, 5, 6])
def test_stop_and_resume_equals_one_run(world, shared_path, cut):
    """Islands migrate at generations 3, 6 and 9, and an epoch ends at 5."""
    first = new_search(world, generations=11, stop_after=cut)
    assert outcome(first, Ending.STOP_AFTER)[0] == cut
    if state := first.snapshot():
        write_checkpoint(shared_path / "saved", Checkpoint({}, "", "", 0.0, state))
    world.barrier()
    saved = read_checkpoint(shared_path / "saved").state
    resumed = new_search(world, world.size, saved=saved, generations=11)
    assert outcome(resumed) == outcome(new_search(Group(), generations=11))


def test_without_a_plan_the_method_says_when_to_end(world):
    assert outcome(new_search(world))[0] == 20
