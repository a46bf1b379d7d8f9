import csv
import json
import signal

import numpy as np
import polars as pl
import pytest

from tests.commands import (
    assert_refused,
    command,
    ended,
    files_under,
    mixed_columns,
    started,
    wait_for,
    write_csv,
)

COMMANDS = "train", "select", "prototypes"


@pytest.fixture
def table(tmp_path):
    return write_csv(tmp_path / "table.csv", mixed_columns(400))


def select(table, folder, *words, ranks=1):
    """The result file's bytes, and what was printed."""
    done = command("select", *filter(None, [table]), "--out", folder, *words, ranks=ranks)
    assert done.returncode == 0, done.stderr
    return (folder / "selection.json").read_bytes(), done.stdout


def test_the_result_and_both_kinds_of_noise(tmp_path):
    columns = mixed_columns(600, labels=("ill", "well"))
    table = write_csv(tmp_path / "table.csv", {"id": range(600), "twin": columns["a"], **columns})
    words = "--add-noise", 5, "--corrupt", 2, "--positive", "ill"
    contents, printed = select(table, tmp_path / "run", *words)
    result = json.loads(contents)
    assert result["kept"] == ["a", "dose (mg)", "colour"]
    assert [entry["kept"] for entry in result["ranking"]] == [True] * 3 + [False] * 7
    assert result["noise"]["corrupted"] == {"columns": ["twin"], "removed": 1}
    assert "dropped 5 of the 5 added" in printed
    before, after = (result["assessment"][side]["accuracy"] for side in ("before", "after"))
    assert before["estimate"] < after["low"] < after["estimate"] < after["high"]
    assert "150 held-out rows" in printed
    assert "specificity for ill" in printed


@pytest.mark.parametrize("scorer", ["artmap", "GaussianNB"])
def test_other_scorers(table, tmp_path, scorer):
    contents, printed = select(table, tmp_path / "run", "--scorer", scorer, "--generations", 2)
    assert json.loads(contents)["assessment"]["after"]["accuracy"]["low"] > 0.45
    assert ("categories" in printed) == (scorer == "artmap")


def test_a_scorer_that_fails_on_the_rows_is_refused(tmp_path):
    table = write_csv(tmp_path / "table.csv", {"x": np.sqrt(np.arange(12)), "y": list("aabb" * 3)})
    assert_refused(command("select", table, "--scorer", "CategoricalNB"), "cannot score these rows")


def test_one_wild_cell_does_not_set_the_size_of_the_corruption(tmp_path):
    x = np.random.default_rng(0).normal(size=2000)
    table = write_csv(tmp_path / "table.csv", {"x": [1e30] * 4 + [*x[4:]], "y": (x > 0) * 1})
    result = json.loads(select(table, tmp_path / "run", "--corrupt", "x", "--generations", 1)[0])
    assert result["fitness"] > 0.53  # noise alone gives 0.5


def test_held_out_rows_decide_nothing(table, tmp_path):
    results = []
    for seed in 1, 2:
        test = write_csv(tmp_path / f"{seed}.csv", mixed_columns(50 * seed, seed=seed))
        words = "--test", test, "--corrupt", "a", "--add-noise", 3, "--generations", 3
        results.append(json.loads(select(table, tmp_path / f"run{seed}", *words)[0]))
        assert results[-1].pop("assessment")["test_rows"] == 50 * seed
    assert results[0] == results[1]


