import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from parallelgp.expression.nodes import Equals, Leaf, Missing
from parallelgp.model.model import Model, Score
from tests.model.examples import CLINIC, CLINIC_LABELS, CLINIC_ROWS, X, exported, one_term_model

pytestmark = pytest.mark.filterwarnings("error")

CONTAINERS = [dict, pd.DataFrame, pl.DataFrame]


def test_it_runs_with_numpy_alone(tmp_path):
    (tmp_path / "clinic.py").write_text(CLINIC.export("python"), encoding="utf-8")
    code = (
        "import sys; sys.modules.update(parallelgp=None, pandas=None, polars=None);"
        f"import clinic; print(clinic.predict({CLINIC_ROWS}).tolist())"
    )
    output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert output.strip() == str(CLINIC_LABELS)


@pytest.mark.parametrize("container", CONTAINERS)
def test_extra_columns_are_ignored(container):
    data = container({"extra": list("abcd"), **CLINIC_ROWS})
    assert exported(CLINIC)["predict"](data).tolist() == CLINIC_LABELS


@pytest.mark.parametrize("container", CONTAINERS)
def test_a_model_without_terms_counts_the_rows(container):
    model = Model(("a", "b"), "y", ("x",), frozenset(), (), (Score(0.0), Score(0.5)))
    assert exported(model)["predict"](container({"z": [1, 2, 3]})).tolist() == ["b"] * 3


@pytest.mark.parametrize(
    "cells",
    [
        [1, 1.0, "1", "1.0", 2.5, None, np.nan, np.inf, "", b"1", np.int8(1), " 1", "NA", "nan"],
        np.array([1.0, 2.5, np.nan, 0.1]),
        np.array([1.0, 2.5, np.nan, 0.1], np.float32),
        np.array(["1", "", "True"]),
        np.array([True, False]),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([True, None], dtype="boolean"),
        pd.Series(["1", None], dtype="string"),
        pd.Series(["1", None], dtype="category"),
        pl.Series([1, None]),
        np.ma.array([1, 1], mask=[False, True]),
        pl.Series([True, None]),
        pl.Series(["1", None]),
    ],
)
def test_text_cells_are_read_as_predict_reads_them(cells):
    inputs = [Missing("c"), *(Equals("c", text) for text in ("1", "2.5", "0.1", "True", "NA"))]
    weights = tuple((index, 2.0**index) for index in range(len(inputs)))
    scores = (Score(0.0), Score(0.0, weights))
    model = Model((0, 1), "y", ("c",), frozenset("c"), tuple(map(Leaf, inputs)), scores)
    expected = model.class_scores({"c": cells})
    assert exported(model)["class_scores"]({"c": cells}).tolist() == expected.tolist()


@pytest.mark.parametrize(
    "cells",
    [
        [1, 2.5, "3", "", None, np.nan, -np.inf, True, " 4 ", "nan", "?", "NA", "true"],
        ["1e3", np.float32(0.1), True],
        np.array([0.1, np.inf], np.float32),
        np.array([True, False]),
        pd.Series([1, None], dtype="Int64"),
        pd.Series([True, None], dtype="boolean"),
        pd.Series(["1", None], dtype="string"),
        pl.Series([1, None]),
        np.ma.array([1, 1], mask=[False, True]),
    ],
)
def test_numbers_are_read_as_predict_reads_them(cells):
    model = one_term_model(X)
    expected = model.class_scores({"x": cells})
    assert exported(model)["class_scores"]({"x": cells}).tolist() == expected.tolist()


def test_the_input_is_left_alone():
    cells = np.array([np.nan, 1.0])
    exported(one_term_model(X))["predict"]({"x": cells})
    assert np.isnan(cells[0])


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(ValueError, match="differ in length"):
        exported(CLINIC)["predict"](CLINIC_ROWS | {"age": [1.0]})
