import pickle
import statistics

import numpy as np
import pytest

from parallelgp.data.schema import Feature, build_schema
from parallelgp.data.summary import summarise
from parallelgp.errors import InputError
from parallelgp.expression.nodes import Equals, Missing, Number
from tests.data.reading import table_of

NORMAL = np.random.default_rng(0).normal(size=400)


def schema_of(table, keep=(), pilot=slice(None)):
    return build_schema(summarise(table, np.arange(table.n_rows)), table.take(pilot), keep)


def test_features_and_their_values():
    schema = schema_of(
        table_of(
            x=[1, None, 2, 3, 9],
            sex=["m", "f", "m", "f", "m"],
            hue=["red", "blue", "red", None, "red"],
            flat=[7] * 5,
            same=["a"] * 5,
            empty=[None] * 5,
        )
    )
    spread = statistics.pstdev([1, 2, 3, 9])
    assert pickle.loads(pickle.dumps(schema)).features == (
        Feature(Number("x", 2.5), 2.5, pytest.approx(spread)),
        Feature(Missing("x"), 0, 1),
        Feature(Equals("sex", "m"), 0, 1),
        Feature(Equals("hue", "red"), 0, 1),
        Feature(Missing("hue"), 0, 1),
    )
    assert schema.columns == ("x", "sex", "hue", "flat", "same", "empty")
    assert schema.text_columns == {"sex", "hue", "same"}
    encoded = schema.encode(
        table_of(x=[9, None, -1e308], sex=["m", "?", "f"], hue=["tan", None, "tan"])
    )
    assert encoded.dtype == np.float32
    expected = [[6.5 / spread, 0, -1e30], [0, 1, 0], [1, 0, 0], [0, 0, 0], [0, 1, 0]]
    np.testing.assert_allclose(encoded, expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("scale", "offset"),
    [(1, 0), (1e60, 0), (1e300, 0), (1e-9, 0), (1e-300, 0), (1, 1.7e9), (1e306, 1e308)],
)
def test_any_magnitude_is_standardised(scale, offset):
    table = table_of(x=NORMAL * scale + offset)
    encoded = schema_of(table).encode(table)[0]
    np.testing.assert_allclose(encoded, (NORMAL - np.median(NORMAL)) / NORMAL.std(), atol=0.1)


def test_the_fill_is_short_and_outliers_do_not_set_the_spread():
    (feature,) = schema_of(table_of(x=[*(NORMAL * 30 + 5000), 1e300, -9e99])).features
    assert feature.centre == round(np.median(NORMAL) * 30 + 5000)
    assert feature.spread == pytest.approx(30, rel=0.05)


def test_the_spread_falls_back_to_the_plain_one_and_then_the_range():
    values = [0.1] * 399 + [4.1]
    table = table_of(x=values, y=[None] * 398 + [2, 6])
    assert schema_of(table).features[0].spread == pytest.approx(statistics.pstdev(values))
    x, y, _ = schema_of(table, pilot=slice(100)).features
    assert (x.centre, x.spread, y.centre, y.spread) == (0.1, pytest.approx(4), 4, 4)


def test_many_columns_keep_their_own_scales(monkeypatch):
    monkeypatch.setattr("parallelgp.data.table.BLOCK_CELLS", 30)
    matrix = NORMAL.reshape(40, 10) * np.arange(1, 41)[:, None]
    table = table_of(**{f"c{index}": column for index, column in enumerate(matrix)})
    expected = (matrix - np.median(matrix, axis=1)[:, None]) / matrix.std(axis=1)[:, None]
    np.testing.assert_allclose(schema_of(table).encode(table), expected, atol=0.051)


def test_only_ids_and_free_text_are_left_out():
    shuffled = np.argsort(NORMAL)
    ids = {"n": np.arange(400) + 7, "PatientID": shuffled, "name": [f"P{n}" for n in shuffled]}
    inputs = {
        "acid": shuffled,
        "body mass index": shuffled,
        "sorted": np.sort(shuffled) ** 2,
        "store_id": shuffled % 5,
        "tube_id": NORMAL,
        "town": ["Rome"] * 100 + ids["name"][100:],
    }
    table = table_of(**ids, **inputs)
    schema = schema_of(table)
    assert schema.columns == tuple(inputs)
    assert [note.split("'")[1] for note in schema.notes] == list(ids)
    assert schema_of(table, keep=["n"]).columns == ("n", *inputs)


def test_a_counter_is_found_when_rows_are_held_out():
    rows = np.flatnonzero(NORMAL > 0)
    table = table_of(n=np.arange(400), x=NORMAL).take(rows)
    assert build_schema(summarise(table, rows), table).columns == ("x",)


def leaks(codes, keep=(), pilot=slice(None), **columns):
    table = table_of(noise=NORMAL[: len(codes)], **columns)
    summary = summarise(table, np.arange(len(codes)))
    schema = build_schema(summary, table.take(pilot), keep, codes[pilot])
    return [name for name in columns if name not in schema.columns]


def test_only_copies_of_the_labels_are_left_out():
    codes = np.argsort(NORMAL) % 3
    copies = {
        "number": np.array([42, -1, 0.5])[codes],
        "word": np.array(["b", "c", "a"])[codes],
        "gap": np.array([1, np.nan, 2])[codes],
    }
    inputs = {
        "coarser": codes > 0,
        "finer": codes * 2 + (NORMAL > 0),
        "nearly": np.append(codes[:-1], (codes[-1] + 1) % 3),
        "empty": [None] * 400,
    }
    assert leaks(codes, **copies, **inputs) == list(copies)
    assert leaks(codes, keep=["word"], **copies) == ["number", "gap"]


def test_a_match_that_luck_or_the_sample_explains_is_kept():
    few, one_rare = np.arange(12) % 2, (np.arange(400) == 7).astype(int)
    assert leaks(few, x=few) == leaks(one_rare, x=one_rare) == []
    codes = np.arange(400) % 2
    late = np.append(codes[:-1], 5)
    assert leaks(codes, pilot=slice(100), x=late, s=late.astype(str), y=codes) == ["y"]


def test_only_the_most_frequent_categories_get_features(monkeypatch):
    table = table_of(s=[f"c{n:03}" for n in [*range(150), *range(150), *range(50, 150)]])
    schema = schema_of(table)
    assert [f.input.category for f in schema.features] == [f"c{n:03}" for n in range(50, 150)]
    assert "150 categories" in schema.notes[0]
    monkeypatch.setattr("parallelgp.data.schema.MAX_CATEGORIES", 99)
    with pytest.raises(InputError, match="100 categories"):
        schema_of(table)


def test_a_misspelt_category_is_pointed_out():
    assert "stray 'MALE'" in schema_of(table_of(s=["male", "female"] * 20 + ["MALE"])).notes[0]
