import contextlib
import dataclasses
import sqlite3
from functools import partial
from random import Random

import duckdb
import pytest

from parallelgp.errors import InputError
from parallelgp.expression.nodes import Equals, Leaf, Missing, Number, call
from parallelgp.model.export import sql_spelling
from parallelgp.model.export.formats import sql
from tests.model.examples import CLINIC, CLINIC_ROWS, X, Y, one_term_model
from tests.model.export.cases import deep, grid, large, one_score_each
from tests.model.export.runners import assert_agrees, database, query_results, run_sqlite

both_engines = pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
RATIO = one_score_each([call("div", X, Y), call("mul", X, X), Leaf(Missing("x"))])


@both_engines
@pytest.mark.parametrize(
    ("kind", "cells"),
    [
        ("BIGINT", [1, 2, -3, 0, 2**40, None]),
        ("DECIMAL(4, 1)", [0.1, 0.3, None]),
        ("BOOLEAN", [True, False, None]),
        (
            "TEXT",
            ["1", "2.5", "-1e-3", "4.", "", "?", "NA", "nan", "-inf", "#DIV/0!", "True", None],
        ),
    ],
)
def test_numbers_may_be_stored_as_any_type(kind, cells, engine):
    assert_agrees(partial(query_results, engine, types=[kind] * 2), RATIO, grid(x=cells, y=cells))


@both_engines
def test_categories_may_be_stored_as_integers(engine):
    model = one_score_each([Leaf(Equals("c", text)) for text in ("1", "other", "01")], "c", "c")
    assert_agrees(partial(query_results, engine, types=["INTEGER"]), model, {"c": [1, 2, None]})


def test_duckdb_may_read_yes_and_no_as_booleans(tmp_path):
    (tmp_path / "data.csv").write_text("c,x\nyes,1\nno,1\n,1\n")
    model = one_score_each([Leaf(Equals("c", text)) for text in ("yes", "no")], "c", "c")
    with duckdb.connect() as connection:
        connection.read_csv(str(tmp_path / "data.csv"), header=True).create_view("data")
        assert connection.execute("SELECT typeof(c) FROM data").fetchone() == ("BOOLEAN",)
        assert [row[0] for row in connection.execute(model.export("sql")).fetchall()] == [1, 2, 0]


def test_sqlite_keeps_the_order_of_rows_beside_an_index():
    columns = {"x": [1.0, -1.0, 2.0, -2.0], "note": ["a long text"] * 4}
    with database("sqlite", columns, ["DOUBLE", "TEXT"]) as connection:
        connection.execute("CREATE INDEX by_x ON data (x)")
        rows = connection.execute(one_term_model(X).export("sql")).fetchall()
    assert [row[0] for row in rows] == ["yes", "no", "yes", "no"]


def test_duckdb_keeps_the_order_of_rows_on_several_threads():
    with duckdb.connect(config={"threads": 4}) as connection:
        connection.execute("CREATE TABLE data AS SELECT range % 7 - 3 AS x FROM range(400000)")
        labels = connection.execute(one_term_model(X, (0, 1)).export("sql")).fetchnumpy()
    assert labels["prediction"].tolist() == [row % 7 > 3 for row in range(400000)]


@both_engines
def test_headings_and_a_column_carried_through(engine):
    query = CLINIC.export("sql").replace("stage1 AS (\n    SELECT", "stage1 AS (SELECT id,")
    query = query.replace("\nFROM stage", ", id FROM stage")
    types = ["DOUBLE", "DOUBLE", "TEXT", "TEXT"]
    with database(engine, CLINIC_ROWS | {"id": list("abcd")}, types) as connection:
        cursor = connection.execute(f"SELECT * FROM ({query})")
        headings = [column[0] for column in cursor.description]
        assert [row[-1] for row in cursor.fetchall()] == list("abcd")
    assert headings == ["prediction", "p_well", "p_ill", "p_very ill", "id"]


def test_an_absent_column_is_an_error():
    with pytest.raises(sqlite3.OperationalError, match=r"no such column: data\.x"):
        run_sqlite(one_term_model(X), {"y": [1.0]})


def test_a_column_that_only_case_sets_apart_from_an_earlier_one_is_refused():
    model = dataclasses.replace(one_term_model(X), columns=("X", "x"))
    with pytest.raises(InputError, match="cannot tell the column 'x' from 'X'"):
        model.export("sql")
    accented = one_score_each([Leaf(Number(name, 0.0)) for name in "éÉ"], "éÉ")
    for engine in ("sqlite", "duckdb"):
        assert_agrees(partial(query_results, engine), accented, {"é": [1.0, 0.0], "É": [0.0, 1.0]})


def test_sqlite_reads_every_constant_exactly():
    random = Random(0)
    values = [float(f"{random.gauss() * 10 ** random.randint(-70, 70):.4g}") for _ in range(30000)]
    with contextlib.closing(sqlite3.connect(":memory:")) as connection:
        rows = ", ".join(f"({sql_spelling.number(value)})" for value in values)
        assert [row[0] for row in connection.execute(f"VALUES {rows}")] == values


def test_stages_drop_spent_columns_when_they_would_be_too_wide(monkeypatch):
    monkeypatch.setattr(sql, "MAX_COLUMNS", 10)
    assert_agrees(run_sqlite, *deep())
    with pytest.raises(InputError, match="columns in SQL; the limit is 10"):
        large()[0].export("sql")


def test_too_many_stages_are_refused(monkeypatch):
    monkeypatch.setattr(sql, "MAX_STAGES", 10)
    with pytest.raises(InputError, match="stages in SQL; the limit is 10"):
        deep()[0].export("sql")
