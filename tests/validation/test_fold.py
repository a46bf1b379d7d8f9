from dataclasses import replace

import numpy as np
import pytest

from parallelgp.config import Settings
from parallelgp.model.model import Model
from parallelgp.parallel.group import Group
from parallelgp.training.examples import read_examples
from parallelgp.validation import baselines
from parallelgp.validation.crossing import cross_validate
from parallelgp.validation.fold import run_fold
from parallelgp.validation.plan import Plan
from parallelgp.validation.scores import HITS, ROWS
from parallelgp.validation.study import deal_folds, design_study
from tests.commands import mixed_columns, summary_of, train, write_csv

SETTINGS = Settings(test=0.0, islands=1, generations=4, population=16)


def study_of(path, columns):
    return design_study(read_examples(write_csv(path, columns), SETTINGS), Plan(), 0)


def test_folds_are_stratified_and_differ_by_repeat_and_seed():
    codes = np.repeat(np.int32([0, 1, -1, 2]), [41, 13, 4, 2])
    dealt = [deal_folds(codes, None, 5, repeat, seed) for repeat in (0, 1) for seed in (0, 1)]
    assert len(np.unique(dealt, axis=0)) == 4
    for folds in dealt:
        assert np.array_equal(folds < 0, codes < 0)
        for rows in codes == 0, codes == 1, codes == 2, codes >= 0:
            assert np.ptp(np.bincount(folds[rows], minlength=5)) <= 1


def test_a_fold_is_a_run_on_its_training_rows(tmp_path):
    columns = mixed_columns(200)
    study = study_of(tmp_path / "all.csv", columns)
    is_test = study.folds[1] == 2
    for name, rows in ("train", ~is_test), ("test", is_test):
        part = {key: np.array(cells, object)[rows] for key, cells in columns.items()}
        write_csv(tmp_path / f"{name}.csv", part)
    train(
        *(tmp_path / "train.csv", "--test", tmp_path / "test.csv", "--out", tmp_path / "run"),
        *("--generations", 4, "--population", 16),
    )
    outcome, summary = run_fold(study, SETTINGS, (), 7), summary_of(tmp_path / "run")
    assert outcome.size == summary["size"] > 3
    assert np.array_equal(outcome.tallies["formula"][HITS], np.diag(summary["test_confusion"]))


def test_baselines_learn_nothing_from_test_rows(tmp_path, monkeypatch):
    seen, learn = [], baselines.LEARNERS["logistic"]
    monkeypatch.setitem(baselines.LEARNERS, "logistic", lambda *a: seen.append(a) or learn(*a))
    columns = mixed_columns(100)
    study = study_of(tmp_path / "a.csv", columns)
    run_fold(study, SETTINGS, ["logistic"], 0)
    for row in np.flatnonzero(study.folds[0] == 0):
        columns["a"][row], columns["dose (mg)"][row], columns["colour"][row] = None, 1e6, "new"
    run_fold(study_of(tmp_path / "b.csv", columns), SETTINGS, ["logistic"], 0)
    (x, _, _, new_x, _), (later_x, _, _, later_new_x, _) = seen
    assert np.array_equal(x, later_x)
    assert not np.array_equal(new_x, later_new_x)


def test_a_row_counter_is_left_out_of_every_fold(tmp_path):
    columns = {"n": range(60), "x": np.arange(60) % 7, "label": ["a"] * 30 + ["b"] * 30}
    outcome = run_fold(study_of(tmp_path / "sorted.csv", columns), SETTINGS, (), 3)
    assert "n" not in outcome.used_columns
    assert "left out 'n'" in outcome.notes[0]


def test_a_class_that_training_lacks_is_missed_and_shifts_no_other(tmp_path):
    x = np.random.default_rng(0).normal(size=61) + np.repeat([0, -9, 9], [1, 30, 30])
    study = study_of(tmp_path / "a.csv", {"x": x, "label": ["a"] + ["b"] * 30 + ["c"] * 30})
    settings = replace(SETTINGS, class_weight={"a": 2.0, "b": 1.5})
    outcome = run_fold(study, settings, ["logistic", "tree"], int(study.folds[0, 0]))
    for sums in outcome.tallies.values():
        assert sums[[ROWS, HITS]].tolist() == [[1, 6, 6], [0, 6, 6]]


@pytest.mark.parametrize("no_class", [-1, 3])
def test_a_model_that_abstains_is_wrong(tmp_path, monkeypatch, no_class):
    monkeypatch.setattr(Model, "class_indices", lambda _, rows: np.full(rows.n_rows, no_class))
    examples = read_examples(write_csv(tmp_path / "a.csv", mixed_columns(60)), SETTINGS)
    result = cross_validate(lambda: examples, SETTINGS, Plan(2, 1, baselines=()), Group())
    assert (result.abstention_rate, result.scores["formula"]["accuracy"].estimate) == (1, 0)


def test_boosting_finds_the_one_useful_column_of_many(monkeypatch):
    monkeypatch.setattr(baselines, "BOOSTED_FEATURES", 3)
    x, codes = np.random.default_rng(0).normal(size=(60, 50)), np.arange(60) % 2
    x[:, 0], x[:, 40] = 1, x[:, 40] + 9 * codes
    found = baselines.baseline_probabilities("boosting", x[:40], codes[:40], np.ones(40), x[40:], 0)
    assert np.array_equal(found.argmax(axis=1), codes[40:])
