import csv
import runpy
import shutil
from pathlib import Path

import numpy as np
import pytest

from parallelgp import load_model
from tests.commands import command, mixed_columns, model_of, summary_of, train, write_csv

COLUMNS = mixed_columns(300)
FLAGS = "--test", 0, "--population", 30, "--generations", 48
STORED = Path(__file__).with_name("checkpoint_version_1")


def checked_front(folder):
    """The members' files by size, once they agree with the summary and hold the pick."""
    summary = summary_of(folder)
    files = {
        row["size"]: Path(folder, f"front/size-{row['size']}.json") for row in summary["front"]
    }
    assert set(Path(folder, "front").iterdir()) == set(files.values())
    assert [load_model(path).size for path in files.values()] == sorted(files)
    assert files[summary["size"]].read_bytes() == model_of(folder)
    return {size: path.read_bytes() for size, path in files.items()}


def test_every_member_predicts_and_exports():
    printed = train(write_csv("data.csv", COLUMNS), *FLAGS, "--out", "run")
    assert len(checked_front("run")) > 2
    (pick,) = (line for line in printed.splitlines() if line.endswith("<- the pick"))
    assert int(pick.split()[0]) == summary_of("run")["size"]
    for row in summary_of("run")["front"]:
        member, script = f"run/front/size-{row['size']}.json", f"size_{row['size']}.py"
        records = csv.DictReader(command("predict", member, "data.csv").stdout.splitlines())
        labels = [record["prediction"] for record in records]
        assert np.mean(np.array(labels) == COLUMNS["label"]) == pytest.approx(row["accuracy"])
        assert command("export", member, "--format", "python", "--out", script).returncode == 0
        assert list(runpy.run_path(script)["predict"](COLUMNS)) == labels


@pytest.mark.parametrize("stop", [0, 15])
def test_a_resumed_run_ends_with_the_same_front(stop):
    train(write_csv("data.csv", COLUMNS), *FLAGS, "--out", "whole")
    train("data.csv", *FLAGS, "--stop-after", stop, "--out", "run")
    early = checked_front("run")
    train("--out", "run", "--resume")
    assert checked_front("run") == checked_front("whole") != early


@pytest.mark.parametrize(
    ("n_classes", "limit"), [(2, 1), (3, 2), (20, 3), (4, 5), (20, 10), (9, 30)]
)
def test_no_file_exceeds_the_size_limit(n_classes, limit):
    columns = mixed_columns(300, [f"class {i}" for i in range(n_classes)] + ["class 1"] * 3)
    train(write_csv("data.csv", columns), *FLAGS, "--max-size", limit, "--out", "run")
    assert max(checked_front("run")) <= limit


def test_a_stored_version_1_checkpoint_resumes_and_finishes():
    """It was stopped at generation 15. Later generations may differ from one CPU to another."""
    shutil.copytree(STORED, "run")
    train("run/data.csv", "--out", "run", "--resume")
    summary = summary_of("run")
    assert summary["finished"] and summary["generations"] > 15
    assert summary["settings"]["islands"] == 2
    assert summary["training_accuracy"] > 0.65
    assert len(checked_front("run")) > 1


@pytest.mark.parametrize("sample", ["all", 64])
def test_ranks_shards_and_threads_do_not_change_an_unusual_front(sample):
    columns = mixed_columns(4500, list("abcdeaab"))
    columns["weight"] = np.random.default_rng(0).choice([0, 0.1, 1, 7], 4500).tolist()
    flags = "--target label --sample-weight weight --class-weight balanced --max-size 25 --test 0"
    search = "--islands 3 --population 16 --generations 30 --price 0 --primitives div,exp,add,mul"
    words = write_csv("data.csv", columns), *flags.split(), *search.split(), "--sample", sample
    train(*words, "--out", "alone")
    train(*words, "--shards", 2, "--threads", 2, "--out", "spread", ranks=2)
    assert checked_front("spread") == checked_front("alone")
    assert len(checked_front("alone")) > 1
