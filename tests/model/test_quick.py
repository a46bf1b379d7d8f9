"""The interpreter against NumPy, which a short Table gets, bit for bit."""

import dataclasses
import enum
import pickle
import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from parallelgp.data.frames import as_source
from parallelgp.data.table import Table
from parallelgp.errors import InputError
from parallelgp.expression.nodes import Constant, Equals, Leaf, Missing, Number, call
from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.model import model as model_module
from parallelgp.model.model import Model, Score
from tests.model.examples import CLINIC, CLINIC_LABELS, CLINIC_ROWS, X, Y, grid, random_example
from tests.model.examples import one_term_model as model_of
from tests.model.rules import RULE_CASES

METHODS = "class_scores", "predict_proba", "class_indices"
EDGES = [0.0, -0.0, 1.0, -1.0, 5e-324, 1e-200, 710.0, -746.0, 1e22, 1.7e308, -1.7e308]


def assert_same_bits(model, data, rows=slice(None), given=None):
    table = model.read(as_source(data, model.columns), rows)
    by_numpy = dataclasses.replace(model)
    for method in METHODS:
        expected = getattr(by_numpy, method)(table)
        found = getattr(model, method)(data if given is None else given)
        assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
        assert found.tobytes() == expected.tobytes()
    assert len(model._programs) == len(METHODS) and not by_numpy._programs


@pytest.mark.parametrize("n_rows", [0, 1, 2, 15, 16, 17, 255, 256, 257, 600])
def test_random_models(n_rows):
    for seed in range(12):
        assert_same_bits(*random_example(random.Random(f"{n_rows} {seed}"), seed, n_rows))


@pytest.mark.parametrize("case", RULE_CASES)
def test_rules(case):
    assert_same_bits(*case())


@pytest.mark.parametrize("primitive", PRIMITIVES.values(), ids=PRIMITIVES)
def test_each_primitive_on_edges_and_constants(primitive):
    values = [*EDGES, *np.random.default_rng(0).normal(size=40) * 3]
    ratio, zero = call("div", X, Y), Constant(0.0)  # a ratio brings infinities and NaN
    for arguments in (X, Y, Y, X), (ratio, Y, X, zero), (zero, X, Y, Y), (X, zero, ratio, X):
        term = call(primitive.name, *arguments[: primitive.arity])
        assert_same_bits(model_of(term), grid(x=values, y=values))


@pytest.mark.parametrize("dtype", ["f8", "f4", "f2", ">f8", "i8", "u1", "?", "O"])
def test_any_layout_of_an_array(dtype):
    model = model_of(call("add", call("mul", X, Y), Leaf(Missing("y"))))
    matrix = (np.random.default_rng(0).random((700, 4)) * 9).astype(dtype)
    if "f" in dtype:
        matrix[::7], matrix[::11] = np.nan, -np.inf
    repeated = np.broadcast_to(matrix[1, :2], (300, 2))
    for view in matrix[:, :2], matrix[::-3, ::-2], np.asfortranarray(matrix[:, 1:3]), repeated:
        assert_same_bits(model, view)
        for row in range(3):
            assert_same_bits(model, view[row : row + 1])


@pytest.mark.parametrize("dtype", ["f8", "f4"])
def test_an_unaligned_read_only_array(dtype):
    matrix = np.random.default_rng(0).normal(size=(300, 2)).astype(dtype)
    shifted = np.frombuffer(b"\0" + matrix.tobytes(), dtype, offset=1).reshape(matrix.shape)
    assert_same_bits(model_of(call("mul", X, Y)), matrix, given=shifted)


@pytest.mark.parametrize("n_rows", [0, 1, 300])
def test_a_model_without_inputs(n_rows):
    for data in np.ones((n_rows, 2)), {"other": [1] * n_rows}:
        assert_same_bits(model_of(Constant(1.5)), data)


def text_model():
    inputs = [Equals("t", word) for word in ("red", "3", "True", "", "absent")]
    terms = tuple(map(Leaf, [*inputs, Missing("t"), Number("x", 7.0), Missing("x")]))
    scores = tuple(Score(0.0, ((index, 1.0),)) for index in range(len(terms)))
    return Model(tuple(range(len(terms))), "y", ("t", "x"), frozenset("t"), terms, scores)


