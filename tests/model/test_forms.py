"""Rules as a model's form. tests/model/export runs the same models in every export."""

import json
import math
import pickle
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from parallelgp import load_model
from parallelgp.errors import InputError
from parallelgp.expression.nodes import Constant, call
from parallelgp.model.forms.firing import Bound, Cell, Detector, Firing, Override, firing_model
from parallelgp.model.storage import model_bytes
from parallelgp.report.mathml import typeset
from tests.commands import command, write_csv
from tests.model import rules
from tests.model.examples import CLINIC, X, Y
from tests.report.test_mathml import spoken
from tests.rule_reader import Rules, labels_from_rules

pytestmark = pytest.mark.filterwarnings("error")
every_case = pytest.mark.parametrize("case", rules.RULE_CASES)


@pytest.mark.parametrize(
    ("x", "y", "colour", "label", "forced"),
    [
        (2, -1, None, "a", "a"),  # one fires
        (0, 1, None, "AND", "AND"),  # the stronger of two
        (2, 1, None, "a", "a"),  # a tie in strength
        (0, 0, None, "AND", "AND"),  # 0/0 does not fire
        (0.5, -0.6, None, None, "a"),  # none fires
        (-2, 0, None, "b c", "b c"),  # on a bound, dividing by zero
        (9, 9, "red", "AND", "AND"),
    ],
)
def test_worked_rows(x, y, colour, label, forced):
    row = {"x": [x], "y": [y], "colour": [colour]}
    assert rules.abstaining()[0].predict(row).tolist() == [label]
    assert rules.three_cells()[0].predict(row).tolist() == [forced]


def test_an_override_holds_for_exactly_its_pattern_and_only_within_the_cells_classes():
    detectors = Detector(2, Y, 0.1), Detector(1, X, 0.9), Detector(3, call("sub", X, Y), 0.0)
    cell = Cell(detectors, (Override((2, 1), 3), Override((1, 3), 0)))
    model = firing_model(rules.blank("abcd"), Firing((cell,)))
    assert model.predict({"x": [1, 2, 1], "y": [2, 1, -1]}).tolist() == ["d", "b", "b"]


def test_strengths_are_shortened_but_keep_their_ranking():
    cell = Cell((Detector(0, X, 1 / 3), Detector(1, X, 1 / 3 + 1e-4)))
    model = firing_model(rules.blank("ab"), Firing((cell,)))
    assert "(strength 0.3334)" in str(model)
    assert model.predict({"x": [1]}).tolist() == ["b"]


def test_how_rules_are_printed_and_counted():
    model = rules.three_cells()[0]
    assert str(model).startswith(
        "WHERE colour is not red AND x > -2\n"
        "  IF x - 1 >= 0 THEN a (strength 0.9)\n"
        '  IF x/y >= 0 THEN "b c" (strength 0.667)\n'
        '  IF y >= 0 THEN "AND" (strength 0.9)\n'
        '  IF EXACTLY a AND "b c" FIRE THEN "AND"\n\n'
    )
    assert model.size == (2 + 2 + 4 + 2 + 3) + (2 + 2 + 4) + (1 + 1)
    model = rules.fuzzy()[0]
    assert str(model).startswith(
        "IF x is about 1.5 (width 0.5) AND colour is red (width 0.7) THEN a\n"
    )
    assert model.size == 9 + 5


def test_s_expressions():
    assert rules.three_cells()[0].export("sexp").split("\n")[:2] == [
        "(output 1 a (- x 1))",
        '(output 1 "b c" (/ x y))',
    ]
    assert CLINIC.export("sexp").split("\n")[:2] == [
        '(term 0 (hypot (* 0.1 (- age 50)) (- "dose (mg)" -1)))',
        "(term 1 (= colour red))",
    ]


@pytest.mark.parametrize("case", [rules.three_cells, rules.extreme_outputs, rules.many_rules])
def test_printed_rules_fire_where_the_scores_say(case):
    model, columns = case()
    merits = model.class_scores(columns) / model.form.sharpness
    for (fired, label), row in zip(Rules(str(model), columns).firing(), merits, strict=True):
        high = {str(each) for each, merit in zip(model.classes, row, strict=True) if merit > 1.9}
        assert high == ({*fired, label} if fired else set())


