import numpy as np
import pandas as pd
import pytest

from parallelgp.data import repeats
from parallelgp.data.frames import as_source
from parallelgp.data.values import as_array, to_text
from parallelgp.errors import InputError

MIXED = [True, 1, 1.0, "1", None, np.nan, "", b"a", "a", 2.5, "a\0b"]


def columns():
    random = np.random.default_rng(0)
    words = np.array([*(f"word {n}" for n in range(200)), "", None], object)
    shared = random.choice(words, 3000)
    yield shared
    yield shared.astype(str).astype(object)  # an object for each row
    yield random.choice(np.array(MIXED, object), 3000)
    for dtype in object, "str", "string", "category":
        yield pd.Series(shared, dtype=dtype)
    yield pd.Series([3, 1, None] * 100, dtype="category")


@pytest.mark.parametrize("bits", [2, repeats.BUCKET_BITS])
@pytest.mark.parametrize("rows", [slice(None), slice(7, 290)])
@pytest.mark.parametrize("column", list(columns()), ids=lambda column: str(column.dtype))
def test_it_gives_what_reading_cell_by_cell_gives(column, rows, bits, monkeypatch):
    monkeypatch.setattr(repeats, "BUCKET_BITS", bits)
    found, expected = repeats.repeated_text(column, rows, "t"), to_text(as_array(column)[rows], "t")
    assert found.categories == expected.categories
    assert found.codes.dtype == np.int32 and np.array_equal(found.codes, expected.codes)


def test_a_list_in_a_long_column_is_refused():
    with pytest.raises(InputError, match="must hold strings or numbers"):
        as_source(pd.DataFrame({"t": [["a"]] * 100})).read(["t"], text=["t"])