WORDS = ["red", "", None, "red\0dish", "3", "blue"]
NUMBERS = [1.5, None, float("inf"), -2.0, 0.0, 3.0]
FRAMES = {
    "lists": lambda t, x: {"t": t, "x": x},
    "pandas arrays": lambda t, x: {"t": pd.Categorical(t), "x": pd.array(x, "Float64")},
    "objects": lambda t, x: np.array([t, x], object).T,
    "pandas": lambda t, x: pd.DataFrame({"x": x, "when": date(2000, 1, 1), "t": t}),
    **{
        f"pandas {kind}": lambda t, x, kind=kind: pd.DataFrame({"x": x, "t": t}).astype(
            {"t": kind, "x": "Float32"}
        )
        for kind in ("object", "category", "string")
    },
    **{
        f"polars {kind}": lambda t, x, kind=kind: pl.DataFrame({"t": t, "x": x}).cast({"t": kind})
        for kind in (pl.String, pl.Categorical, pl.Enum([w for w in WORDS if w is not None]))
    },
}


@pytest.mark.parametrize("make", FRAMES.values(), ids=FRAMES)
def test_text_and_missing_cells_in_bulk_and_row_by_row(make):
    model, plain = text_model(), {"t": WORDS * 30, "x": NUMBERS * 30}
    frame = make(*plain.values())
    assert_same_bits(model, plain, given=frame)
    for row in range(len(WORDS)):
        rows = slice(row, row + 1)
        one = make(WORDS[rows], NUMBERS[rows]) if isinstance(frame, dict) else frame[rows]
        assert_same_bits(model, plain, rows, given=one)


@pytest.mark.parametrize("kind", ["table", "record_batch"])
def test_arrow_columns_are_matched_by_name(kind):
    arrow, plain = pytest.importorskip("pyarrow"), {"x": NUMBERS * 30, "t": WORDS * 30}
    for words in arrow.array(plain["t"]), arrow.array(plain["t"]).dictionary_encode():
        frame = getattr(arrow, kind)(plain | {"t": words})
        for rows in slice(None), *(slice(row, row + 1) for row in range(len(WORDS))):
            assert_same_bits(text_model(), plain, rows, given=frame[rows])


RED = enum.Enum("Colour", {"RED": "red"}, type=str).RED


@pytest.mark.parametrize("text", [3, 3.0, True, b"red", np.str_("red"), RED, np.nan, pd.NA])
@pytest.mark.parametrize("number", [2, 10**400, "2.5", "NA", np.float32(0.1), pd.NA], ids=type)
def test_an_unusual_cell_alone_is_read_as_in_a_column(text, number):
    assert_same_bits(text_model(), {"t": [text], "x": [number]})


def test_a_bad_row_is_refused():
    with pytest.raises(InputError, match="'x' must hold numbers"):
        text_model().predict(pd.DataFrame({"t": ["red"], "x": ["tall"]}))
    with pytest.raises(InputError, match="lack the model's column 'x'"):
        text_model().predict({"t": ["red"]})


@pytest.mark.parametrize("column", [{0: 5.0}, {5.0}, pd.DataFrame([5.0])], ids=type)
def test_keys_are_not_taken_for_a_rows_cells(column):
    with pytest.raises(InputError, match="'x' must be a list"):
        model_of(X).predict({"x": column})


def test_short_tables_add_up_to_a_program_which_is_not_pickled(monkeypatch):
    monkeypatch.setattr(model_module, "QUICK_ROWS", 10)
    model, table = model_of(X), Table({"x": np.arange(-3.0, 3)}, 6)
    by_numpy = model.class_scores(table)
    assert not model._programs
    assert np.array_equal(model.class_scores(table), by_numpy) and model._programs
    assert np.array_equal(pickle.loads(pickle.dumps(model)).class_scores(table.columns), by_numpy)


def test_a_long_table_gets_a_program_and_is_not_read_past_its_end(monkeypatch):
    monkeypatch.setattr(model_module, "QUICK_ROWS", 4)
    model = dataclasses.replace(CLINIC)
    assert model.predict(model.read(as_source(CLINIC_ROWS))).tolist() == CLINIC_LABELS
    assert list(model._programs) == ["answers"]
    with pytest.raises(ValueError, match="one value in each row"):
        model_of(X).predict(Table({"x": np.ones(3)}, 1000))


def test_threads_share_a_model():
    model, blocks = model_of(call("tanh", X)), np.random.default_rng(0).normal(size=(8, 50_000, 2))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(model.predict_proba, blocks))
    assert np.array_equal(found, [model.predict_proba(block) for block in blocks])


def test_predicting_loads_neither_numba_nor_mpi_nor_the_search():
    code = (
        "import sys, parallelgp; model = parallelgp.load_model(sys.argv[1]);"
        "model.predict({name: [None] for name in model.columns}); print(*sys.modules)"
    )
    file = __file__.replace("test_quick.py", "version_1.json")
    modules = set(subprocess.check_output([sys.executable, "-c", code, file], text=True).split())
    assert "parallelgp.model.quick.program" in modules
    assert not {"numba", "mpi4py", "parallelgp.engine", "parallelgp.kernel"} & modules
