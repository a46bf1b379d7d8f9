"""Which columns a run learns from, and what `predict` gives back."""

import csv
import datetime
import io
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

from parallelgp import GPClassifier, load_model
from tests.commands import assert_refused, command, summary_of, train, write_csv
from tests.stored_files import WRITERS

QUICK = ("--islands", 2, "--population", 32, "--generations", 3, "--out", "run")
X = np.random.default_rng(0).normal(size=(8, 400)).round(4)
HIGH = X[0] + X[1] > 0
PLAIN = {"a": X[0].tolist(), "b": X[1].tolist(), "label": HIGH.astype(int).tolist()}


def predicted(*words):
    result = command("predict", "run", *words)
    assert result.returncode == 0, result.stderr
    header, *rows = csv.reader(io.StringIO(result.stdout))
    return dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))


def write_rows(path, *columns):
    np.savetxt(path, np.transpose(columns), "%g", ",")
    return path


def test_ignored_columns_are_not_used_or_needed():
    stray = ["oops", *X[3, 1:]]
    write_csv("data.csv", {"stray": stray, "hint": X[0] + X[1]} | PLAIN)
    train("data.csv", *QUICK, "--ignore", "hint,1")
    assert load_model("run").columns == ("a", "b")
    assert_refused(command("train", "data.csv", "--ignore", "hnit"), "did you mean 'hint'")


def test_a_copy_of_the_labels_is_named_and_left_out_unless_kept():
    write_csv("data.csv", {"outcome": np.where(HIGH, "died", "lived")} | PLAIN)
    assert "left out 'outcome', as it maps one-to-one" in train("data.csv", *QUICK)
    assert load_model("run").used_columns == ("a", "b")
    train("data.csv", *QUICK, "--keep", "outcome", "--out", "kept")
    assert "outcome" in load_model("kept").used_columns


def test_a_numeric_array_loses_no_column():
    fitted = GPClassifier(generations=3, population=32).fit(np.c_[X[2], HIGH], HIGH)
    assert "x1" in fitted.model_.used_columns


@pytest.mark.parametrize("labels", [("-1", "7", "42"), ("FALSE", "TRUE"), ("007", "7", "07")])
def test_labels_come_back_as_given(labels):
    given = np.array(labels)[X[0].argsort().argsort() * len(labels) // 400]
    train(write_csv("data.csv", {"a": X[0], "label": given}), *QUICK)
    assert np.mean(predicted("data.csv")["prediction"] == given) > 0.95


def test_odd_names_stay_distinct():
    names = ["lambda", "E", "a b", "a_b", "2x%", "β", "it's", "</script>", "=1+1"]
    x = np.random.default_rng(1).normal(size=(9, 1000))
    labels = (np.resize([1, -1], 9) @ x > 0).astype(int)
    train(
        write_csv("data.csv", dict(zip(names, x, strict=True)) | {"y": labels}),
        *QUICK,
        "--generations",
        60,
    )
    assert load_model("run").used_columns == tuple(names)
    write_csv("new.csv", dict(zip(names[::-1], x[::-1], strict=True)))
    assert np.mean(predicted("new.csv")["prediction"] == labels.astype(str)) > 0.95


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e60, 0), (1e-9, 0), (1, 1.7e9)])
def test_any_magnitude_is_learnt_beside_empty_and_infinite_cells(scale, offset):
    a, b = X[:2] * scale + offset
    a[:4] = np.inf, -np.inf, np.inf, np.nan
    columns = {"a": a, "empty": [None] * 400, "b": b, "y": X[0] * X[1] + X[0] > 0}
    train(write_csv("data.csv", columns), *QUICK, "--generations", 20, "--seed", 1)
    assert summary_of("run")["test_accuracy"] >= 0.95


@pytest.mark.parametrize("suffix", WRITERS)
def test_ids_are_carried_through_as_text(suffix, monkeypatch):
    monkeypatch.setattr("parallelgp.data.table.READ_CELLS", 1)
    monkeypatch.setattr("parallelgp.cli.predict.CHUNK_CELLS", 100)
    train(write_csv("data.csv", PLAIN), *QUICK)
    ids = ["007", "NA", "1.50", "=1+1", 'a,"b"', None, "-5", "9007199254740993"] * 50
    path = WRITERS[suffix](Path("new"), {"=id": ids, "prediction": list(range(400))} | PLAIN)
    output = predicted(path, "--id", "=id,2")
    assert list(output) == ["'=id", "prediction_2", "prediction", "p_0", "p_1"]
    assert output["'=id"] == [{"=1+1": "'=1+1", None: ""}.get(cell, cell) for cell in ids]
    assert output["prediction_2"] == list(map(str, range(400)))
    assert output["p_1"] == predicted(path)["p_1"] == predicted(path, "--id", "a")["p_1"]
    assert_refused(command("predict", "run", path, "--id", "id"), "did you mean '=id'")


