"""Ranks, shards, threads and interruptions change the time, never the model."""

import signal
import time
from pathlib import Path

import pytest

from parallelgp.engine import scoring
from tests.commands import (
    TRAIN,
    assert_only_run_files,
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

KILLED_RUN = """
import itertools, os, pathlib, signal, sys
from parallelgp.cli.main import main

replace, calls = pathlib.Path.replace, itertools.count()
def die_before_a_rename(draft, path):
    if next(calls) == int(sys.argv[1]):
        os.kill(os.getpid(), signal.SIGKILL)
    replace(draft, path)
pathlib.Path.replace = die_before_a_rename
main(["train", *sys.argv[2:]])
"""


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Its training rows fill several chunks, and the last one only in part."""
    return write_csv(tmp_path_factory.mktemp("data") / "data.csv", mixed_columns(7000))


@pytest.fixture(scope="module")
def job(data):
    return data, "--islands", 4, "--population", 30, "--generations", 30, "--sample", 512


@pytest.fixture(scope="module")
def reference(job, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reference")
    train(*job, "--out", folder)
    return folder


def assert_same_run(folder, reference):
    assert model_of(folder) == model_of(reference)
    found, expected = summary_of(folder), summary_of(reference)
    for key in "finished", "generations", "evaluations", "node_rows", "test_confusion":
        assert found[key] == expected[key], key


@pytest.mark.parametrize(
    ("ranks", "shards"), [(2, 1), (3, 1), (4, 1), (2, 2), (3, 3), (4, 2), (4, 4)]
)
def test_ranks_and_shards(job, reference, ranks, shards):
    printed = train(*job, "--out", "run", "--shards", shards, ranks=ranks)
    assert_same_run("run", reference)
    assert printed.count("Held-out accuracy") == 1
    assert summary_of("run")["ranks"] == ranks


@pytest.mark.parametrize(("n_rows", "ranks", "shards"), [(7000, 4, 2), (40, 3, 3), (40, 3, 1)])
def test_all_rows_with_idle_ranks_or_empty_shards(n_rows, ranks, shards):
    write_csv("data.csv", mixed_columns(n_rows))
    job = "data.csv", "--islands", 1, "--generations", 15, "--sample", "all"
    train(*job, "--out", "alone")
    train(*job, "--out", "run", "--shards", shards, ranks=ranks)
    assert_same_run("run", "alone")


def test_threads(job, reference, monkeypatch):
    monkeypatch.setattr(scoring, "COST_PER_THREAD", 1)
    train(*job, "--out", "run", "--threads", 3)
    assert_same_run("run", reference)


def test_another_seed_gives_another_model(job, reference):
    train(*job, "--out", "run", "--seed", 1)
    assert model_of("run") != model_of(reference)


def test_a_resume_takes_data_and_settings_from_the_checkpoint(job, reference):
    for generation in 0, 7, 24:
        train(*job, "--out", "run", "--resume", "--stop-after", generation)
        assert [summary_of("run")[key] for key in ("generations", "finished")] == [
            generation,
            False,
        ]
    assert "resuming from generation 24" in train(
        "--out", "run", "--resume", "--shards", 3, ranks=3
    )
    assert_same_run("run", reference)


@pytest.mark.parametrize(("renames", "ranks", "then"), [(0, 1, 1), (1, 1, 1), (8, 1, 3), (9, 2, 1)])
def test_sigkill_while_saving_then_resume(job, reference, renames, ranks, then):
    words = *job, "--out", "run", "--checkpoint-every", 0
    assert python("-c", KILLED_RUN, renames, *words, ranks=ranks).returncode != 0
    assert list(Path("run").glob(".*.draft"))
    train(*words, "--resume", ranks=then)
    assert_same_run("run", reference)
    assert_only_run_files("run")


@pytest.mark.parametrize(
    ("number", "ranks"), [(signal.SIGUSR1, 2), (signal.SIGTERM, 1), (signal.SIGINT, 1)]
)
def test_a_signal_gives_status_75_and_a_checkpoint_to_go_on_from(data, number, ranks):
    job = data, "--islands", 2, "--population", 30, "--generations", 10**9
    with started(*TRAIN, *job, "--out", "run", ranks=ranks) as process:
        wait_for(Path("run/summary.json"), process)
        process.send_signal(number)
        result = ended(process)
    assert result.returncode == 75, result.stderr
    assert "Go on with --resume --out run" in result.stdout
    assert summary_of("run")["ending"] == "signal"
    later = summary_of("run")["generations"] + 15
    train("--out", "run", "--resume", "--stop-after", later)
    train(*job, "--out", "straight", "--stop-after", later)
    assert_same_run("run", "straight")


def test_stop_after_repeats_a_run_that_the_clock_ended(data, monkeypatch):
    job, ticks = (data, "--population", 30, "--generations", 10**9), iter(range(10**9))
    with monkeypatch.context() as patch:
        patch.setattr(time, "monotonic", lambda: next(ticks) / 10)
        printed = train(*job, "--out", "timed", "--time-limit", 10)
    generation = summary_of("timed")["generations"]
    assert (summary_of("timed")["ending"], generation > 0) == ("time-limit", True)
    assert f"--stop-after {generation} repeats this" in printed
    train(*job, "--out", "again", "--stop-after", generation)
    assert_same_run("again", "timed")


@pytest.mark.parametrize("ranks", [1, 2])
def test_resuming_a_finished_run_changes_no_file(reference, ranks):
    before = files_under(reference), reference.stat().st_mtime_ns
    assert "already finished" in train("--out", reference, "--resume", ranks=ranks)
    assert (files_under(reference), reference.stat().st_mtime_ns) == before


def test_a_finished_run_restores_a_lost_model(job, reference):
    train(*job, "--out", "run")
    Path("run/model.json").unlink()
    train("--out", "run", "--resume")
    assert_same_run("run", reference)
