"""Jobs under real SLURM daemons. `make test-slurm` starts them and runs this."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from parallelgp.training.standing import read_standing
from tests.commands import (
    TIMEOUT,
    command,
    files_under,
    mixed_columns,
    model_of,
    python,
    summary_of,
    train,
    write_csv,
)

CHECKOUT = Path(__file__).parents[2]
DATA, OUT = 'it\'s "my" data.csv', "a $(run)"
JOB = DATA, "--islands", 2, "--population", 30
ENDLESS = *JOB, "--generations", 10**9
TWO_NODES = "--nodes", 2, "--tasks", 2


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    write_csv(DATA, mixed_columns(3000))
    yield
    for job in slurm("squeue", "--noheader", "--format=%i").split():
        slurm("scancel", job)
    wait_until(queue_is_empty)
    print(logs())


def slurm(*words):
    result = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=TIMEOUT)
    assert result.returncode == 0, result.stderr
    return result.stdout


def submit(*words):
    result = python("-m", "parallelgp", "submit", *words)
    assert result.returncode == 0, result.stderr
    return result.stdout.split()[-1]


def logs():
    return "".join(path.read_text() for path in sorted(Path().glob("slurm-*.out")))


def queue_is_empty():
    return not slurm("squeue", "--noheader")


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        assert not queue_is_empty() or condition()
        time.sleep(0.1)


def wait_for_progress(launch):
    wait_until(lambda: logs().count("Search:") == launch and Path(OUT, "summary.json").exists())
    begun = read_standing(Path(OUT)).generation
    wait_until(lambda: read_standing(Path(OUT)).generation > begun)


def test_a_job_that_is_stopped_twice_ends_with_the_local_model():
    """It is given an end only for its last turn, so that no signal can come too late."""
    Path("end.toml").touch()
    job = submit(*TWO_NODES, *ENDLESS, "--config", "end.toml", "--out", OUT)
    wait_for_progress(1)
    assert "alpha,beta" in slurm("squeue", "--jobs", job, "--format=%N")
    slurm("scancel", "--signal=USR1", job)  # the warning before the time is up
    wait_for_progress(2)
    slurm("scontrol", "requeuehold", job)  # as pre-emption does, but it waits to be released
    wait_until(lambda: "PENDING" in slurm("squeue", "--format=%T"))
    Path("end.toml").write_text(f"stop-after = {summary_of(OUT)['generations'] + 30}")
    slurm("scontrol", "release", job)
    wait_until(queue_is_empty)
    assert logs().count("Stopped by a signal at") == logs().count("resuming from") == 2

    train(*ENDLESS, "--config", "end.toml", "--out", "local")
    assert model_of(OUT) == model_of("local")


def test_a_cancelled_job_saves_and_stays_cancelled():
    job = submit("--nodes", 2, "--tasks", 4, "--shards", 2, *ENDLESS, "--out", OUT)
    wait_for_progress(1)
    slurm("scancel", job)
    wait_until(queue_is_empty)
    assert summary_of(OUT)["ending"] == "signal"
    train(*ENDLESS, "--stop-after", summary_of(OUT)["generations"], "--out", "local")
    assert model_of(OUT) == model_of("local")


def test_a_signal_while_starting_requeues_the_job():
    os.mkfifo("settings.toml")  # reading it holds the ranks up
    script = CHECKOUT / "slurm/train.sbatch"
    words = "--parsable", "--nodes=2", script, *JOB, "--generations", 5, "--config", "settings.toml"
    job = slurm("sbatch", *words).strip()
    with Path("settings.toml").open("w"):
        slurm("scancel", "--signal=USR1", job)
        wait_until(lambda: "Restarts=1" in slurm("scontrol", "show", "job", job))
    Path("settings.toml").unlink()
    Path("settings.toml").touch()
    wait_until(queue_is_empty)
    assert summary_of(f"runs/parallelgp-{job}")["finished"]


def test_an_array_over_seeds():
    job = submit(*JOB, "--generations", 15, "--seeds", 2, "--name", "my seeds")
    wait_until(queue_is_empty)
    train(*JOB, "--generations", 15, "--seed", 1, "--out", "local")
    assert model_of(f"runs/my seeds-{job}/seed-1") == model_of("local")
    assert "Mean of 2 finished runs" in command("status", f"runs/my seeds-{job}").stdout


def test_a_signalled_array_task_requeues_only_itself():
    job = submit(*ENDLESS, "--seeds", 2, "--out", OUT)
    wait_until(lambda: logs().count("Search:") == 2)
    slurm("scancel", "--signal=USR1", f"{job}_1")
    wait_until(lambda: "Restarts=1" in slurm("scontrol", "show", "job", f"{job}_1"))
    assert "Restarts=0" in slurm("scontrol", "show", "job", f"{job}_0")


def test_the_speedup_study():
    study = "--rows", 3000, "--generations", 2, "--repeats", 1
    slurm("sbatch", "--nodes=2", "--ntasks=2", CHECKOUT / "slurm/speedup.sbatch", *study)
    wait_until(queue_is_empty)
    assert "2 ranks, by shards" in logs()


def test_srun_without_the_right_plugin_is_refused(monkeypatch):
    monkeypatch.setenv("SLURM_MPI_TYPE", "none")
    submit(*TWO_NODES, *JOB)
    wait_until(queue_is_empty)
    assert logs().count("give srun the right --mpi=") == 1
    assert not Path("runs").exists()


def test_ranks_join_whatever_their_memory_held():
    program = """
import os
from mpi4py import rc
rc.initialize = False
from mpi4py import MPI
import importlib.metadata
from parallelgp.parallel.launcher import join_world
kept = [os.urandom(9000) for _ in range(4000)][::4]
print(join_world().size)
"""
    words = "--mpi=pmi2", "--wait=5", "--nodes=2", "--ntasks=4", "python", "-c", program
    assert slurm("srun", *words).split() == ["4"] * 4


def test_a_disk_that_is_really_full():
    Path("disk").mkdir()
    slurm("mount", "-t", "tmpfs", "-o", "size=1m", "small", "disk")  # private to the daemons' space
    train(*JOB, "--generations", 15, "--stop-after", 13, "--out", "disk/run")
    Path("disk/filler").write_bytes(bytes(shutil.disk_usage("disk").free - 8192))
    before = files_under("disk")
    result = command("train", "--out", "disk/run", "--resume")
    assert result.stderr == "parallelgp: error: disk/run/checkpoint.h5: No space left on device\n"
    assert files_under("disk") == before
