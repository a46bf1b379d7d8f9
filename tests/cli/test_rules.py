"""What the shared code does with any method whose model is rules that may abstain."""

import shutil

import numpy as np
import pytest

from parallelgp import GPClassifier, GPTransformer
from parallelgp.cli.findings import print_findings
from parallelgp.expression.nodes import Leaf, Number, call
from parallelgp.model.forms.firing import Cell, Detector, Firing, firing_model
from parallelgp.model.forms.fuzzy import Clause, FuzzyRules, fuzzy_model
from parallelgp.model.front import Front, Member
from parallelgp.training.trainer import Trainer
from tests.commands import command, summary_of, train, write_csv
from tests.report.pages import report, words_in

X = np.tile([-3.0, -2.0, -0.5, 2.0, 3.0, 4.0, 5.0, 6.0], 10)
LABELS = np.where(X > 0, "up", "down")
QUICK = "--population", 8, "--generations", 1


def silent_near_zero(blank):
    x = Number(blank.columns[0], 0.0)
    detectors = (
        Detector(0, Leaf(x, -1.0, -1.0), 1),
        Detector(1, call("div", Leaf(x, centre=1.0), call("abs", Leaf(x))), 1),
    )
    return firing_model(blank, Firing((Cell(detectors),), abstains=True))


def two_bells(blank):
    x = Number(blank.columns[0], 0.0)
    return fuzzy_model(blank, FuzzyRules((((Clause(x, -2, 1),),), ((Clause(x, 4, 2),),))))


@pytest.fixture(autouse=True)
def found(request, monkeypatch):
    """Whatever the search does, this is its result."""
    make = getattr(request, "param", silent_near_zero)

    def front(trainer):
        member = Member(make(trainer.method.problem.blank), 0.5, 0.5)
        return Front((member,), member)

    monkeypatch.setattr(Trainer, "front", front)
    monkeypatch.setattr(Trainer, "model", lambda trainer: front(trainer).pick.model)
    findings = {"class_order": ["up", "down"], "overlap": {"up": np.nan}}
    monkeypatch.setattr("parallelgp.methods.terms.method.Terms.findings", lambda *_: findings)


@pytest.fixture
def data(tmp_path):
    return write_csv(tmp_path / "data.csv", {"x": X.tolist(), "label": LABELS.tolist()})


def test_a_run_counts_abstentions_as_errors_and_reports_them(data):
    printed = train(data, "--test", shutil.copy(data, "test.csv"), "--out", "run", *QUICK)
    summary = summary_of("run")
    assert summary["test_confusion"] == [[20, 0], [0, 50], [0, 0]]
    assert summary["test_abstentions"] == [10, 0, 0]
    assert summary["test_recalls"] == [2 / 3, 1]
    assert (summary["test_accuracy"], summary["test_abstention_rate"]) == (0.875, 0.125)
    assert summary["findings"] == {"class_order": ["up", "down"], "overlap": {"up": None}}
    assert "Class order: up, down\n" in printed
    assert "down     66.7%         30" in printed
    assert "It abstained on 12.50%" in printed
    assert "The front" not in printed
    assert "abstains on 12.50% of test rows" in command("status", "run").stdout
    words = words_in(report("run"))
    assert "10 rows that it left unanswered counted as wrong" in words
    assert "≥ 0 THEN down (strength 1)" in words


def test_cv_counts_abstentions(data):
    printed = command("cv", data, "--folds", 2, *QUICK).stdout
    assert "It abstained on 12.5% of the rows" in printed


def test_the_classifier_abstains_only_when_asked():
    classifier = GPClassifier(population=8, generations=1).fit(X[:, None], LABELS)
    assert classifier.predict([[-0.5], [2], [0]]).tolist() == ["down", "up", "down"]
    classifier.set_params(abstain=True)
    assert classifier.predict([[-0.5], [2], [0]]).tolist() == [None, "up", None]
    assert classifier.score(X[:, None], LABELS) == 0.875


@pytest.mark.parametrize(
    ("found", "names", "values"),
    [
        (silent_near_zero, ["-1 - x0", "(x0 - 1)/abs(x0)"], [-1, -1e30]),
        (two_bells, ["strength(down)", "strength(up)"], np.exp([-4, -4])),
    ],
    indirect=["found"],
)
def test_the_transformer_gives_outputs_or_strengths(names, values):
    transformer = GPTransformer(population=8, generations=1).fit(X[:, None], LABELS)
    assert transformer.get_feature_names_out().tolist() == names
    np.testing.assert_allclose(transformer.transform([[0]]), [values])


def test_findings_of_every_shape_are_printed_compactly(capsys):
    table = [{"class": "a\n", "fitness_lost": 1 / 3, "columns": ["x", "y"]}, {"class": "b"}]
    print_findings({"none": [], "stages": table, "order": [*range(14)], "by_class": {"a": [1, 2]}})
    assert [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()] == [
        "Stages:",
        "class fitness lost columns",
        r"'a\n' 0.3333 x, y",
        "b - -",
        "Order: 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, and 2 more in summary.json",
        "By class: a = (1, 2)",
        "",
    ]
