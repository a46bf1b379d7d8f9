import h5py
import numpy as np
import pytest

from parallelgp.engine import convergence
from parallelgp.engine.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from parallelgp.engine.convergence import Recorder, recorded_generations
from parallelgp.engine.stopping import run_search
from parallelgp.parallel.group import Group
from tests.engine.bit_strings import BitStrings, contents, new_search, shard_counts


class OneEpoch(BitStrings):
    epoch_length = 1000


@pytest.mark.parametrize("room", [4, 5, 64])
def test_it_holds_each_islands_best_and_median(room, monkeypatch, tmp_path):
    monkeypatch.setattr(convergence, "MOST_POINTS", room)
    search, seen = new_search(Group(), method=OneEpoch, migrants=0), []
    for _ in range(45):
        fitness = [each["fitness"] for each in search.islands.values()]
        seen.append([[max(each), np.median(each)] for each in fitness])
        write_checkpoint(tmp_path / "saved", Checkpoint({}, "", "", 0.0, search.snapshot()))
        with h5py.File(tmp_path / "saved") as file:
            generations, record = (file["convergence"][n][...] for n in ("generations", "fitness"))
        assert min(len(seen), room // 2) <= len(generations) <= room
        assert record.swapaxes(0, 1).tolist() == [seen[at] for at in generations]
        search.advance()


@pytest.mark.parametrize("cut", [3, 4, 9])
def test_a_thinned_record_survives_a_resume_on_other_ranks(world, shared_path, monkeypatch, cut):
    monkeypatch.setattr(convergence, "MOST_POINTS", 4)
    first, whole = new_search(world, stop_after=cut), new_search(Group())
    run_search(first, 0.0), run_search(whole, 0.0)
    if state := first.snapshot():
        write_checkpoint(shared_path / "saved", Checkpoint({}, "", "", 0.0, state))
    world.barrier()
    for shards in shard_counts(world):
        resumed = new_search(world, shards, saved=read_checkpoint(shared_path / "saved").state)
        run_search(resumed, 0.0)
        assert contents(resumed) == contents(whole)


@pytest.mark.parametrize("islands", [1, 100, 2**16])
def test_it_is_bounded_and_spans_the_run(islands):
    generations = recorded_generations(10**9, islands)
    assert len(generations) * islands <= 2**18
    assert generations[0] == 0 and generations[-1] >= 10**9 / 2


def test_undefined_fitness_counts_as_the_worst():
    recorder = Recorder(1, range(1), 0, None)
    recorder.note(0, [{"fitness": np.array([np.nan, 1, 7, -np.inf, 3])}])
    assert recorder.record.tolist() == [[[7, 1]]]
