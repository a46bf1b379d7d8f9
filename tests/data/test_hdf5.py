import pickle

import h5py
import numpy as np
import pytest

from parallelgp.config import Settings
from parallelgp.data.sources import open_source
from parallelgp.errors import InputError
from parallelgp.training.examples import read_examples
from tests.data.reading import contents, read_all

A, B, Y = [1.5, 2.0, -3.0], [4.0, 5.0, 6.5], [0, 1, 0]
X = np.array([A, B], np.float32).T
UNNAMED, NAMED = {"x1": A, "x2": B}, {"b": A, "a": B}
RECORDS = list(zip(A, B, Y, strict=True))
LAYOUTS = {
    "X and y": ({"X": X, "y": Y}, UNNAMED | {"y": Y}),
    "no labels": ({"X": X}, UNNAMED),
    "nested": ({"a/b/data": X, "a/b/labels": Y, "a/n": 3, "c/d": [1]}, UNNAMED | {"labels": Y}),
    "any names": ({"m": X.astype(">f8"), "kind": np.c_[Y]}, UNNAMED | {"kind": Y}),
    "as in scikit-learn": (
        {"features": X, "target": Y, "feature_names": ["b", "a"], "target_names": list("pqr")},
        NAMED | {"target": Y},
    ),
    "names in an attribute": ({"X": X, "X@columns": np.array([b"b", b"a"])}, NAMED),
    "more vectors": (
        {"X": X, "label": Y, "w": B, "class_counts": [2, 1]},
        UNNAMED | {"w": B, "label": Y},
    ),
    "MATLAB": ({"X": X.T, "y": [Y]}, UNNAMED | {"y": Y}),
    "label in the array": ({"t": np.c_[X, Y]}, UNNAMED | {"x3": Y}),
    "columns": ({"label": Y, "m": A, "n": B}, {"m": A, "n": B, "label": Y}),
    "listed columns": ({"g/a": B, "g/b": A, "g@columns": ["b", "a"]}, NAMED),
    "compound": ({"t": np.array(RECORDS, "f4,f8,i1")}, {"f0": A, "f1": B, "f2": Y}),
    "compound with an array": (
        {"t": np.array([((a, b), y) for a, b, y in RECORDS], [("p", "f4", 2), ("y", "i1")])},
        {"p_1": A, "p_2": B, "y": Y},
    ),
    "text": (
        {
            "bool": [True, False, True],
            "bytes": np.array(["é".encode(), b"", b"b "]),
            "enum": np.array(Y, h5py.enum_dtype({"off": 0, "on": 1})),
            "string": ["é", "", "7"],
        },
        {
            "bool": ["True", "False", "True"],
            "bytes": ["é", None, "b"],
            "enum": ["off", "on", "off"],
            "string": ["é", None, "7"],
        },
    ),
}


@pytest.fixture
def saved(tmp_path):
    def save(items, name="data", **options):
        with h5py.File(tmp_path / name, "w", **options) as file:
            for key, value in items.items():
                owner, _, attribute = key.partition("@")
                if attribute:
                    file[owner].attrs[attribute] = value
                else:
                    file[key] = value
        return tmp_path / name

    return save


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(saved, layout):
    items, expected = LAYOUTS[layout]
    source = pickle.loads(pickle.dumps(open_source(saved(items, userblock_size=512))))
    assert list(read_all(source).items()) == list(expected.items())
    for rows in slice(1, 3), slice(3, 3):
        part = source.read(source.names, rows)
        assert contents(part) == {name: cells[rows] for name, cells in expected.items()}


def test_a_path_goes_on_to_one_of_several_tables(saved):
    path = saved({"X_train": X, "y_train": Y, "X_test": -X, "y_test": Y, "g/m": A, "g/n": B})
    assert read_all(open_source(path / "X_train")) == UNNAMED | {"y": Y}
    assert read_all(open_source(path / "g")) == {"m": A, "n": B}
    with pytest.raises(InputError, match=r"several tables: '/X_test', .* as in .*data/g"):
        open_source(path)
    with pytest.raises(InputError, match="no table 'h'"):
        open_source(path / "h")


def test_the_alphabet_does_not_choose_the_target(saved):
    columns = {"mass": A, "size": B, "kind": Y}
    assert read_examples(saved(columns, "ordered", track_order=True), Settings()).target == "kind"
    with pytest.raises(InputError, match="give --target"):
        read_examples(saved(columns), Settings())


BAD = {
    "holds no table": {"n": 3},
    "has 3 rows, but '/y' does not": {"X": X, "y": [1] * 5},
    "has 3 rows, but '/b' does not": {"a": A, "b": [1, 2]},
    "not one-hot": {"X": X, "y": np.eye(3)},
    "reshape it": {"X": np.zeros((3, 2, 2)), "y": Y},
    "2 columns, but there are 1 names": {"X": X, "X@columns": ["a"]},
    "neither numbers nor text": {"X": X * 1j},
    "has no rows": {"X": X[:0]},
    "pandas' own pickled layout": {"df/block0_values": X, "df@pandas_type": "frame"},
}


@pytest.mark.parametrize("message", BAD)
def test_bad_files_get_one_line(saved, message):
    with pytest.raises(InputError, match=f"^cannot read .*{message}.*$|^.*{message}$"):
        read_all(open_source(saved(BAD[message])))


@pytest.mark.parametrize("way", ["link", "virtual", "storage"])
def test_other_files_are_not_read(saved, way):
    other, path = saved({"X": X}, "other"), saved({"y": Y, "alias": h5py.SoftLink("/X")})
    with h5py.File(path, "a") as file:
        if way == "link":
            file["X"] = h5py.ExternalLink(other, "X")
        elif way == "storage":
            file.create_dataset("X", X.shape, "f4", external=[(str(other), 0, X.nbytes)])
        else:
            layout = h5py.VirtualLayout(X.shape, "f4")
            layout[:] = h5py.VirtualSource(other, "X", X.shape)
            file.create_virtual_dataset("X", layout)
    with pytest.raises(InputError, match="'X' points to another file"):
        open_source(path)


def test_a_group_that_contains_itself(saved):
    with h5py.File(path := saved({"g/X": X}), "a") as file:
        file["g/again"] = file["g"]
    assert read_all(open_source(path)) == UNNAMED


def test_an_unknown_compression_is_named(saved):
    with h5py.File(path := saved({}), "a") as file:
        file.create_dataset("X", (3, 2), "f4", compression=32001, allow_unknown_filter=True)
    with pytest.raises(InputError, match="compressed with 32001"):
        open_source(path)


def test_a_changed_or_truncated_file(saved):
    source = open_source(path := saved({"X": X}))
    cut = path.with_name("cut")
    cut.write_bytes(path.read_bytes()[:-10])
    with pytest.raises(InputError, match="damaged"):
        open_source(cut)
    cut.replace(path)
    with pytest.raises(InputError, match="changed while it was in use"):
        read_all(source)


def test_a_long_array_gives_the_same_columns_together_and_alone(tmp_path):
    x = np.random.default_rng(0).normal(size=(4001, 9))
    with h5py.File(tmp_path / "long.h5", "w") as file:
        file["X"] = x
    source = open_source(tmp_path / "long.h5")
    np.testing.assert_array_equal([*source.read(source.names).columns.values()], x.T)
    np.testing.assert_array_equal(source.read(["x9"]).columns["x9"], x[:, 8])
