"""Ranks, shards, threads and a resume change nothing, on the ring and on the grid."""

import pytest

from parallelgp.engine import scoring
from tests.commands import mixed_columns, model_of, summary_of, train, write_csv


@pytest.fixture(scope="module", params=["ring", "grid"])
def job(request, tmp_path_factory):
    """Weighted rows in three chunks. The grid's run has cells too, and a fixed length."""
    folder, columns = tmp_path_factory.mktemp("gpce"), mixed_columns(3000)
    columns = {"weight": [0.3 + abs(a) for a in columns["a"]]} | columns
    words = [write_csv(folder / "data.csv", columns), "--sample-weight", "weight"]
    words += ["--method", "gpce", "--islands", 3, "--population", 30, "--topology", request.param]
    if request.param == "grid":
        words += ["--partition-depth", 2, "--generations", 70, "--feeding", "balanced"]
    train(*words, "--out", folder / "alone")
    return words, folder / "alone"


def outcome(folder):
    keys = "finished", "generations", "evaluations", "node_rows", "test_confusion"
    return model_of(folder), [summary_of(folder)[key] for key in keys]


def test_two_groups_of_two_shards(job, tmp_path):
    words, alone = job
    train(*words, "--out", tmp_path, "--shards", 2, ranks=4)
    assert outcome(tmp_path) == outcome(alone)


def test_threads_and_resuming(job, tmp_path, monkeypatch):
    words, alone = job
    monkeypatch.setattr(scoring, "COST_PER_THREAD", 1)
    for generation in 0, 7, 10, 43, 60:
        train(*words, "--out", tmp_path, "--resume", "--stop-after", generation)
        assert summary_of(tmp_path)["generations"] == generation
    train("--out", tmp_path, "--resume", "--threads", 3)
    assert outcome(tmp_path) == outcome(alone)
