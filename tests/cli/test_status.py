import json
import shutil
from pathlib import Path

import pytest

from parallelgp import load_model
from tests.commands import (
    assert_refused,
    command,
    files_under,
    mixed_columns,
    python,
    summary_of,
    train,
    write_csv,
)


@pytest.fixture
def job():
    return write_csv("data.csv", mixed_columns(200)), "--generations", 20, "--population", 30


def status(*runs):
    result = command("status", *runs)
    assert (result.returncode, result.stderr) == (0, "")
    return " ".join(result.stdout.split())


def test_a_stopped_run_and_then_a_finished_one(job):
    train(*job, "--out", "my run", "--stop-after", 15)
    before, printed = files_under("."), status("my run")
    assert "stopped (stop-after); go on with --resume --out 'my run'" in printed
    assert "generation 15 of 20 (75%)" in printed
    assert "generations/s" in printed
    assert "computing communicating waiting" in printed
    assert " ".join(str(load_model("my run")).split()) in printed
    assert files_under(".") == before
    train("--out", "my run", "--resume")
    assert status("my run").startswith("my run: finished")


def test_it_loads_neither_numba_nor_mpi_nor_hdf5(job):
    train(*job, "--out", "run")
    script = """
import sys
sys.modules["numba"] = sys.modules["mpi4py"] = sys.modules["h5py"] = sys.modules["scipy"] = None
from parallelgp.cli.main import main
sys.exit(main(["status", "run"]))
"""
    assert python("-c", script).returncode == 0


def test_the_summary_has_each_phases_costs(job):
    train(*job, "--out", "run", "--migration-interval", 3, ranks=2)
    phases = summary_of("run")["phases"]
    assert (phases["generations"]["root"]["count"], phases["migration"]["mean"]["count"]) == (20, 6)
    assert phases["generations"]["mean"]["compute_seconds"] > 0
    assert phases["generations"]["mean"]["messages"] == 0
    assert phases["migration"]["root"]["message_bytes"] > 0
    assert phases["epoch_ends"]["root"]["collectives"] > 0
    assert phases["checkpoints"]["mean"]["messages"] > phases["checkpoints"]["root"]["messages"]


def test_seeds_are_summed_up_with_intervals(job):
    train(*job, "--out", "first")
    summary = summary_of("first")
    for seed, accuracy in enumerate([0.7, 0.8, 0.9, 0.1]):
        changes = {"settings": summary["settings"] | {"seed": seed}, "test_accuracy": accuracy}
        changes |= {"finished": False, "ending": "signal"} if seed == 3 else {}
        folder = Path(shutil.copytree("first", f"array/seed-{seed}"))
        (folder / "summary.json").write_text(json.dumps(summary | changes))
    printed = status("array")
    assert "array/seed-3 stopped 3" in printed
    assert "Mean of 3 finished runs" in printed
    assert "held-out accuracy 80.00% 55.16% to 104.84%" in printed  # t is 4.303
    assert "No intervals" in status("array", "first")
    assert "at least 2 finished" in status("array/seed-0", "array/seed-3")


@pytest.mark.parametrize("contents", [None, "", "[]", "{}", '{"phases": 3}'])
def test_what_is_not_a_run_is_refused(contents):
    if contents is not None:
        Path("run").mkdir()
        Path("run/summary.json").write_text(contents)
    assert_refused(command("status", "run"), "not a run's")


def test_another_commands_finished_search_is_not_called_killed(job):
    assert command("select", *job, "--out", "columns").returncode == 0
    assert_refused(command("status", "columns"), "its result is selection.json")
