"""`submit` and the batch script, with stand-ins for SLURM's commands that record their calls."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.commands import TIMEOUT, assert_refused, command

SCRIPT = Path(__file__).parents[2] / "slurm/train.sbatch"
AWKWARD = 'it\'s "a" $(touch ran) *; b'


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    folder = tmp_path / "bin"
    folder.mkdir()
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), os.environ["PATH"]]))

    def make(name, then=""):
        (folder / name).write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >{name}.called\n{then}\n")
        (folder / name).chmod(0o755)

    return make


def called(name):
    record = Path(f"{name}.called")
    return record.read_text().splitlines() if record.exists() else None


def test_a_dry_run_prints_the_command_that_is_run(stand_in):
    stand_in("sbatch", "command -v python >python.called")
    Path(AWKWARD).touch()
    words = "submit", AWKWARD, "--nodes", 2, "--tasks", 4, "--time", "1:00:00", "--threads", 3
    words += "--partition", "short", "--name", AWKWARD, "--seeds", 5, "--target=-x"
    printed = command(*words, "--dry-run").stdout
    assert called("sbatch") is None
    assert command(*words).returncode == 0
    submitted = called("sbatch")
    assert submitted == [
        *("--nodes=2", "--ntasks=4", "--cpus-per-task=3", "--time=1:00:00", "--signal=USR1@360"),
        *("--partition=short", f"--job-name={AWKWARD}", "--array=0-4", str(SCRIPT.resolve())),
        *(str(Path(AWKWARD).absolute()), "--target=-x", "--threads=3"),
    ]
    assert Path(*called("python")).parent == Path(sys.executable).parent
    Path("sbatch.called").unlink()
    subprocess.run(["sh", "-c", printed], check=True, timeout=TIMEOUT)
    assert called("sbatch") == submitted
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("--nodes 0", "1 or more"),
        ("--nodes 3 --tasks 2", "nodes empty"),
        ("--tasks 3 --shards 2", "does not divide"),
        ("--time 2h", "--time must be"),
        ("--seeds 2 --seed 1", "leave out --seed"),
        ("absent.csv", "does not exist"),
        ("--population x", "whole number"),
        ("--partition none", "not accepted: invalid partition"),
    ],
)
def test_mistakes_are_refused(stand_in, words, complaint):
    stand_in("sbatch", "echo invalid partition >&2; exit 1")
    assert_refused(command("submit", *shlex.split(words)), complaint)


def test_without_slurm(monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert_refused(command("submit"), "no sbatch")


def batch_job(stand_in, *words, status=0, state="RUNNING", **variables):
    stand_in("srun", f"exit {status}")
    stand_in("squeue", f"echo {state}")
    stand_in("scontrol")
    job = {"SLURM_JOB_ID": "7", "SLURM_JOB_NAME": AWKWARD, "SLURM_MPI_TYPE": "pmix"} | variables
    result = subprocess.run(["bash", SCRIPT, *words], env=os.environ | job, timeout=TIMEOUT)
    assert result.returncode == status
    return called("srun")[called("srun").index("parallelgp.run") + 1 :]


def test_the_script_resumes_in_a_folder_named_after_the_job(stand_in):
    assert batch_job(stand_in, AWKWARD) == ["--resume", f"--out=runs/{AWKWARD}-7", AWKWARD]


def test_an_array_task_has_its_own_seed_and_folder_and_requeues_only_itself(stand_in):
    task = {"SLURM_ARRAY_JOB_ID": "7", "SLURM_ARRAY_TASK_ID": "3"}
    words = batch_job(stand_in, "--out", "a b", status=75, **task)
    assert words == ["--resume", "--out=a b/seed-3", "--seed=3"]
    assert called("scontrol") == ["requeue", "7_3"]


@pytest.mark.parametrize(
    "case",
    [
        {"status": 1},
        {"status": 75, "state": "COMPLETING"},
        {"status": 75, "SLURM_RESTART_COUNT": "100"},
    ],
)
def test_a_failed_cancelled_or_endless_job_is_not_requeued(stand_in, case):
    batch_job(stand_in, **case)
    assert called("scontrol") is None
