import dataclasses
import math
import pickle
import subprocess
import sys
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest

from parallelgp.data.frames import as_source
from parallelgp.data.table import Table, Text
from parallelgp.errors import InputError
from parallelgp.expression.nodes import Equals, Leaf, Number
from parallelgp.model import model as model_module
from parallelgp.model.model import Model, Score
from parallelgp.model.parsing import MAX_DEPTH
from tests.model.examples import CLINIC, CLINIC_LABELS, CLINIC_ROWS, X, Y, call, one_term_model

pytestmark = pytest.mark.filterwarnings("error")


def test_hand_worked_rows():
    assert CLINIC.term_values(CLINIC_ROWS)[[0, 1, 3]].tolist() == [[2, 1, 0], [5, 0, 0], [4, 0, 0]]
    assert CLINIC.class_scores(CLINIC_ROWS)[:2].tolist() == [[0, -4, -5.5], [0, 1, -2]]
    odds = np.exp([0, 1, -2])
    assert CLINIC.predict_proba(CLINIC_ROWS)[1] == pytest.approx(odds / odds.sum())
    assert CLINIC.class_indices(CLINIC_ROWS).tolist() == [0, 1, 2, 0]


def test_size_and_used_columns():
    assert CLINIC.size == (3 + 1 + 5) + (0 + 3 + 4)
    assert CLINIC.used_columns == ("age", "dose (mg)", "colour")


@pytest.mark.parametrize("container", [dict, pd.DataFrame, pl.DataFrame])
def test_columns_are_matched_by_name(container):
    data = container({"extra": list("abcd"), **dict(reversed(CLINIC_ROWS.items()))})
    assert CLINIC.predict(data).tolist() == CLINIC_LABELS


def test_an_array_is_in_the_order_of_the_training_columns():
    rows = np.array([[50.0, 1.8, 1.0, "red"], [50.0, 1.7, 4.0, "mauve"]], dtype=object)
    assert CLINIC.predict(rows).tolist() == CLINIC_LABELS[:2]


def test_read_gives_the_used_columns_as_their_training_kinds():
    source = as_source({"age": ["1", "", "3"], "dose (mg)": [1, 2, 3], "colour": [7, 8, 9]})
    table = CLINIC.read(source, slice(1, 3))
    assert tuple(table.columns) == CLINIC.used_columns
    np.testing.assert_array_equal(table.columns["age"], [math.nan, 3])
    colour = table.columns["colour"]
    assert [colour.categories[code] for code in colour.codes] == ["8", "9"]


def test_a_missing_column_is_named_with_a_suggestion():
    with pytest.raises(InputError, match=r"column 'colour'; did you mean 'Color'\?"):
        CLINIC.predict({"age": [1], "dose (mg)": [1], "Color": ["red"]})
    with pytest.raises(InputError, match=r"column 'age' and 2 more$"):
        CLINIC.predict(Table({"height": np.zeros(1)}, 1))


def test_a_table_with_a_column_of_the_wrong_kind_is_refused():
    table = Table({"x": Text(np.zeros(1, np.int32), ("a",))}, 1)
    with pytest.raises(InputError, match="'x' must hold numbers"):
        one_term_model(X).predict(table)


@pytest.mark.parametrize("n_rows", [1, 9])
def test_float32_cells_are_computed_in_float64(n_rows):
    table = Table({"x": np.full(n_rows, 0.1, np.float32)}, n_rows)
    values = one_term_model(Leaf(X.input, 0.3, 1e9)).term_values(table)
    assert values.ravel().tolist() == [0.3 * (float(np.float32(0.1)) - 1e9)] * n_rows


@pytest.mark.parametrize("n_rows", [0, 1, 9])
def test_a_model_without_terms_predicts_one_class(n_rows):
    model = Model(("a", "b"), "y", ("x",), frozenset(), (), (Score(0.0), Score(0.5)))
    data = np.zeros((n_rows, 1))
    assert model.predict(data).tolist() == ["b"] * n_rows
    assert model.predict_proba(data).shape == (n_rows, 2)
    assert model.term_values(data).shape == (n_rows, 0)


def test_scores_that_are_not_finite():
    model, rows = one_term_model(call("div", X, Y)), np.array([[1.0, 0], [-1, 0], [0, 0]])
    assert model.predict(rows).tolist() == ["yes", "no", "no"]
    assert model.predict_proba(rows).tolist() == [[0, 1], [1, 0], [1, 0]]
    undefined = dataclasses.replace(model, scores=(model.scores[1],) * 2)
    assert undefined.predict_proba(rows).tolist() == [[0.5, 0.5]] * 3


@pytest.mark.parametrize(
    ("classes", "kind"),
    [
        ((-1, 42), "i"),
        ((False, True), "b"),
        ((0.5, 2.0), "f"),
        (("007", "7"), "O"),
        ((1, 2.5), "O"),
        ((-1, 2**63), "O"),
    ],
)
def test_labels_come_back_as_given(classes, kind):
    labels = one_term_model(X, classes).predict({"x": [-1.0, 1.0]})
    assert (repr(tuple(labels.tolist())), labels.dtype.kind) == (repr(classes), kind)


@pytest.mark.parametrize(
    ("term", "message"),
    [
        (Leaf(Number("z", 0.0)), "not among the columns"),
        (Leaf(Equals("x", "a")), "both as text and as numbers"),
        (call("add", X, Leaf(Number("x", 1.0))), "two different fill-ins"),
    ],
)
def test_parts_that_do_not_fit_are_refused(term, message):
    with pytest.raises(ValueError, match=message):
        one_term_model(term)


def test_a_used_model_pickles():
    CLINIC.predict(CLINIC_ROWS)
    copy = pickle.loads(pickle.dumps(CLINIC))
    assert copy == CLINIC
    assert copy.predict(CLINIC_ROWS).tolist() == CLINIC_LABELS


def test_the_deepest_model_that_loads_pickles():
    term = X
    for _ in range(MAX_DEPTH - 1):
        term = call("add", term, X)
    copy = pickle.loads(pickle.dumps(one_term_model(term)))
    assert copy.term_values({"x": [1.0]}).item() == MAX_DEPTH


def test_memory_does_not_grow_with_rows_times_terms(monkeypatch):
    monkeypatch.setattr(model_module, "BLOCK_VALUES", 50_000)
    terms = tuple(Leaf(X.input, centre=float(index)) for index in range(100))
    model = dataclasses.replace(one_term_model(X), terms=terms)
    table = Table({"x": np.ones(50_000)}, 50_000)
    tracemalloc.start()
    model.class_indices(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2_000_000  # a block of BLOCK_ROWS would take 6.5 MB


def test_nothing_heavy_is_imported():
    code = "import sys, parallelgp.model.storage, parallelgp.model.export; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "numpy" in modules
    assert not {"numba", "mpi4py", "sklearn", "pandas"} & set(modules)
