"""Each format, from the command line."""

from pathlib import Path

import h5py
import numpy as np
import pytest

from parallelgp.data import table
from tests.commands import (
    assert_refused,
    command,
    files_under,
    mixed_columns,
    model_of,
    summary_of,
    train,
)
from tests.stored_files import WRITERS

QUICK = ("--islands", 2, "--population", 32, "--generations", 3)


def test_each_format_gives_the_same_model_and_predictions(monkeypatch):
    monkeypatch.setattr(table, "READ_CELLS", 1)
    columns = mixed_columns(3000)
    columns = {"flag": [label == "mid" for label in columns["label"]]} | columns
    results = set()
    for suffix, ranks in ("csv", 1), ("h5", 1), ("parquet", 2):
        path = WRITERS[suffix](Path(f"data.{suffix}"), columns)
        train(path, *QUICK, "--out", suffix, "--shards", ranks, ranks=ranks)
        predicted = command("predict", suffix, path).stdout
        assert len(predicted.splitlines()) == 3001
        results.add((model_of(suffix), summary_of(suffix)["test_accuracy"], predicted))
    assert len(results) == 1
    assert b'"True"' in model_of("csv")


@pytest.mark.parametrize("suffix", WRITERS)
@pytest.mark.parametrize(("trained_with", "new"), [("EU", "NA"), ("Europe", "EU")])
def test_training_decides_whether_na_is_a_category(suffix, trained_with, new):
    write, labels = WRITERS[suffix], ["NA", "EU"]
    data = write(Path("data"), {"region": ["NA", trained_with] * 50, "label": labels * 50})
    test = write(Path("test"), {"region": ["NA", new], "label": ["NA", "NA"]})
    train(data, *QUICK, "--out", "run", "--test", test)
    summary = summary_of("run")
    assert summary["classes"] == ["EU", "NA"]
    assert summary["test_rows"] == 2
    assert summary["test_accuracy"] >= (1 if new == "NA" else 0.5)
    assert command("predict", "run", test).stdout.splitlines()[1].startswith("NA,")


def test_two_tables_in_one_file():
    x = np.random.default_rng(0).normal(size=(200, 2))
    with h5py.File("data.h5", "w") as file:
        for group, rows in ("train", x[:150]), ("test", x[150:]):
            file[f"{group}/X"], file[f"{group}/y"] = rows, (rows[:, 0] > 0).astype(int)
    assert_refused(command("train", "data.h5", ranks=2), "several tables")
    train("data.h5/train", "--test", "data.h5/test", *QUICK, "--out", "run")
    assert (summary_of("run")["rows"], summary_of("run")["test_rows"]) == (150, 50)
    assert_refused(command("predict", "run", "data.h5/test", "--out", "data.h5"), "overwrite")


def test_a_bad_cell_in_a_late_block_leaves_the_old_predictions(monkeypatch):
    monkeypatch.setattr(table, "READ_CELLS", 1)
    columns = mixed_columns(600)
    train(WRITERS["h5"](Path("data"), columns), *QUICK, "--out", "run")
    WRITERS["parquet"](Path("new"), columns | {"a": ["1"] * 599 + ["oops"]})
    Path("out.csv").write_text("old")
    before = files_under(".")
    assert_refused(command("predict", "run", "new", "--out", "out.csv"), "'oops'")
    assert files_under(".") == before
