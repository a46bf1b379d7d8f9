"""Signals at awkward moments, kills, rivals and damage: none of them costs stored work."""

import errno
import os
import signal
from pathlib import Path

import pytest

from tests.commands import (
    assert_only_run_files,
    assert_refused,
    command,
    ended,
    files_under,
    mixed_columns,
    model_of,
    python,
    started,
    summary_of,
    train,
    wait_for,
    write_csv,
)

JOB = "data.csv", "--islands", 2, "--population", 30, "--generations", 20
STUCK_READING = """
import hashlib, os, pathlib, sys
from parallelgp.cli.main import main
from parallelgp.training import launch

def read_for_ever(*_):  # in one call, during which no Python handler can run
    pathlib.Path("reading").touch()
    hashlib.pbkdf2_hmac("sha512", b"", b"", 2**31 - 1)
launch.read_examples = read_for_ever
sys.exit(main(["train", *sys.argv[1:]]))
"""
SIGNALLED_WHILE_SAVING = """
import os, signal, sys
from parallelgp.cli.main import main
from parallelgp.training import launch

write = launch.write_checkpoint
def signal_then_write(path, checkpoint):
    if checkpoint.state.generation == 20:
        os.kill(os.getpid(), signal.SIGTERM)
    write(path, checkpoint)
launch.write_checkpoint = signal_then_write
sys.exit(main(["train", *sys.argv[1:]]))
"""
WITHOUT_LOCKS = """
import errno, fcntl, sys
from parallelgp.cli.main import main

def refuse(*_):
    raise OSError(errno.ENOLCK, "No locks available")
fcntl.flock = fcntl.lockf = refuse
sys.exit(main(["train", *sys.argv[1:]]))
"""


@pytest.fixture(autouse=True)
def half_done(working_folder):
    write_csv("data.csv", mixed_columns(200))
    train(*JOB, "--out", "run", "--stop-after", 13)


def assert_ends_like_an_unbroken_run(folder="run", *words):
    train(*words, "--out", folder, "--resume")
    train(*words, *JOB[bool(words) :], "--out", "unbroken")
    assert model_of(folder) == model_of("unbroken")


@pytest.mark.parametrize(("number", "ranks"), [(signal.SIGINT, 1), (signal.SIGUSR1, 2)])
def test_a_signal_while_reading_ends_the_job_and_loses_nothing(number, ranks):
    before = files_under("run")
    with started("-c", STUCK_READING, "--out", "run", "--resume", ranks=ranks) as process:
        wait_for(Path("reading"), process)
        process.send_signal(number)
        result = ended(process)
    assert result.returncode == 75, result.stderr
    assert result.stdout.count("before the search began") == 1
    assert files_under("run") == before


def test_a_signal_during_the_last_save_lets_the_run_finish():
    assert python("-c", SIGNALLED_WHILE_SAVING, "--out", "run", "--resume").returncode == 0
    assert summary_of("run")["test_accuracy"]
    assert_ends_like_an_unbroken_run()


def test_a_second_job_is_refused_until_the_first_is_killed():
    endless = "data.csv", "--generations", 10**9, "--out", "busy", "--resume"
    with started("-c", WITHOUT_LOCKS, *endless) as first:
        wait_for(Path("busy/summary.json"), first)
        assert_refused(command("train", *endless), "busy is in use by another job")
        assert f"running, as process {first.pid}" in command("status", "busy").stdout
        assert first.poll() is None
        first.kill()
        first.wait()
    assert "busy: killed" in command("status", "busy").stdout
    train(*endless, "--stop-after", 1)
    assert_only_run_files("busy")


def test_a_full_disk_is_named_and_spoils_nothing(monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files_under("run")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        result = command("train", "--out", "run", "--resume")
    assert result.returncode == 1
    assert result.stderr == "parallelgp: error: run/checkpoint.h5: No space left on device\n"
    assert files_under("run") == before
    assert_ends_like_an_unbroken_run()


@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_checkpoint_is_refused_and_left_alone(damage):
    contents = bytearray(Path("run/checkpoint.h5").read_bytes())
    contents[-100] ^= damage == "flipped"
    Path("run/checkpoint.h5").write_bytes(contents[: -1 if damage == "cut" else None])
    before = files_under("run")
    assert_refused(command("train", "--out", "run", "--resume"), "checkpoint.h5 is damaged")
    assert files_under("run") == before


def test_the_folder_and_the_table_may_move():
    Path("run").rename("moved")
    train("--out", "moved", "--resume", "--stop-after", 15)
    Path("data.csv").rename("table.csv")
    assert_refused(command("train", "--out", "moved", "--resume"), "give its new path")
    assert_ends_like_an_unbroken_run("moved", "table.csv")


def test_a_few_kills_at_random_moments():
    script = Path(__file__).parents[2] / "scripts/kill_and_resume.py"
    result = python(script, "--kills", 2, "--", *JOB)
    assert result.returncode == 0, result.stdout + result.stderr
