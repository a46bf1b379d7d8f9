import csv
import json
import shutil

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import MinMaxScaler

from parallelgp.selection import prototypes
from tests.commands import assert_refused, command, files_under, mixed_columns, write_csv
from tests.wisconsin import load_wbc


def choose(data, out, *flags, ranks=1):
    finished = command("prototypes", data, "--out", out, *flags, ranks=ranks)
    assert finished.returncode == 0, finished.stderr
    return json.loads((out / "prototypes.json").read_bytes())


def table(path, x, y, **more):
    return write_csv(path, {f"c{at}": column for at, column in enumerate(x.T)} | more | {"y": y})


def figure(result, name="accuracy", method="leaders"):
    return result["assessment"]["methods"][method][name]


@pytest.fixture
def mixed(tmp_path):
    return write_csv(tmp_path / "mixed.csv", mixed_columns(400))


@pytest.mark.parametrize(("load", "loss"), [(load_digits, 0.01), (load_wbc, 0.03)])
def test_half_the_rows_keep_the_accuracy(load, loss, tmp_path):
    data = table(tmp_path / "data.csv", *load(return_X_y=True))
    results = [choose(data, tmp_path / f"{seed}", "--seed", seed) for seed in range(5)]
    assert max(result["share"] for result in results) <= 0.5
    assert np.median([figure(result, "change")["estimate"] for result in results]) >= -loss


def test_random_labels_score_chance(tmp_path):
    random = np.random.default_rng(0)
    data = table(tmp_path / "data.csv", random.random((400, 5)), random.integers(2, size=400))
    test = table(tmp_path / "test.csv", random.random((4000, 5)), random.integers(2, size=4000))
    result = choose(data, tmp_path / "file", "--test", test)
    assert figure(result)["estimate"] == pytest.approx(0.5, abs=0.025)
    assert result["search_accuracy"] > 0.53  # which is why it is not the score
    accuracy = figure(choose(data, tmp_path / "split"))
    assert accuracy["low"] < 0.5 < accuracy["high"]


def test_the_scores_are_those_of_the_listed_rows_and_test_rows_decide_nothing(tmp_path):
    random = np.random.default_rng(1)
    x = random.random((900, 3)) * [1, 100, 0.01]
    y = (x[:, 0] + random.normal(0, 0.2, 900)).round().clip(0, 2).astype(int)
    data, test = table(tmp_path / "a.csv", x[:500], y[:500]), tmp_path / "b.csv"
    result = choose(data, tmp_path / "one", "--test", table(test, x[500:], y[500:]))
    scaled = MinMaxScaler(clip=True).fit(x[:500]).transform(x)
    for method, numbers in result["chosen"].items():
        rows = np.array(numbers) - 1
        assert np.bincount(y[rows]).tolist() == [each["kept"] for each in result["classes"]]
        peer = KNeighborsClassifier(1).fit(scaled[rows], y[rows]).score(scaled[500:], y[500:])
        assert figure(result, method=method)["estimate"] == pytest.approx(peer)
    other = choose(data, tmp_path / "two", "--test", table(test, 9 * x[500:], y[:400]))
    assert other["chosen"] == result["chosen"]


def test_ranks_shards_threads_and_a_stop_change_nothing(tmp_path):
    data = tmp_path / "data.parquet"
    pl.DataFrame(mixed_columns(3000)).write_parquet(data)
    flags = "--islands", 3, "--generations", 7, "--share", 0.3, "--class-weight", "low=2"
    whole = choose(data, tmp_path / "whole", *flags, "--threads", 2)
    assert choose(data, tmp_path / "ranks", *flags, ranks=3) == whole
    assert not choose(data, tmp_path / "parts", *flags, "--stop-after", 3)["finished"]
    assert choose(data, tmp_path / "parts", "--resume", "--shards", 2, ranks=2) == whole