@pytest.mark.parametrize("stored", [False, True])
def test_the_reduced_table_keeps_its_cells(tmp_path, stored):
    rows = np.arange(120)
    columns = {
        "kind": np.array(["007", "1.50", 'a, "b"', "NA", "=1+1", "x"])[rows % 6].tolist(),
        "=y": np.where(rows % 6 % 2 == rows // 60, "yes", "no").tolist(),
        "constant": ["1"] * 120,
        "dose": [["-0.10", "1e3"][row // 60] for row in rows[:-1]] + [None],
        "patient": [f"{row:03}" for row in rows],
    }
    table = write_csv(tmp_path / "table.csv", columns)
    if stored:
        pl.DataFrame(columns).write_parquet(table := tmp_path / "table.parquet")
    reduced = tmp_path / "run" / "reduced.csv"
    select(
        table,
        reduced.parent,
        "--target",
        2,
        "--group",
        "patient",
        "--reduced",
        reduced.relative_to(tmp_path),
    )
    del columns["constant"]
    expected = [list(columns), *zip(*columns.values(), strict=True)]
    guarded = {"=y": "'=y", "=1+1": "'=1+1", None: ""}
    with reduced.open(newline="") as file:
        assert list(csv.reader(file)) == [[guarded.get(c, c) for c in row] for row in expected]


def test_ranks_and_a_stop_change_no_byte(table, tmp_path):
    words = "--islands", 3, "--population", 10, "--add-noise", 9, "--generations", 8
    expected = select(table, tmp_path / "alone", *words)[0]
    folder = tmp_path / "stopped"
    assert not json.loads(select(table, folder, *words, "--stop-after", 3)[0])["finished"]
    assert select(None, folder, "--resume", "--threads", 2, ranks=2)[0] == expected
    before = files_under(folder)
    assert "finished at generation 8" in select(table, folder, "--resume")[1]
    assert files_under(folder) == before


def test_a_signal_leaves_a_checkpoint(table, tmp_path):
    folder, words = tmp_path / "run", ("--generations", 10**6, "--population", 8)
    with started("-m", "parallelgp", "select", table, "--out", folder, *words) as process:
        wait_for(folder / "checkpoint.h5", process)
        process.send_signal(signal.SIGTERM)
        assert ended(process).returncode == 75
    assert [path.name for path in folder.iterdir()] == ["checkpoint.h5"]
    assert json.loads(select(None, folder, "--resume", "--time-limit", 0)[0])["kept"]


def test_a_used_folder_is_left_alone(table, tmp_path):
    folder, other = tmp_path / "run", write_csv(tmp_path / "other.csv", mixed_columns(400, seed=1))
    select(table, folder, "--stop-after", 0)
    before = files_under(folder)
    for words, complaint in [
        (("select", table), "already holds a run"),
        (("select", "--resume", "--search", "ga"), "the run began with --search tabu"),
        (("select", "--resume", "--seed", 4), "the run began with --seed 0"),
        (("select", other, "--resume"), "began with other data"),
    ]:
        assert_refused(command(*words, "--out", folder), complaint)
    assert files_under(folder) == before


@pytest.mark.parametrize("owner", COMMANDS)
def test_a_run_is_resumed_only_by_its_own_command(owner, table, tmp_path):
    assert command(owner, table, "--out", "run", "--stop-after", 0).returncode == 0
    before = files_under(tmp_path)
    for other in sorted(set(COMMANDS) - {owner}):
        refusal = command(other, "--resume", "--out", "run")
        assert_refused(refusal, f"a run of `parallelgp {owner}`, not of {other}")
    assert files_under(tmp_path) == before


@pytest.mark.parametrize(
    ("name", "file", "options"),
    [
        ("select", "selection.json", {"add-noise": 2, "corrupt": ["a"], "penalty": 0.5}),
        ("prototypes", "prototypes.json", {"share": 0.3, "limits": "0:2", "penalty": 0.5}),
    ],
)
def test_a_config_file_gives_options_and_flags_win(name, file, options, table, tmp_path):
    config = tmp_path / "search.toml"
    config.write_text("generations = 2\n" + "".join(f"{k} = {v!r}\n" for k, v in options.items()))
    words = name, table, "--config", config, "--out", "run"
    assert command(*words, "--penalty", 0).returncode == 0
    result = json.loads((tmp_path / "run" / file).read_bytes())
    wanted = {key.replace("-", "_"): value for key, value in options.items()} | {"penalty": 0}
    assert result["options"] | wanted == result["options"]
    assert result["generations"] == 2
    assert command(*words, "--penalty", 0, "--resume").returncode == 0
    assert_refused(command(*words, "--resume"), "the run began with --penalty 0")
    config.write_text("penalti = 1")
    assert_refused(command(*words), "did you mean 'penalty'")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (("--scorer", "os.system"), "there is no scorer"),
        (("--scorer", "VotingClassifier"), "needs arguments"),
        (("--scorer", "SelfTrainingClassifier"), "needs arguments"),
        (("--penalty", "1e308"), "--penalty must be a number from 0 to 1e9"),
        (("--mutation", "2"), "--mutation must be a number from 0 to 1"),
        (("--corrupt", "label"), "cannot corrupt 'label'"),
        (("--positive", "hihg"), "did you mean 'high'"),
        (("--reduced", "table.csv"), "--reduced table.csv would overwrite"),
        (("--reduced", "table.xlsx"), "must end in .csv"),
        (("--method", "gpce"), "there is no option --method"),
    ],
)
def test_bad_input_writes_nothing(table, tmp_path, monkeypatch, words, complaint):
    monkeypatch.chdir(tmp_path)
    before = files_under(tmp_path)
    assert_refused(command("select", table, *words), complaint)
    assert files_under(tmp_path) == before
