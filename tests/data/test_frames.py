from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from parallelgp.data.frames import as_source
from parallelgp.errors import InputError
from tests.data.reading import contents, read_all

COLUMNS = {
    "x": [1.5, None, np.inf],
    "n": [1, 2, None],
    "ok": [True, None, False],
    "s": ["a", None, "7"],
}
EXPECTED = {"x": [1.5, None, None], "n": [1, 2, None], "ok": [1, None, 0], "s": ["a", None, "7"]}
ROWS = list(zip(*COLUMNS.values(), strict=True))
FORMS = {
    "mapping": COLUMNS,
    "rows": ROWS,
    "objects": np.array(ROWS, dtype=object),
    "pandas": pd.DataFrame(COLUMNS, index=[9, 4, 4]),
    "pandas without names": pd.DataFrame(ROWS),
    "pandas nullable": pd.DataFrame(COLUMNS).astype(
        {"x": "Float64", "n": "Int64", "ok": "boolean", "s": "string"}
    ),
    "polars": pl.DataFrame(COLUMNS),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_table(form):
    source = as_source(FORMS[form], list(COLUMNS))
    assert read_all(source) == EXPECTED
    assert contents(source.read(["s", "n"], slice(2, 3))) == {"s": ["7"], "n": [None]}


def test_categoricals_are_text():
    assert read_all(as_source(pd.DataFrame({"c": pd.Categorical([1, None, 2])}))) == {
        "c": ["1", None, "2"]
    }
    frame = pl.DataFrame({"c": ["b", None]}, schema={"c": pl.Categorical})
    assert read_all(as_source(frame)) == {"c": ["b", None]}


def test_float32_is_neither_widened_nor_copied_nor_changed():
    matrix = np.arange(6, dtype=np.float32).reshape(3, 2)
    column = as_source(matrix).read(["x1"]).columns["x1"]
    assert column.dtype == np.float32
    assert np.shares_memory(column, matrix)
    matrix[0, 1] = np.inf
    assert read_all(as_source(matrix))["x1"] == [None, 3, 5]
    assert matrix[0, 1] == np.inf


def test_masked_and_structured_arrays():
    assert read_all(as_source(np.ma.masked_equal([[1, -9]], -9))) == {"x0": [1], "x1": [None]}
    records = np.array([(1.5, "a")], dtype=[("v", "f8"), ("s", "U1")])
    assert read_all(as_source(records)) == {"v": [1.5], "s": ["a"]}


def test_repeated_names_stay_apart():
    assert read_all(as_source(pd.DataFrame([[1, 2]], columns=["a", "a"]))) == {"a": [1], "a_2": [2]}


def test_kinds_can_be_demanded():
    source = as_source(
        {"a": [1, 1.0, "1", 2.5, np.nan], "b": ["1.5", "", " 2 ", Decimal(3), pd.NA]}
    )
    assert read_all(source, text=["a"], numeric=["b"]) == {
        "a": ["1", "1", "1", "2.5", None],
        "b": [1.5, None, 2, 3, None],
    }
    assert read_all(as_source(np.array([[1.0], [np.nan]])), text=["x0"]) == {"x0": ["1", None]}
    assert read_all(as_source({"n": [2**60 + 1]}), text=["n"]) == {"n": [str(2**60 + 1)]}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1, 2], "2-D"),
        ([[1, 2], [3]], "equal length"),
        (np.zeros((2, 3)), "3 columns, but 2"),
        ([[1j, 2]], "Complex"),
        ({"a": [1], "b": [1, 2]}, "'b' has 2 values"),
        ({"a": 1, "b": 2}, "'a' must be a list"),
        ({"a": [[1, 2]], "b": [1]}, "one value in each row"),
        ({"a": ["tall"], "b": [1]}, "'a' must hold numbers, but has 'tall'"),
        ({"a": [1], "b": [{}]}, "'b' must hold strings or numbers"),
        ({"a": [1], "B": [1]}, "no column 'b'; did you mean 'B'"),
    ],
)
def test_bad_data_is_named(data, message):
    with pytest.raises(InputError, match=message):
        as_source(data, ["a", "b"]).read(["a", "b"], numeric=["a"])
