"""Each method, from a file to its printed rules, an export and a report."""

import numpy as np
import pytest

from parallelgp import load_model
from parallelgp.config import METHODS
from tests.commands import command, mixed_columns, summary_of, train, write_csv
from tests.rule_reader import labels_from_rules


@pytest.mark.parametrize(
    "flags",
    [
        ("gpce", "--abstain"),
        ("gpce", "--partition-depth", 2, "--topology", "grid"),
        ("multitree", "--abstain", "--select-features"),
        *((name,) for name in METHODS if name not in ("gpce", "multitree")),
    ],
    ids=lambda flags: " ".join(map(str, flags)),
)
def test_the_printed_rules_the_export_and_the_scores_agree(flags, tmp_path):
    columns, run = mixed_columns(300), tmp_path / "run"
    data = write_csv(tmp_path / "data.csv", columns)
    budget = ("--population", 60, "--generations", 30, "--test", 0)
    train(data, "--method", *flags, *budget, "--out", run)
    model = load_model(run)
    labels = model.predict(columns).tolist()
    accuracy = np.mean(np.array(labels) == columns["label"])
    assert summary_of(run)["training_accuracy"] == pytest.approx(accuracy) and accuracy > 0.45
    exec(model.export("python"), exported := {})
    assert exported["predict"](columns).tolist() == labels
    if model.form:
        cells = {name: columns[name] for name in model.columns}
        assert list(labels_from_rules(str(model), cells)) == labels
    assert command("report", run).returncode == 0
