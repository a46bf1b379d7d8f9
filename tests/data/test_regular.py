"""A long file is read alike at one go and line by line, whatever is odd about it, and wherever."""

import pytest

from parallelgp.data.delimited import regular
from parallelgp.data.sources import open_source
from parallelgp.errors import InputError
from tests.data.reading import read_all

HEAD_BYTES = 4000
ROWS = [f"{n}.5,{['red', 'NA', ' blue'][n % 3]},{n % 7:03},{'ab'[n % 2]}" for n in range(400)]
PLAIN = "\n".join(["x,colour,code,label", *ROWS, ""])
REGULAR = {
    "plain": PLAIN,
    "no header, no last line end": "\n".join(ROWS),
    "title": '\ufeffA "title"\n\n' + PLAIN,
    "windows": PLAIN.replace("\n", "\r\n"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ","),
    "quotes": PLAIN.replace("red", '"red"').replace("003", '"003"').replace("x,", '"x,y",'),
    "markers": PLAIN.replace("003", "?").replace("\n7.5", "\n"),
    "two markers": PLAIN.replace("003", "?").replace("004", "null"),
    "only numbers": "".join(f"{n},{n / 8},{n % 2}\n" for n in range(900)),
}
IRREGULAR = {
    "spaces": PLAIN.replace(",", " "),
    "comments": "".join(f"{row}.|{n}\n" for n, row in enumerate(ROWS)),
    "old line ends": PLAIN.replace("\n", "\r"),
    "trailing separators": PLAIN.replace("\n", ",\n"),
}
ODD_ROWS = [
    *("", " ", ",,,", ',,,""', ",,, ", "1,red,2", "1,red,2,", "1,red,2,a,", "1,red,2,a,b"),
    *("NA,,inf,a", "?,red,nan,a", "oops,red,2,a", " 1,red ,2 ,a", '"1",red,2,"a"', '1,"r,d",a'),
    *('1,"r,d",2,a', '1,"r\nd",2,a', '1,r"d,2,a', '1,"r""d",2,a', '1,"red,2,a', "1,r\rd,2,a"),
    *("1,r\0d,2,a", "1,r\x1fd,2,a", "1,r\udcffd,2,a", "1,red,2,a\x1a", "1e400,7,+2.,a"),
]


def outcome(path):
    try:
        source = open_source(path)
        return read_all(source), source.notes, read_all(source, text=source.names)
    except InputError as error:
        return str(error)


@pytest.fixture
def is_read_at_one_go(tmp_path, monkeypatch):
    """It also asserts that the way makes no difference."""

    def read(text):
        path, grids, find = tmp_path / "data", [], regular.regular_grid
        path.write_bytes(text.encode(errors="surrogateescape"))
        by_lines = outcome(path)
        with monkeypatch.context() as patch:
            patch.setattr(regular, "HEAD_BYTES", HEAD_BYTES)
            patch.setattr(regular, "regular_grid", lambda *a: grids.append(find(*a)) or grids[0])
            assert outcome(path) == by_lines
        return any(grids)

    return read


@pytest.mark.parametrize("name", REGULAR | IRREGULAR)
def test_whole_files(name, is_read_at_one_go):
    assert is_read_at_one_go((REGULAR | IRREGULAR)[name]) == (name in REGULAR)


@pytest.mark.parametrize("row", ODD_ROWS, ids=ascii)
def test_one_odd_row(row, is_read_at_one_go):
    for place in 30, 350, 400:
        is_read_at_one_go("\n".join(["x,colour,code,label", *ROWS[:place], row, *ROWS[place:], ""]))
