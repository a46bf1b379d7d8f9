import numpy as np
import pytest

from parallelgp.errors import InputError
from parallelgp.parallel import group


@pytest.fixture(params=[63, 64, 65, 2**30])
def message_bytes(request, monkeypatch):
    monkeypatch.setattr(group, "MESSAGE_BYTES", request.param)


@pytest.mark.usefixtures("message_bytes")
class TestMessages:
    @pytest.mark.parametrize("count", [0, 4, 17])
    def test_add(self, world, count):
        base = np.arange(2.0 * count).reshape(2, count).T
        assert np.array_equal(world.add(base * (world.rank + 1)), base * sum(range(world.size + 1)))

    def test_broadcast(self, world):
        assert world.broadcast([world.rank, "x" * 200]) == [0, "x" * 200]

    def test_gather(self, world):
        everyone = [str(rank) * 100 * rank for rank in range(world.size)]
        assert world.gather(everyone[world.rank]) == (everyone if world.is_root else [])

    def test_scatter(self, world):
        everyone = [str(rank) * 100 * rank for rank in range(world.size)]
        assert world.scatter(everyone if world.is_root else []) == everyone[world.rank]

    def test_pass_on(self, world):
        def parcel(rank):
            records = np.array([(rank, 0.5)] * 30, "i2,f4")
            return [records, np.arange(32.0).reshape(8, 4).T + rank, np.zeros(0)]

        before, after = (world.rank - 1) % world.size, (world.rank + 1) % world.size
        arrived = world.pass_on(parcel(world.rank), after, before)
        assert [a.tolist() for a in arrived] == [a.tolist() for a in parcel(before)]


def test_split_keeps_the_order(world):
    half = world.split(world.rank % 2)
    assert half.broadcast(half.gather(world.rank)) == list(range(world.rank % 2, world.size, 2))


def test_a_node_shares_one_array(world):
    node = world.on_this_node()
    array = node.shared_array(node.size, np.int32)
    array[node.rank] = node.rank
    node.barrier()
    assert array.tolist() == list(range(node.size))


def test_bad_input_on_any_rank_is_raised_on_all(world):
    for culprit in range(world.size):
        with pytest.raises(InputError, match=f"^rank {culprit}$"), world.together():
            if world.rank >= culprit:
                raise InputError(f"rank {world.rank}")