@pytest.mark.parametrize("case", [rules.abstaining, rules.fuzzy])
def test_the_reports_rules_give_the_same_labels(case):
    def said(line):
        root = ElementTree.fromstring(line)
        words = (root.text or "") + "".join(spoken(each) + (each.tail or "") for each in root)
        return words.replace("≥", ">=").replace("≤", "<=")

    model, columns = case()
    formula = typeset(model)
    paragraphs = ["\n".join(map(said, lines)) for lines in formula.rules]
    fill_ins = "Where a number is missing, use: x = 0, y = 0"
    text = "\n\n".join([*paragraphs, *formula.explanation, fill_ins])
    assert labels_from_rules(text, columns) == model.predict(columns).tolist()


@every_case
def test_probabilities_agree_with_the_label_and_single_rows_with_many(case):
    model, columns = case()
    indices, likeliest = model.class_indices(columns), model.predict_proba(columns).argmax(axis=1)
    assert (indices == likeliest)[indices >= 0].all()
    first = {name: cells[:3] for name, cells in columns.items()}
    assert np.array_equal(model.class_scores(first), model.class_scores(columns)[:3])


def test_scores_are_linear_in_the_sharpness():
    model, columns = rules.three_cells(sharpness=1.0)
    sharp = rules.three_cells(sharpness=0.3)[0]
    assert np.array_equal(sharp.class_scores(columns), 0.3 * model.class_scores(columns))


@pytest.mark.parametrize("format", ["python", "sympy", "c", "sql"])
def test_an_output_is_written_once(format):
    detectors = Detector(0, call("sin", X), 1.0), Detector(1, Y, 0.5)
    cell = Cell(detectors, (Override((0, 1), 1),))
    assert firing_model(rules.blank("ab"), Firing((cell,))).export(format).count("sin(") == 1


@every_case
def test_the_form_survives_the_file_and_pickling(case, tmp_path):
    model = case()[0]
    (tmp_path / "model.json").write_bytes(model_bytes(model))
    for copy in load_model(tmp_path), pickle.loads(pickle.dumps(model)):
        assert (copy, model_bytes(copy)) == (model, model_bytes(model))


@pytest.mark.parametrize(
    ("case", "path", "value", "message"),
    [
        (rules.three_cells, "cells 0 bounds 1 low", -3, "overlap"),
        (rules.three_cells, "cells 0 bounds 1 low", -1, "gap"),
        (rules.three_cells, "cells 0 bounds 1 high", -5, "empty"),
        (rules.three_cells, "cells 0 detectors 2 class", 3, "some of the classes"),
        (rules.three_cells, "cells 0 detectors 0 strength", 2, "from 0 to 1"),
        (rules.three_cells, "cells 0 overrides 0 fired", [], "must list"),
        (rules.three_cells, "cells 0 overrides 0 class", -1, "outside its cell"),
        (rules.three_cells, "cells 2 bounds 0 input text", "shade", "overlap|more inputs"),
        (rules.three_cells, "cells", [], "1 to 1,024 cells"),
        (rules.three_cells, "abstains", 1, "true or false"),
        (rules.three_cells, "sharpness", 0, "out of range"),
        (rules.three_cells, "rule", [], "unknown rule"),
        (rules.fuzzy, "rules 0 0 0 width", 0, "above 0"),
        (rules.fuzzy, "rules 0 0 0 input number", "z", "not among the columns"),
        (rules.fuzzy, "rules 0 0", [], "each rule a clause"),
        (rules.fuzzy, "rules 0 0 0", 1, "an object"),
    ],
)
def test_a_faulty_file_is_refused(case, path, value, message, tmp_path):
    stored = place = json.loads(model_bytes(case()[0]))
    *keys, last = (int(key) if key.isdigit() else key for key in path.split())
    for key in keys:
        place = place[key]
    place[last] = value
    (tmp_path / "model.json").write_text(json.dumps(stored))
    with pytest.raises(InputError, match=f"model.json: .*({message})"):
        load_model(tmp_path)


def test_bounds_on_one_input_are_merged():
    always = Cell((Detector(0, Constant(1.0), 1.0),))
    paths = [(-math.inf, 0), (-math.inf, 5)], [(0, math.inf), (-math.inf, 5)], [(5, math.inf)]
    cells = (replace(always, bounds=tuple(Bound(X.input, *b) for b in path)) for path in paths)
    assert "WHERE 0 < x <= 5\n  ALWAYS a" in str(firing_model(rules.blank("a"), Firing((*cells,))))


def test_the_predict_command_leaves_an_abstention_empty(tmp_path):
    model, columns = rules.abstaining()
    (tmp_path / "model.json").write_bytes(model_bytes(model))
    lines = command("predict", tmp_path, write_csv(tmp_path / "new.csv", columns)).stdout
    labels = [line.split(",")[0] or None for line in lines.splitlines()[1:]]
    assert None in labels
    assert labels == model.predict(columns).tolist()