def test_names_match_in_any_case_and_a_near_category_is_pointed_out():
    hue = np.where(X[1] > 0, "red", "blue")
    train(write_csv("data.csv", {"t": X[0], "hue": hue, "y": HIGH}), *QUICK)
    assert predicted(write_csv("new.csv", {"HUE": hue, "t": X[0]})) == predicted("data.csv")
    for unclear in {"hue": hue, "T": X[0]}, {"HUE": hue, "Hue": hue, "t": X[0]}:
        assert_refused(command("predict", "run", write_csv("new.csv", unclear)), "lack")
    write_csv("new.csv", {"hue": ["Red."], "t": [0]})
    assert "'Red.', which does not count as 'red'" in command("predict", "run", "new.csv").stderr


def test_rows_without_a_header_may_lack_the_label():
    train(write_rows("data", HIGH, *X[:3]), *QUICK, "--target", 1)
    assert predicted(write_rows("new", *X[:3])) == predicted("data")
    assert_refused(command("predict", "run", write_rows("short", *X[:2])), "no header and 2")


def test_libsvm_files_need_not_reach_the_largest_index():
    Path("data").write_text(
        "".join(f"{'+1' if a > 0 else '-1'} 1:{b} 9:{a + 1}\n" for a, b in X[:2].T)
    )
    Path("new").write_text("-1 1:0.5\n-1.0 2:1\n")
    assert "read as LIBSVM" in train("data", *QUICK, "--test", "new")
    assert "x9" in load_model("run").used_columns
    assert summary_of("run")["test_accuracy"] == 1
    assert predicted("new")["prediction"] == ["-1", "-1"]


def test_an_ignored_last_column_is_not_the_target():
    write_csv("data.csv", PLAIN | {"ward": np.where(X[2] > 0, "east", "west")})
    train("data.csv", *QUICK, "--ignore", "ward")
    assert (load_model("run").target, load_model("run").columns) == ("label", ("a", "b"))
    train("data.csv", *QUICK, "--ignore", "ward,label", "--target", "ward", "--out", "named")
    assert load_model("named").target == "ward"
    assert_refused(command("train", "data.csv", "--ignore", "1,2,3,4"), "leaves no column")


def test_a_run_resumes_with_its_ignored_columns_in_any_order():
    write_csv("data.csv", {"c": X[2], "d": X[3]} | PLAIN)
    train("data.csv", *QUICK, "--ignore", "c,d", "--stop-after", 1)
    assert_refused(command("train", *QUICK, "--resume", "--ignore", "c"), "cannot resume")
    assert "resuming from" in train(*QUICK, "--resume", "--ignore", "d,c")


def days(numbers):
    return [datetime.datetime(2023, 1, 1) + datetime.timedelta(int(each)) for each in numbers]


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%Y %H:%M"])
def test_scattered_dates_are_left_out_but_batches_stay(form):
    rows = np.arange(400)
    dated = {"visit": rows // 5, "batch": rows % 12, "relapse": np.where(rows % 4, 0, rows // 16)}
    columns = {name: [day.strftime(form) for day in days(each)] for name, each in dated.items()}
    printed = train(write_csv("data.csv", columns | PLAIN), *QUICK)
    assert "left out 'visit', as it holds 80 dates" in printed
    assert printed.count("left out") == 1


@pytest.mark.parametrize("step", [1, 0.25])
def test_a_date_in_a_frame_is_the_same_category_as_in_a_file(step):
    start = datetime.datetime(2023, 1, 10)
    moments = [start + datetime.timedelta(step * int(each)) for each in np.arange(400) % 3]
    labels = (np.arange(400) % 3).tolist()
    frame = pl.DataFrame({"day": moments, "label": labels})
    frame.write_parquet("data.parquet")
    train("data.parquet", *QUICK, "--generations", 20)
    in_units = (pd.DataFrame({"day": moments}).astype(f"datetime64[{u}]") for u in ("s", "ns"))
    for data in frame, {"day": moments}, *in_units:
        assert load_model("run").predict(data).tolist() == labels
        exec(load_model("run").export("python"), exported := {})
        assert exported["predict"](data).tolist() == labels
    with duckdb.connect() as database:
        database.execute("CREATE TABLE data AS FROM 'data.parquet'")
        rows = database.execute(load_model("run").export("sql")).fetchall()
    assert [row[0] for row in rows] == labels


@pytest.mark.parametrize(("name", "form"), [("patient", "P{}"), ("Subject No.", "{}")])
def test_a_patients_rows_stay_together_unless_told_otherwise(name, form):
    write_csv("data.csv", {name: [form.format(row // 4) for row in range(400)]} | PLAIN)
    for number, flags in enumerate([(), ("--ignore", name), ("--group", name)]):
        said = train("data.csv", *QUICK, *flags, "--out", f"run{number}")
        assert "held out 25 of the 100 groups" in said
        assert ("stay together" in said) == ("--group" not in flags)
    assert "in 100 groups" in command("cv", "data.csv", "--generations", 1).stdout
    kept = train("data.csv", *QUICK, "--keep", name)
    assert f"rows share values of {name!r}; without --group" in kept and "groups" not in kept
    write_csv("data.csv", {name: [form.format(row) for row in range(400)]} | PLAIN)
    assert "--group" not in train("data.csv", *QUICK, "--out", "distinct")


def test_the_report_takes_the_path_that_a_run_prints_last():
    path = train(write_csv("data.csv", PLAIN), *QUICK).split()[-1]
    assert command("report", path).stdout == "Report: run/report.html\n"
