"""A long file is read alike at one go and line by line, whatever is odd about it, and wherever."""

import pytest

from parallelgp.data.delimited import regular
from tests.data.reading import outcome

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

ARFF_HEAD = """% it's a comment
@relation r
@attribute x real
@attribute colour {red, NA, blue}
@attribute code {000, 001, 002, 003, 004, 005, 006}
@attribute label {a, b}
@data"""
ARFF = "\n".join([ARFF_HEAD, *ROWS, ""])
REGULAR |= {
    "arff": ARFF,
    "arff, windows": "\ufeff" + ARFF.replace("\n", "\r\n"),
    "arff, missing": ARFF.replace(",003", ",?").replace("\n7.5", "\n?").replace("NA,", "?,"),
    "arff, padded": ARFF.replace(",", ", "),
    "arff, numerals as labels": ARFF.replace(",a\n", ",1.0\n").replace(",b\n", ",02\n"),
    "arff, only numbers": ARFF_HEAD.replace("{", "real {") + "\n1,2,3,4" * 900,
    "arff, remarks above the rows": ARFF.replace("@data", "@data\n\n% 400 rows\n%"),
    "keel": ARFF.replace("@data", "@inputs x, label\n@outputs code\n@data"),
    "keel, missing": ARFF.replace("@data", "@output x\n@data").replace("\n7.5", "\n<null>"),
}
IRREGULAR |= {
    "arff, tabs": "\n".join([ARFF_HEAD, *ROWS]).replace(",", "\t"),
    "arff, weights": "\n".join([ARFF_HEAD, *(f"{row},{{2}}" for row in ROWS)]),
    "arff, weights after a space": "\n".join([ARFF_HEAD, *(f"{row} {{2}}" for row in ROWS)]),
    "arff, comments": "\n".join([ARFF_HEAD, *(f"{row} % c" for row in ROWS)]),
    "arff, sparse": ARFF_HEAD + "\n{0 1,1 red,2 001,3 b}" * 400,
    "arff, quoted numbers": ARFF_HEAD + "\n'1.5',red,001,a" * 400,
    "arff, quoted": ARFF.replace("red", "'red'").replace(",003", ',"003"'),
    "arff, escapes": ARFF.replace("red", r"'r\'d'"),
}
ODD_ARFF_ROWS = [
    *("% a,b,c,d", "%1,red,2,a", "1,red,2,a % c", "1,red,2,a%", "1,red,2,%", "1,red,2,a,{3}"),
    *("1,red,2,a {3}", "{0 1}", "{0 1,1 red,2 2,3 a}", "'1',red,2,a", "1,'r,d',a", "1,'r,d',2,a"),
    *("1,'red,2,a", "1,'r''d',2,a", r"1,'r\nd',2,a", "1,' red ',2,a", "1,'',2,a", "1,,'2',a"),
    *("1,red,2,''", '1,"r\'d",2,a', "1,'r %d',2,a", "1 red 2 a", "1,red,,2,a", ",'red',2,a"),
    *("?,?,?,?", "1,'?',2.0,a", "@data", "1,r'd',2,a", "1, 'red' ,2,a", "1,'red', ,a"),
]


@pytest.fixture
def is_read_at_one_go(tmp_path, monkeypatch):
    """It also asserts that the way makes no difference."""

    def read(text):
        path, grids, find = tmp_path / "data", [], regular.regular_grid
        path.write_bytes(text.encode(errors="surrogateescape"))
        by_lines = outcome(path)

        def noted(*arguments, **options):
            grids.append(find(*arguments, **options))
            return grids[-1]

        with monkeypatch.context() as patch:
            patch.setattr(regular, "HEAD_BYTES", HEAD_BYTES)
            patch.setattr(regular, "regular_grid", noted)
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


@pytest.mark.parametrize("row", ODD_ROWS + ODD_ARFF_ROWS, ids=ascii)
def test_one_odd_arff_row(row, is_read_at_one_go):
    for place in 0, 350, 400:
        is_read_at_one_go("\n".join([ARFF_HEAD, *ROWS[:place], row, *ROWS[place:], ""]))
