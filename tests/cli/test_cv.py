import json
import re

import numpy as np
import pytest

from tests.commands import assert_refused, command, mixed_columns, write_csv
from tests.stored_files import WRITERS

QUICK = ("--generations", 4, "--population", 16, "--repeats", 1)


def cv(*words, ranks=1):
    result = command("cv", *words, "--json", ranks=ranks)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


def assert_chance(result):
    for found in result["scores"].values():
        for metric in "balanced_accuracy", "auc":
            assert found[metric]["low"] < 0.5 < found[metric]["high"] < 0.85


def test_random_labels_with_2000_columns_and_60_rows_give_chance(tmp_path):
    x = np.random.default_rng(0).normal(size=(2000, 60)).round(3)
    columns = {f"gene{n}": values for n, values in enumerate(x)} | {"label": ["a", "b"] * 30}
    path = write_csv(tmp_path / "wide.csv", columns)
    assert_chance(cv(path, "--repeats", 1, "--baselines", "logistic,tree"))


def test_repeated_rows_give_chance_only_if_patients_stay_together(tmp_path):
    random = np.random.default_rng(0)
    patients = random.permutation(np.repeat(np.arange(40), 6))
    x = random.normal(size=(20, 40))[:, patients] + 0.01 * random.normal(size=(20, 240))
    columns = {f"x{n}": values for n, values in enumerate(x)}
    path = write_csv(tmp_path / "visits.csv", columns | {"who": patients, "label": patients % 2})
    common = path, "--repeats", 1, "--generations", 20, "--baselines", "tree"
    grouped, leaky = cv(*common, "--group", "who"), cv(*common, "--ignore", "who")
    assert_chance(grouped)
    assert grouped["groups"] == 40
    assert "who" not in grouped["column_use"]
    assert leaky["scores"]["formula"]["accuracy"]["low"] > 0.65


def test_ranks_threads_and_formats_change_nothing(tmp_path):
    columns = {"site": [f"s{row % 11}" for row in range(89)] + [None]} | mixed_columns(90)
    columns["colour"][:3] = ["?"] * 3
    path = write_csv(tmp_path / "a.csv", columns)
    common = *QUICK, "--folds", 2, "--group", "site", "--baselines", "majority"
    alone = cv(path, *common)
    assert alone["rows"] == 89
    assert "skipped 1 row without a group" in alone["notes"]
    assert cv(path, *common, ranks=3) == alone
    assert cv(path, *common, "--threads", 2) == alone
    stored = cv(WRITERS["parquet"](tmp_path / "a.parquet", columns), *common)
    assert stored["fits"] == alone["fits"]


def test_the_tables_show_the_stored_figures(tmp_path):
    path = write_csv(tmp_path / "a.csv", mixed_columns(90, ("ill", "ill", "well")))
    out = tmp_path / "cv.json"
    printed = command("cv", path, *QUICK, "--folds", 3, "--positive", "ill", "--out", out).stdout
    result = json.loads(out.read_text())
    assert list(result["scores"]) == ["formula", "majority", "logistic", "tree", "boosting"]
    majority = {metric: each["estimate"] for metric, each in result["scores"]["majority"].items()}
    assert (majority["sensitivity"], majority["specificity"], majority["kappa"]) == (1, 0, 0)
    assert "The positive class is 'ill'" in " ".join(printed.split())
    lines = [line for line in printed.splitlines() if line.startswith("| AUC")]
    for line, table in zip(lines, (result["scores"], result["differences"]), strict=True):
        stored = [value for each in table.values() for value in each["auc"].values()]
        assert list(map(float, re.findall(r"-?[\d.]+", line))) == pytest.approx(stored, abs=6e-4)
    gains = [
        fit["scores"]["formula"]["auc"] - fit["scores"]["tree"]["auc"] for fit in result["fits"]
    ]
    assert result["differences"]["tree"]["auc"]["estimate"] == pytest.approx(np.mean(gains))
    uses = np.mean(["a" in fit["columns"] for fit in result["fits"]])
    assert result["column_use"]["a"] == uses > 0


def test_leaving_out_one_row_at_a_time(tmp_path):
    path = write_csv(tmp_path / "a.csv", {"x": [1, 3, 2, 9, 7, 8], "label": list("aaabbb")})
    result = cv(path, *QUICK, "--folds", 6, "--repeats", 4, "--baselines", "logistic")
    assert (result["repeats"], len(result["fits"])) == (1, 6)
    assert result["scores"]["logistic"]["accuracy"]["estimate"] == 1
    assert result["scores"]["logistic"]["auc"]["estimate"] is None


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["--folds", 1], "--folds must be 2 or more"),
        (["--folds", 31], "more than the 30 rows"),
        (["--repeats", 0], "--repeats must be 1 or more"),
        (["--repeats", 10**9], "at most 10,000"),
        (["--positive", "hihg"], "did you mean 'high'?"),
        (["--baselines", "trees"], "did you mean 'tree'?"),
        (["--group", "label"], "both the labels and the groups"),
        (["--group", "ward"], "two classes with two or more groups each"),
        (["--test", 0.2], "there is no option --test"),
        (["--out", "a.csv"], "would overwrite"),
    ],
)
def test_bad_settings(tmp_path, monkeypatch, words, complaint):
    monkeypatch.chdir(tmp_path)
    path = write_csv(tmp_path / "a.csv", {"ward": [1] * 30} | mixed_columns(30))
    assert_refused(command("cv", path, *words), complaint)


def test_a_fault_inside_the_fits_is_one_line_on_ranks(tmp_path):
    path = write_csv(tmp_path / "a.csv", mixed_columns(30))
    assert_refused(command("cv", path, "--primitives", "mull", ranks=2), "did you mean 'mul'?")
