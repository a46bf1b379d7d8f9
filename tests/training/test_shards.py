import pytest

from parallelgp.config import Settings
from parallelgp.parallel import nodes
from parallelgp.parallel.nodes import Node
from parallelgp.training.dataset import prepare
from parallelgp.training.shards import choose_shards
from tests.training.test_dataset import examples_of

GB = 10**9
ONE_NODE = [Node(tuple(range(8)), 10 * GB)]
FOUR_NODES = [Node((rank, rank + 1), 10 * GB) for rank in range(0, 8, 2)]
DEALT_IN_TURN = [Node((rank, rank + 4), 10 * GB) for rank in range(4)]


@pytest.mark.parametrize(
    ("gigabytes", "machines", "islands", "shards"),
    [
        (4, FOUR_NODES, 8, 1),
        (8, FOUR_NODES, 8, 4),  # with 2, each node would hold both
        (8, DEALT_IN_TURN, 8, 2),
        (16, FOUR_NODES, 8, 8),
        (99, FOUR_NODES, 8, 8),
        (8, ONE_NODE, 8, 1),  # no number of shards saves memory
        (1, ONE_NODE, 2, 4),
        (1, ONE_NODE, 3, 2),
    ],
)
def test_choice(gigabytes, machines, islands, shards):
    chosen, (note,) = choose_shards(10**7, gigabytes * GB, machines, islands)
    assert chosen == shards
    assert f"--shards {shards}," in note


def test_small_data_is_not_split_unasked():
    assert choose_shards(50_000, 10**7, ONE_NODE, 1) == (1, [])


def test_the_choice_is_used_and_a_given_number_wins(world, monkeypatch):
    monkeypatch.setattr("parallelgp.training.shards.SHORTEST_SHARD", 10)
    for given, used in (None, world.size), (1, 1):
        dataset = prepare(lambda: examples_of(200), Settings(islands=1, shards=given), world)
        assert dataset.problem.layout.shards == used
        assert any("--shards" in note for note in dataset.description.notes) == (used > 1)


def test_the_tightest_memory_limit_counts(tmp_path, monkeypatch):
    (tmp_path / "job/step").mkdir(parents=True)
    (tmp_path / "job/step/memory.max").write_text("max\n")
    (tmp_path / "job/memory.max").write_text("5000000\n")
    (tmp_path / "membership").write_text("0::/job/step\n")
    monkeypatch.setattr(nodes, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(nodes, "CONTROL_GROUPS", tmp_path)
    assert nodes.usable_memory() == 5_000_000
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "2")
    assert nodes.usable_memory() == 2 * 2**20


def test_a_nodes_cores_are_those_of_all_its_ranks_within_the_quota(world, tmp_path, monkeypatch):
    monkeypatch.setattr(nodes.os, "sched_getaffinity", lambda _: {world.rank, 99})
    monkeypatch.setattr(nodes, "MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(nodes, "CONTROL_GROUPS", tmp_path)
    (tmp_path / "membership").write_text("0::/\n")
    for quota, expected in ("max", world.size + 1), (150_000, 1.5):
        (tmp_path / "cpu.max").write_text(f"{quota} 100000\n")
        assert nodes.usable_cores(world) == expected
