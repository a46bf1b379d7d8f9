import bz2

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

from parallelgp.data.sources import open_source
from parallelgp.errors import InputError
from tests.data.reading import contents, outcome, read_all


@pytest.mark.parametrize("first", [0, 1])
def test_what_scikit_learn_writes_is_read_back(tmp_path, first):
    random = np.random.default_rng(0)
    x = random.normal(size=(50, 6)).round(4) * (random.random((50, 6)) < 0.3)
    x[0], y = 0, random.choice([-1, 7, 42], 50)
    with bz2.open(tmp_path / "data", "wb") as file:
        dump_svmlight_file(x, y, file, zero_based=not first, comment="hello", query_id=y + 1)
    columns = {f"x{first + index}": column for index, column in enumerate(x.T.tolist())}
    expected = [*columns.items(), ("label", list(map(str, y)))]
    assert list(read_all(open_source(tmp_path / "data")).items()) == expected


def test_loose_rows_and_indices_that_the_file_does_not_reach(opened):
    source = opened("-1\n+1 3:.5  1:2 # note\r\n\n1\t3:nan \n1:1e-9\n")
    assert read_all(source) == {
        "x1": [0, 2, 0, 1e-9],
        "x2": [0] * 4,
        "x3": [0, 0.5, None, 0],
        "label": ["-1", "+1", "+1", None],
    }
    assert contents(source.read(["x0", "x4"], slice(1, 3))) == {"x0": [0, 0], "x4": [0, 0]}
    with pytest.raises(InputError, match="no column 'age'"):
        source.read(["age"])


def test_times_of_day_are_not_entries(opened):
    assert read_all(opened("1 12:30 a\n2 13:45 a\n"))["x2"] == ["12:30", "13:45"]


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("1 4000000000:1", "line 2: '4000000000:1' is past the limit of 200,000 columns"),
        (f"1 {10**30}:1", "past the limit"),
        ("1 200000:1\n" * 2000, "left out as zeros; the limit"),
        ("1 2:1 2:3", "line 2: index 2 occurs twice"),
        ("1,2 2:1", "line 2: a row may have only one label"),
        *[(f"1 {bad}", "line 2: .* not index:value") for bad in ("2:x", "2:", "2", "-2:1", "a:1")],
    ],
    ids=lambda text: text[:20],
)
def test_bad_files(opened, more, message):
    with pytest.raises(InputError, match=message):
        opened("1 1:1\n" + more)


PLAIN_ROWS = ["+1 1:0.5 3:-2e-3", "-1 2:7", "1.0 3:1 1:2", "-1"]
ODD_ROWS = [
    *("", " ", "1 ", "1  2:1", " 1 2:1", "1\t2:1", "1 2:1 # c", "1 qid:3 2:1", "a 2:1", "2:1"),
    *("1 :3", "1 :", "1 2", "1 2:", "1 2:1:", "1 2:1:3", "1: 2:1", "1 2::1", ":1 2:1", "1,2 2:1"),
    *("1 2.0:1", "1 2.5:1", "1 1e1:1", "1 +2:1", "1 -2:1", "1 -0:1", "1 02:1", "1 2:1 2:3"),
    *("1 2:1e", "1 2:-", "1 2:.", "1 2:1.2.3", "1 2:1e999", "1 2:nan", "1 2:+.5", "1 2:1\r1 2:2"),
    *("1 200001:1", "1 4294967297:1", "1 2:1\0", "1 2:\udcff", "- 2:1", "1e 2:1", "\n1 :3"),
]


def test_plain_rows_are_read_at_one_go(opened, monkeypatch):
    monkeypatch.delattr("parallelgp.data.parsed.libsvm.read_libsvm")
    for end in "\n", " \n", " \r\n":
        assert read_all(opened(end.join([*PLAIN_ROWS, ""]))) == {
            "x1": [0.5, 0, 2, 0],
            "x2": [0, 7, 0, 0],
            "x3": [-2e-3, 0, 1, 0],
            "label": ["+1", "-1", "+1", "-1"],
        }


@pytest.mark.parametrize("row", ODD_ROWS, ids=ascii)
def test_an_odd_row_is_read_alike_at_one_go_and_by_lines(tmp_path, monkeypatch, row):
    path = tmp_path / "data"
    for place in 0, 2, 4:
        text = "\n".join([*PLAIN_ROWS[:place], row, *PLAIN_ROWS[place:], ""])
        path.write_bytes(text.encode(errors="surrogateescape"))
        at_one_go = outcome(path)
        with monkeypatch.context() as patch:
            patch.delattr("parallelgp.data.formats.libsvm.parse_whole")
            assert outcome(path) == at_one_go
