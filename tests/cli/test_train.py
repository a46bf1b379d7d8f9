import csv
import io
import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from parallelgp import load_model
from tests.commands import (
    TRAIN,
    command,
    mixed_columns,
    model_of,
    python,
    summary_of,
    train,
    write_csv,
)
from tests.formula_reader import predict_from_text

SHORT = "--generations", 25, "--population", 60


def fit(columns, *words, out="run"):
    return train(write_csv("data.csv", columns), *SHORT, "--out", out, *words)


def predictions(data, run="run"):
    rows = csv.DictReader(io.StringIO(command("predict", run, data).stdout))
    return [row["prediction"] for row in rows]


def test_with_no_arguments_the_example_is_learnt_in_a_new_folder():
    for _ in range(2):
        printed = train(*SHORT)
    summary, _ = map(summary_of, Path("runs").iterdir())
    assert "CC BY 4.0" in printed
    assert f"Held-out accuracy: {summary['test_accuracy']:.2%}" in printed
    assert (summary["rows"], summary["features"], len(summary["classes"])) == (6435, 36, 6)
    assert summary["test_accuracy"] > 0.75 > 0.25 > summary["test_majority_rate"]


@pytest.mark.parametrize(
    "labels", [("no", "yes"), (-1, 2, 10), ("007", "1.50", 'a "b", c', "é 中")], ids=str
)
def test_printed_formula_python_export_and_predict_agree(labels):
    columns = mixed_columns(600, labels)
    printed = fit(columns)
    assert command("export", "run", "--format", "python", "--out", "formula.py").returncode == 0
    new = mixed_columns(300, labels, seed=1)
    new["colour"][0], new["a"][1] = "mauve", None
    for rows in columns, new:
        predicted = predictions(write_csv("rows.csv", rows))
        assert set(predicted) == set(map(str, labels))
        assert predict_from_text(printed, rows) == predicted
        assert list(map(str, runpy.run_path("formula.py")["predict"](rows))) == predicted
    assert "[colour " in printed
    assert summary_of("run")["size"] == load_model("run").size


def test_a_test_file_is_scored_and_decides_nothing():
    columns, held = mixed_columns(300), mixed_columns(100, seed=1)
    held["label"][:2] = "unseen", None
    assert "No rows were held out" in fit(columns, "--test", 0, out="all")
    printed = fit(columns, "--test", write_csv("held.csv", dict(reversed(held.items()))))
    assert model_of("run") == model_of("all")
    assert summary_of("all")["test_accuracy"] is None

    pairs = Counter(zip(held["label"], predictions("held.csv"), strict=True))
    summary, classes = summary_of("run"), ["high", "low", "mid"]
    expected = [[pairs[true, guess] for guess in classes] for true in [*classes, "unseen"]]
    assert summary["test_confusion"] == expected
    assert summary["test_accuracy"] == np.trace(expected) / 99
    assert "1 row with a label unseen in training" in printed


def test_a_config_file_is_the_same_as_flags_and_flags_win():
    Path("run.toml").write_text('seed = 9\nmax-nodes = 5\nprimitives = ["add", "mul"]\n')
    fit(mixed_columns(200), "--config", "run.toml", "--seed", 3)
    fit(mixed_columns(200), "--max-nodes", 5, "--primitives", "add,mul", "--seed", 3, out="flags")
    assert summary_of("run")["settings"] == summary_of("flags")["settings"]
    assert model_of("run") == model_of("flags")


def test_weights_favour_a_class():
    columns = mixed_columns(600, ["common"] * 7 + ["rare"])
    columns = {"noise": columns["dose (mg)"], "label": columns["label"]}
    weights = [64 if label == "rare" else 1 for label in columns["label"]]
    fit(columns, out="plain")
    fit(columns, "--class-weight", "rare=64", out="by_class")
    fit({"w": weights} | columns, "--sample-weight", "w", out="by_row")
    plain, by_class, by_row = (predictions("data.csv", r) for r in ("plain", "by_class", "by_row"))
    assert plain.count("rare") < 300 < by_class.count("rare")
    assert by_row == by_class
    assert load_model("by_row").columns == ("noise",)


def test_row_ids_and_unlabelled_rows_are_left_out_with_a_note():
    columns = {"id": range(200)} | mixed_columns(200)
    columns["label"][5] = None
    printed = fit(columns)
    assert "skipped 1 row without a label" in printed
    assert "'id'" in printed
    fit(columns, "--keep", "id", out="kept")
    assert (summary_of("run")["features"], summary_of("kept")["features"]) == (3, 4)


@pytest.mark.parametrize("labels", ["pq", "ppqq", "ppppppppqqr"])
def test_tiny_tables(labels):
    fit({"x": [row * row / 4 for row in range(len(labels))], "y": labels})
    assert summary_of("run")["classes"] == sorted(set(labels))
    assert len(predictions("data.csv")) == len(labels)


@pytest.mark.parametrize("limit", [1, 8])
def test_max_size(limit):
    fit(mixed_columns(300), "--max-size", limit)
    assert load_model("run").size <= limit


def test_a_terminal_gets_a_live_line_and_a_log_plain_ones(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    logged = fit(mixed_columns(100))
    assert "  generation 0: size" in logged
    assert "\x1b" not in logged
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert "\x1b[?25h" in fit(mixed_columns(100), out="live")  # the cursor is shown again


def test_labels_that_the_output_cannot_encode_are_escaped():
    write_csv("data.csv", mixed_columns(100, "é中"))
    result = python(*TRAIN, "data.csv", *SHORT, env={"PYTHONIOENCODING": "ascii"})
    assert (result.returncode, result.stderr) == (0, "")
    assert "\\u4e2d" in result.stdout


def test_help_is_printed_once():
    assert command("train", "--help", ranks=2).stdout.count("usage:") == 1
