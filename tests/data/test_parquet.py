import json
from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest

from parallelgp.data.sources import open_source
from parallelgp.errors import InputError
from tests.data.reading import contents, read_all

COLUMNS = {
    "float": (pl.Series([1.5, None, float("inf")], dtype=pl.Float32), [1.5, None, None]),
    "^int.*$": ([1, None, -3], [1, None, -3]),
    "decimal": ([Decimal("0.10"), None, Decimal("2.25")], [0.1, None, 2.25]),
    "text": (["b", None, ""], ["b", None, None]),
    "bytes": ([b"b", None, b"a"], ["b", None, "a"]),
    "categorical": (pl.Series(["2", "1", None], dtype=pl.Categorical), ["2", "1", None]),
    "bool": ([True, None, False], ["True", None, "False"]),
    "null": ([None] * 3, [None] * 3),
    "date": ([date(2020, 1, 2), None, None], ["2020-01-02", None, None]),
    "time": (
        [datetime(2020, 1, 2), datetime(2020, 1, 2, 3, 4, 50), None],
        ["2020-01-02", "2020-01-02 03:04:50", None],
    ),
}


@pytest.fixture
def saved(tmp_path):
    def save(columns, **options):
        with (tmp_path / "a[1]*").open("wb") as file:
            pl.DataFrame(columns).write_parquet(file, row_group_size=2, **options)
        return tmp_path / "a[1]*"

    return save


@pytest.mark.parametrize("rows", [slice(None), slice(1, 2), slice(2, 3), slice(3, 3)])
def test_types(saved, rows):
    source = open_source(saved({name: given for name, (given, _) in COLUMNS.items()}))
    table = source.read(source.names, rows)
    assert contents(table) == {name: cells[rows] for name, (_, cells) in COLUMNS.items()}
    assert table.numeric_names == ("float", "^int.*$", "decimal", "null")


def test_kinds_can_be_demanded(saved):
    flags = [True, None]
    source = open_source(saved({"n": [2**60 + 1, None], "s": ["1.5", "?"], "b": flags, "c": flags}))
    assert read_all(source, text={"n": (), "b": {"TRUE"}}, numeric=["s", "c"]) == {
        "n": [str(2**60 + 1), None],
        "s": [1.5, None],
        "b": ["TRUE", None],
        "c": [1, None],
    }


def test_a_pandas_index_is_not_the_last_column(saved):
    index = ["day", "__index_level_1__"]
    metadata = {"pandas": json.dumps({"index_columns": index})}
    path = saved({name: [1] for name in ["x", "y", *index]}, metadata=metadata)
    assert open_source(path).names == ("day", "x", "y")


def test_bad_files(saved):
    source = open_source(path := saved({"x": [1.0], "list": [[1, 2]]}))
    assert contents(source.read(["x"])) == {"x": [1]}
    with pytest.raises(InputError, match="column 'list' holds List"):
        read_all(source)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(InputError, match="damaged or unsupported Parquet"):
        open_source(path)


def test_a_csv_header_may_look_like_the_signature(tmp_path):
    (tmp_path / "genes").write_text("PAR1,PAR2\n1,2\n")
    assert open_source(tmp_path / "genes").names == ("PAR1", "PAR2")
