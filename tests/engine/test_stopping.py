import time

from parallelgp.engine import stopping
from parallelgp.engine.stopping import Ending, run_search
from tests.engine.bit_strings import new_search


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