@pytest.mark.parametrize(("suffix", "pick"), [(".csv", "leaders"), (".parquet", "k-means")])
def test_chosen_rows_are_written_as_they_were(suffix, pick, tmp_path):
    columns = {
        "id": [f"{row:05}" for row in range(200)],
        "note": ['a, "b"', "NA", "=1+1", "é"] * 50,
        "size": [f"{row * 7 % 23 - 5}.50" for row in range(200)],
        "label": ["x", "y", "", "x", "y"] * 40,
    }
    data, reduced = tmp_path / f"data{suffix}", tmp_path / "out" / "few.csv"
    write_csv(data, columns) if suffix == ".csv" else pl.DataFrame(columns).write_parquet(data)
    result = choose(data, reduced.parent, "--ignore", "note", "--reduced", reduced, "--pick", pick)
    header, *written = csv.reader(reduced.read_text(encoding="utf-8").splitlines())
    rows = [
        [cell.replace("=", "'=") for cell in row] for row in zip(*columns.values(), strict=True)
    ]
    assert header == list(columns)
    assert written == [rows[number - 1] for number in result["chosen"][pick]]
    assert {row[-1] for row in written} == {"x", "y"}


def test_groups_stay_out_of_their_own_score(tmp_path):
    random = np.random.default_rng(0)
    x, y = random.random((200, 4)).repeat(5, axis=0), random.integers(2, size=200).repeat(5)
    data = table(tmp_path / "data.csv", x, y, who=np.arange(1000) // 5)
    assert figure(choose(data, tmp_path / "plain", "--ignore", "who"))["estimate"] > 0.95
    accuracy = figure(choose(data, tmp_path / "grouped", "--group", "who"))
    assert accuracy["low"] < 0.5 < accuracy["high"]
    assert accuracy["high"] - accuracy["low"] > 0.2  # as for 50 cases, not 250


def test_limits_a_class_of_no_weight_and_no_test_rows(mixed, tmp_path):
    flags = "--limits", "low=0.2:0.2,0.5:0.9", "--class-weight", "mid=0", "--test", 0
    result = choose(mixed, tmp_path / "out", *flags)
    high, low, mid = result["classes"]
    assert (high["limits"], low["threshold"], mid["kept"]) == ([0.5, 0.9], 0.2, 0)
    assert result["assessment"] is None


def test_equal_rows_vote_in_the_score_of_all_rows_and_labels_are_printed_as_text(tmp_path):
    x, y = np.repeat([[0.5], [1.5]], 10, axis=0), ["a\nz"] + ["b"] * 10 + ["a\nz"] * 9
    data = table(tmp_path / "data.csv", x, y)
    done = command("prototypes", data, "--test", shutil.copy(data, "test.csv"), "--out", "out")
    assert done.returncode == 0, done.stderr
    result = json.loads((tmp_path / "out" / "prototypes.json").read_bytes())
    assert figure(result, method="all rows")["estimate"] == 0.9
    assert "'a\\nz'" in done.stdout


def test_classes_of_one_row_are_kept(tmp_path):
    data = table(tmp_path / "data.csv", np.array([[0.5], [7.5], [2.5]]), ["a", "b", "c"])
    assert choose(data, tmp_path / "out")["chosen"]["leaders"] == [1, 2, 3]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--share", "0"], "a fraction above 0"),
        (["--share", "0.001"], "the largest thresholds keep"),
        (["--limits", "2:1"], "LOW:HIGH"),
        (["--limits", "lo=1:2"], "did you mean 'low'"),
        (["--reduced", "mixed.csv"], "would overwrite"),
        (["--pick", "random"], "give --reduced"),
    ],
)
def test_bad_input_leaves_nothing_behind(flags, complaint, mixed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    before = files_under(tmp_path)
    assert_refused(command("prototypes", mixed, *flags), complaint)
    assert files_under(tmp_path) == before


@pytest.mark.parametrize(("bound", "value"), [("MOST_ROWS", 299), ("MOST_WORK", 10**5)])
def test_too_many_rows_are_refused(bound, value, mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(prototypes, bound, value)
    assert_refused(command("prototypes", mixed, "--out", tmp_path / "out"), "300 training rows")


def test_a_small_share_widens_the_limits(mixed, tmp_path):
    assert choose(mixed, tmp_path / "out", "--share", 0.02)["kept"] <= 6
