import json
import shutil
import subprocess
import sys
from pathlib import Path

import h5py
import numpy as np
import polars as pl
import pytest
from sklearn import metrics

from parallelgp import load_model
from parallelgp.model.model import Model
from parallelgp.report import rows, sections
from parallelgp.report.run import read_run
from tests.commands import (
    TIMEOUT,
    TRAIN,
    assert_refused,
    command,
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
from tests.report.pages import QUICK, command_in, matrix_in, report, words_in

COLUMNS = mixed_columns(300)


def model_from(page):
    """Runs the page's command in a shell, in a folder of its own."""
    Path("again").mkdir()
    launcher = 'root=$1; parallelgp() { PYTHONPATH="$root" "$0" -m parallelgp "$@"; }'
    shell = [
        "sh",
        "-c",
        f"{launcher}; {command_in(page)}",
        sys.executable,
        Path(__file__).parents[2],
    ]
    subprocess.run(shell, cwd="again", check=True, timeout=TIMEOUT, capture_output=True)
    (folder,) = Path("again/runs").iterdir()
    return model_of(folder)


def test_the_figures_are_the_runs_own_and_no_row_is_in_the_page():
    columns = {"patient": [f"Person {row}" for row in range(300)]} | COLUMNS
    columns["a"] = [value + 1e-5 / 3 for value in columns["a"]]
    train(write_csv("data.csv", columns), *QUICK, "--out", "run")
    before, summary = files_under("run"), summary_of("run")
    page = report("run")
    assert files_under("run").items() - before.items() == {
        (path := Path("run/report.html"), files_under("run")[path])
    }
    assert matrix_in(page) == summary["test_confusion"][:-1]
    for card, key in (
        ("accuracy",) * 2,
        ("majority", "majority_rate"),
        ("balanced", "balanced_accuracy"),
    ):
        assert f"{summary[f'test_{key}']:.1%}" in words_in(page, f'id="{card}">', "</b>")
    assert f"{summary['test_accuracy']:.1%}" in words_in(page, 'class="pick">', "</tr>").split()[-1]
    assert summary["notes"][0] in words_in(page)
    assert "training figures" not in page and "stopped early" not in page
    assert "Person" not in page and not any(f"{value:.7f}" in page for value in columns["a"])
    assert report("run", "--out", "copy.html") == page


def test_a_test_file_is_scored_as_scikit_learn_scores_it():
    test = mixed_columns(200, seed=1)
    test["label"][:3] = "new", "new", None
    files = write_csv("data.csv", COLUMNS), "--test", write_csv("test.csv", test)
    train(*files, *QUICK, "--out", "run")
    page, model = report("run"), load_model("run")
    test = {name: cells[:2] + cells[3:] for name, cells in test.items()}
    labels, predicted = np.array(test["label"]), model.predict(test).astype(str)
    expected = metrics.confusion_matrix(labels, predicted, labels=[*model.classes, "new"])
    assert matrix_in(page) == expected[:, :-1].tolist()
    for label, chances in zip(model.classes, model.predict_proba(test).T, strict=True):
        actual, called = labels == label, predicted == label
        row = words_in(page, f"<th><bdi>{label}</bdi></th>", "</tr>").replace("%", "% ").split()
        assert row[1] == f"{metrics.recall_score(actual, called):.1%}"
        assert row[-3:] == [
            f"{metrics.recall_score(~actual, ~called):.1%}",
            f"{metrics.precision_score(actual, called):.1%}",
            f"{metrics.roc_auc_score(actual, chances):.3f}",
        ]
    assert "2 rows with a label unseen" in words_in(page)

    write_csv("test.csv", mixed_columns(100, seed=2))
    assert_refused(command("report", "run"), "has changed since the run")
    Path("test.csv").rename("other.csv")
    assert_refused(command("report", "run"), "give --test FILE")
    assert "of 100 held-out rows from other.csv" in words_in(report("run", "--test", "other.csv"))


def test_without_held_out_rows_it_says_so_and_a_constant_model_is_fine():
    columns = mixed_columns(90, ["no", "no", "yes"])
    train(write_csv("data.csv", columns), *QUICK, "--test", 0, "--price", 1e9, "--out", "run")
    words = words_in(report("run"))
    assert "these are training figures" in words and "Training accuracy 66.7%" in words
    assert "held-out" not in words.lower()
    assert "It uses no column" in words and "may be no more accurate" in words


def test_moved_files_are_asked_for_and_other_data_is_refused():
    train(write_csv("data.csv", COLUMNS), *QUICK, "--out", "run")
    Path("run").rename("moved"), Path("data.csv").rename("new.csv")
    other = write_csv("other.csv", COLUMNS | {"a": [9.0, *COLUMNS["a"][1:]]})
    before = files_under(".")
    for words, complaint in [
        ((), "give --data FILE"),
        (("--data", other), "is not the data"),
        (("--data", "new.csv", "--test", other), "held out its own"),
        (("--data", "new.csv", "--out", "new.csv"), "would overwrite"),
        (("--data", "new.csv", "--out", "moved/summary.json"), "would overwrite"),
        (("--data", "new.csv", "--out", next(Path("moved/front").iterdir())), "would overwrite"),
    ]:
        assert_refused(command("report", "moved", *words), complaint)
    assert_refused(command("report", "new.csv"), "is not a run's folder")
    assert files_under(".") == before
    assert str(Path("new.csv").absolute()) in command_in(report("moved", "--data", "new.csv"))
    shutil.copy(
        min(Path("moved/front").iterdir(), key=lambda p: p.stat().st_size), "moved/model.json"
    )
    assert_refused(command("report", "moved"), "is not the model that this run wrote")


def test_the_command_repeats_a_stopped_run_with_awkward_settings():
    columns = mixed_columns(300, ["it's", "x,y", "$z"])
    columns["-$(touch ran) 'y'"] = columns.pop("label")
    Path("run.toml").write_text("""class-weight = { "x,y" = 1.23456789, "it's" = 2 }""")
    data = write_csv("my `data`.csv", columns)
    train(
        data,
        "--config",
        "run.toml",
        "--population",
        20,
        "--stop-after",
        14,
        "--out",
        "run",
        ranks=2,
    )
    page = report("run")
    assert "was stopped early" in words_in(page)
    assert "--islands 2" in command_in(page) and "--stop-after 14" in command_in(page)
    assert model_from(page) == model_of("run")
    assert not Path("again/ran").exists()


def test_a_running_job_is_reported_without_mpi_and_goes_on():
    words = write_csv("data.csv", COLUMNS), "--population", 20, "--generations", 10**6
    with started(*TRAIN, *words, "--checkpoint-every", 0, "--out", "run") as job:
        wait_for(Path("run/summary.json"), job)
        readings = [read_run(Path("run")) for _ in range(20)]
        script = "import sys; sys.modules['mpi4py'] = None; import parallelgp.__main__"
        result = python("-c", script, "report", "run")
        assert (result.returncode, result.stderr, job.poll()) == (0, "", None)
    assert "is still running" in words_in(Path("run/report.html").read_text(encoding="utf-8"))
    train(*words, "--stop-after", readings[-1].generation, "--out", "again")
    assert load_model("again") == readings[-1].model


@pytest.mark.parametrize(("written", "generation"), [(1, 6), (2, 12)])
def test_a_job_killed_while_saving_has_its_models_generation(written, generation):
    train(write_csv("data.csv", COLUMNS), *QUICK, "--stop-after", 6, "--out", "run")
    train("data.csv", *QUICK, "--stop-after", 12, "--out", "later")
    assert model_of("run") != model_of("later")
    for name in ("checkpoint.h5", "model.json")[:written]:
        shutil.copy(Path("later", name), "run")
    assert read_run(Path("run")).generation == generation


def test_a_long_table_is_counted_in_full_and_sampled_evenly(monkeypatch):
    monkeypatch.setattr("parallelgp.data.table.READ_CELLS", 1)
    monkeypatch.setattr(rows, "SAMPLE_ROWS", 200)
    frame = pl.DataFrame(mixed_columns(3000)).sort("label")
    frame.with_columns(a=pl.col("a") + 100 * pl.col("label").rank("dense")).write_parquet("data.pq")
    train("data.pq", *QUICK, "--out", "run")
    run = read_run(Path("run"))
    found = rows.read_rows(run, rows.find_origin(run, None, None), [])
    assert found.counts[:, :-1].tolist() == summary_of("run")["test_confusion"]
    assert len(found.sample.codes) == 200
    assert np.bincount(found.sample.first(90).codes).min() > 18
    assert ((found.sample.table.columns["a"] / 100).round() == found.sample.codes + 1).all()


def test_a_table_inside_a_file_is_found_again():
    x = np.random.default_rng(0).normal(size=(80, 2))
    with h5py.File("data.h5", "w") as file:
        file["train/X"], file["train/y"] = x, (x[:, 0] > 0).astype(int)
    train("data.h5/train", *QUICK, "--stop-after", 6, "--out", "run")
    train("--out", "run", "--resume")
    assert rows.find_origin(read_run(Path("run")), None, None).data.name == "train"


def test_unanswered_rows_count_as_wrong_and_a_front_is_optional(monkeypatch):
    train(write_csv("data.csv", COLUMNS), *QUICK, "--out", "run")
    summary, answer = summary_of("run"), Model.class_indices
    Path("run/summary.json").write_text(json.dumps(summary | {"front": None}))
    monkeypatch.setattr(Model, "class_indices", lambda *given: (answer(*given) + 1) % 3 - 1)
    page, counts = report("run"), np.array(summary["test_confusion"][:-1])
    assert matrix_in(page) == np.insert(counts, 2, 0, axis=1).tolist()
    assert f"right on {counts[:2, :2].trace()} of 75" in words_in(page)
    assert "kept no formula but this one" in page


def test_too_many_classes_for_a_matrix_give_the_commonest_mistakes():
    counts = np.diag(np.full(61, 9))
    counts[3, 50], counts[7, 1] = 2, 5
    assert sections.confusions(counts) == {"matrix": [], "mistakes": [(7, 1, 5), (3, 50, 2)]}
