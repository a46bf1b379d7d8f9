import time

import pytest

from parallelgp.engine import stopping
from parallelgp.engine.stopping import Ending, run_search
from parallelgp.parallel.group import Group
from tests.engine.bit_strings import BitStrings, new_search


def test_a_signal_on_one_rank_stops_all_at_one_generation(world, monkeypatch):
    search, is_last = new_search(world, generations=1000), world.rank == world.size - 1
    monkeypatch.setattr(stopping, "stop_requested", lambda: is_last and search.generation >= 7)
    assert run_search(search, 0.0) is Ending.SIGNAL
    assert 7 <= search.generation == world.broadcast(search.generation) <= 10


def test_only_the_clock_of_the_root_counts(world):
    early, late = time.monotonic() - 1e6, time.monotonic()
    for root, others, ending in (early, late, Ending.TIME_LIMIT), (late, early, Ending.FINISHED):
        search = new_search(world, generations=6, time_limit=1e5)
        assert run_search(search, root if world.is_root else others) is ending


def test_a_checkpoint_is_saved_at_the_start_and_then_when_due(world):
    def saves(interval):
        search, generations = new_search(world, generations=12, checkpoint_every=interval), []
        run_search(search, 0.0, lambda: generations.append(search.generation))
        return generations

    assert saves(1e6) == [0]
    assert {0, 5, 10} <= set(saves(0.0))


class Clock:
    """It moves only when told to."""

    now = 0.0

    def spend(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(time, "monotonic", lambda: clock.now)
    return clock


def slow_search(clock, **settings):
    class Slow(BitStrings):
        def survive(self, population, children):
            clock.spend(0.1)
            return super().survive(population, children)

        def end_epoch(self, shared, nominees, stream):
            clock.spend(4)
            return super().end_epoch(shared, nominees, stream)

    return new_search(Group(), method=Slow, islands=1, **settings)


@pytest.mark.parametrize("limit", [12, 14, 16, 30.5, 60])
def test_the_time_limit_covers_slow_epoch_ends_the_last_save_and_closing(clock, limit):
    search, saving, closing = slow_search(clock, generations=10**6, time_limit=limit), 2, 3
    ending = run_search(search, 0.0, lambda: clock.spend(saving), closing_seconds=lambda: closing)
    assert ending is Ending.TIME_LIMIT
    assert limit - 6 < clock.now + saving + closing < limit + 0.3


@pytest.mark.parametrize("cost", [0.05, 0.5, 3])
def test_checkpoints_are_spaced_by_their_cost(clock, cost):
    saves = []
    run_search(slow_search(clock, generations=700), 0.0, lambda: saves.append(clock.spend(cost)))
    assert len(saves) > 1
    assert (len(saves) + 1) * cost < 0.02 * clock.now
