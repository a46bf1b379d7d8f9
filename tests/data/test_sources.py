import bz2
import csv
import gzip
import io
import lzma
import pickle
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parallelgp.data.example import EXAMPLE
from parallelgp.data.limits import MAX_COLUMNS
from parallelgp.data.sources import open_source
from parallelgp.errors import InputError
from tests.data.reading import contents, read_all

CLEAN = "mass,legs,kind\n1.5,4,cat\n-0.25,2,hen\n30,4,dog\n2.75,4,cat\n"
EXPECTED = {
    "mass": [1.5, -0.25, 30, 2.75],
    "legs": [4, 2, 4, 4],
    "kind": ["cat", "hen", "dog", "cat"],
}
QUOTED = "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.splitlines())
SEMICOLONS = CLEAN.replace(",", ";")
SAVED_AS = {
    "clean": CLEAN,
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "dos end of file": CLEAN + "\x1a",
    "doubled tabs": CLEAN.replace(",", "\t").replace("30", "30\t"),
    "semicolons": SEMICOLONS,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", " | "),
    "aligned": " " + CLEAN.replace(",", "  \t ").replace("\n", " \n  "),
    "spaces and quotes": QUOTED.replace(",", " "),
    "decimal commas": SEMICOLONS.replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "decimal commas in quotes": QUOTED.replace(".", ","),
    "bom": "\ufeff" + QUOTED,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n,,\n"),
    "title": "Animals\n\n" + CLEAN,
    "title with commas": "Cats, hens, dogs, and others\n" + SEMICOLONS,
    "title as wide as the table": "Some farm animals\n" + CLEAN.replace(",", "\t"),
    "padded title": "Animals,,\n,,\n" + CLEAN,
    "metadata": "Exported,2020-01-01\nRows,4,\n" + CLEAN,
    "separator line": "sep=;\n" + SEMICOLONS,
    "rule under the header": CLEAN.replace("kind\n", "kind\n----,----,----\n"),
    "quoted": QUOTED,
    "padded": CLEAN.replace(",", " , "),
    "padded quotes": QUOTED.replace(",", " , "),
    "padded quotes around commas": QUOTED.replace(",", " , ").replace(".", ","),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator in the header": CLEAN.replace("kind", "kind,"),
    "trailing separator in the rows": CLEAN.replace("\n", ",\n").replace("kind,", "kind"),
}


def column_file(values):
    return "v;n\n" + "".join(f"{value};{row}\n" for row, value in enumerate(values))


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_form_gives_the_same_table(opened, form):
    assert read_all(opened(SAVED_AS[form])) == EXPECTED


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(
            st.floats(allow_nan=False, allow_infinity=False),
            st.text(' ,;|"\n\t#é1').map("<{}>".format),
            st.none() | st.integers(-999, 999),
        ),
        min_size=1,
        max_size=8,
    ),
    st.sampled_from(",;\t|"),
)
def test_what_the_csv_module_writes_is_read_back(opened, rows, separator):
    file = io.StringIO()
    csv.writer(file, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC).writerows(["abc", *rows])
    columns = map(list, zip(*rows, strict=True))
    assert read_all(opened(file.getvalue())) == dict(zip("abc", columns, strict=True))


@pytest.mark.parametrize(
    ("text", "names", "n_rows"),
    [
        ("1,2,a\n3,4,b\n5,6,a\n", "x1 x2 x3", 3),
        ("Report,,\n,,\n1,2,3\n4,5,6\n", "x1 x2 x3", 2),
        ("sep=,\n1,2\n4,5\n", "x1 x2", 2),
        ("1,about 2,3,1\n4,5,6,0\n", "x1 x2 x3 x4", 2),
        ("1,2,3\n", "x1 x2 x3", 1),
        ("# made by hand\n1 2 3\n4 5 6\n", "x1 x2 x3", 2),
        ("1,5 2,5\n3,5 4,5\n", "x1 x2", 2),
        ("A11 6 A34\nA12 48 A32\nA14 12 A34\n", "x1 x2 x3", 3),
        ("p,x,s\ne,x,y\np,b,s\n", "x1 x2 x3", 3),
        ("?,2,3\n1,2,3\n", "x1 x2 x3", 2),
        ("1,A/5,7.2\n2,113,8.1\n3,PC1,9\n4,373,3\n5,330,1\n", "x1 x2 x3", 5),
        ("a,b\n1,2\n", "a b", 1),
        ("colour,size\nred,big\n", "colour size", 1),
        ("x\n1\n2\n", "x", 2),
        ("city\nNew York\nSan Jose\nLe Mans\n", "city", 3),
        ("0,1,2\n0.5,7,1\n0.7,8,0\n", "0 1 2", 2),
        ("400,410,420,kind\n" + ".3,.1,.2,a\n.5,.6,.1,b\n" * 4, "400 410 420 kind", 8),
        ("2019,2020,won\n5,6,0\n7,8,1\n", "2019 2020 won", 2),
        ("size,,colour,,what\nw,h,r,g,kind\n1,2,3,4,a\n5,6,7,8,b\n", "w h r g kind", 2),
        (",a,a,a_2,b\n1,2,3,4,5\n", "unnamed_1 a a_3 a_2 b", 1),
    ],
)
def test_header(opened, text, names, n_rows):
    source = opened(text)
    assert (list(source.names), source.n_rows) == (names.split(), n_rows)
    assert any("no header" in note for note in source.notes) == names.startswith("x1")


@pytest.mark.parametrize(
    ("written", "read"),
    [
        (
            ["1", "?", "nA", "", "NULL", "None", "-", "#DIV/0!", "NaN", "-inf", "1e999"],
            [1] + [None] * 10,
        ),
        ([".5", "+2", "1E3", "3.", "007"], [0.5, 2, 1000, 3, 7]),
        (["1.234,5", "2,5", "1.000"], [1234.5, 2.5, 1000]),
        (["1,234.5", "1,000", "7"], [1234.5, 1000, 7]),
        (["1,234", "0,123", "."], [1.234, 0.123, None]),
        (["", "NA", "inf"], [None] * 3),
        (["None", "none", "mild", "?", "n/a", "NA"], ["None", "none", "mild", None, None, None]),
        (["none", "unknown"], ["none", "unknown"]),
        (["EU", "NA", "AS", ""], ["EU", "NA", "AS", None]),
        (["K", "Na", "Cl", "NA"], ["K", "Na", "Cl", None]),
        (["YES", "NO", "NA"], ["YES", "NO", None]),
        (["2", "3", "5more", "4", "5more"], ["2", "3", "5more", "4", "5more"]),
        (["caf\u00e9", "cafe\u0301"], ["caf\u00e9"] * 2),
        (['5" nail', "screw"], ['5" nail', "screw"]),
    ],
)
def test_cells(opened, written, read):
    assert read_all(opened(column_file(written)))["v"] == read


def test_other_columns_settle_what_a_comma_means(opened):
    assert read_all(opened("a;b\n1,234;0,5\n"))["a"] == [1.234]
    assert read_all(opened("a;b\n1,234;0.5\n"))["a"] == [1234]


def test_kinds_can_be_demanded(opened):
    source = opened("a,b\n007,TRUE\n1.50,false\nNA,\n")
    assert read_all(source, text=["a"], numeric=["b"]) == {
        "a": ["007", "1.50", None],
        "b": [1, 0, None],
    }
    with pytest.raises(InputError, match="line 2: 'cat' in column 'kind' is not a number"):
        opened(CLEAN).read(["kind"], numeric=["kind"])


@pytest.mark.parametrize(
    "written",
    [
        '"mass" "kind"\n"1" 1.5 "cat"\n"2" 30 "hen"\n"5" NA "cat"\n',
        "mass\tkind\nTom\t1.5\tcat\nHenny Penny\t30\then\nKit\tNA\tcat\n",
    ],
)
def test_r_leaves_the_row_names_unnamed(opened, written):
    source = opened(written)
    assert source.names == ("row_names", "mass", "kind")
    table = source.read(["mass", "kind"])
    assert contents(table) == {"mass": [1.5, 30, None], "kind": ["cat", "hen", "cat"]}
    assert any("one name short" in note for note in source.notes)


@pytest.mark.parametrize(
    ("text", "last_row"),
    [
        ("41,F,negative.|3733\n23,?,sick.|1442\n46,F,sick.|29\n", [46, "F", "sick"]),
        ('18.0   8   3504.\t"ford torino"\n15.0   6   3693.\t"amc"\n' * 2, [15, 6, 3693, "amc"]),
        (
            "|1x3 Cross validator\n25, Private, >50K.\n38, Private, >50K.\n",
            [38, "Private", ">50K."],
        ),
        (";;; scenes\n\nHUE,EDGE\n\nSKY,1.5,2\nSKY,2.5,3\nPATH,4,5\n", ["PATH", 4, 5]),
        ("0.5, -1, 1.\n0.25, 1, 26.\n", [0.25, 1, 26]),
    ],
)
def test_habits_of_uci_files(opened, text, last_row):
    assert [column[-1] for column in read_all(opened(text)).values()] == last_row


def test_the_notes_say_how_a_file_was_read(opened):
    assert opened("Animals\n" + SAVED_AS["decimal commas"]).notes == [
        "read as text separated by semicolons, with the header on line 2",
        "the lines above line 2 are skipped as a title",
        "commas in numbers are decimal marks",
    ]


def test_a_small_file_may_not_unpack_without_end(opened, monkeypatch):
    monkeypatch.setattr("parallelgp.data.unpacking.FREELY_UNPACKED", 1 << 20)
    with pytest.raises(InputError, match="unpacks to over 1 MiB"):
        opened(gzip.compress(b"0,0\n" * 10**6))


def test_truth_values_match_those_of_training_in_any_case(opened):
    source = opened(column_file(["TRUE", "FALSE"]))
    assert read_all(source, text={"v": {"True"}})["v"] == ["True", "FALSE"]


def test_known_categories_decide_what_na_means(opened):
    alone, beside_codes = (opened(column_file(cells)) for cells in (["NA", "?"], ["NA", "EU"]))
    assert read_all(alone, text={"v": {"NA"}})["v"] == ["NA", None]
    assert "in text columns, '?' means missing" in alone.notes
    assert read_all(beside_codes, text={"v": {"EU"}})["v"] == [None, "EU"]


def test_a_kind_does_not_depend_on_the_rows_read(opened):
    source = pickle.loads(pickle.dumps(opened(column_file(["1", "2", "a", "b", "c"]))))
    table = source.read(["v"], slice(0, 2))
    assert (contents(table), table.n_rows) == ({"v": ["1", "2"]}, 2)
    assert source.read(["n", "v"], slice(5, 5)).n_rows == 0


def test_a_doubtful_column_harms_only_those_who_read_it(opened):
    source = opened(column_file(["1.5", "oops", "2.5"]))
    assert read_all(source, text=["v"]) == {"v": ["1.5", "oops", "2.5"], "n": [0, 1, 2]}


BAD = {
    "is empty": [b"", "\n \n", ",,\n,,\n", '"",""\n'],
    "header but no rows": ["a,b,c\n", "a,b,c\n,,\n"],
    "not UTF-8": [CLEAN.encode("utf-16"), CLEAN.encode("utf-16-le"), b"a,b\n1,caf\xe9\n"],
    "truncated or damaged gzip": [SAVED_AS["gzip"][:-12], b"\x1f\x8b" + b"junk" * 9],
    "truncated or damaged bzip2": [SAVED_AS["bzip2"][:-12]],
    "line 7: expected 3 cells .* found 2 in '1,2'": [CLEAN + "\n1,2\n"],
    "line 6: expected 3 cells .* found 4": [CLEAN + "1,5,2,cat\n", QUOTED + '1,5,2,"c,t"\n'],
    "line 1: expected 3 cells": [
        "a,b\n1,2,3\n1,5,6\n",
        "a,b\n1.5,2,3\n4,5,6\n",
        "7\n1,2,3\n4,5,6\n",
    ],
    "line 6: a quoted cell": [CLEAN + '1,2,"cat\n3,4,dog\n'],
    "line 8: 'abc' in column 'mass'": [CLEAN + '1,2,"two\nlines"\nabc,4,dog\n'],
    "line 6: 'mass' in column 'mass'": [CLEAN * 2],
    "line 2: 'kg' in column 'mass'": [CLEAN.replace("kind\n", "kind\nkg,,\n")],
    "line 4: '<0.5' in column 'v'": [column_file(["1.5", "0.7", "<0.5", "2.5", "<0.5"])],
    "line 3: '1,234' .* thousands": [column_file(["12", "1,234"])],
    "line 2: '1.234' .* thousands": ["a;b\n1.234;0,5\n"],
    "200,001 columns; the limit": ["1," * MAX_COLUMNS + "1\n"],
}


@pytest.mark.parametrize("message", BAD)
def test_bad_files_get_one_line(opened, message):
    for data in BAD[message]:
        with pytest.raises(InputError, match=message) as caught:
            read_all(opened(data))
        assert "\n" not in str(caught.value)


def test_bad_paths_and_names(tmp_path, opened):
    with pytest.raises(InputError, match="does not exist"):
        open_source(tmp_path / "*.csv")
    with pytest.raises(InputError, match="is a folder"):
        open_source(tmp_path)
    with pytest.raises(InputError, match="no column 'leg'; did you mean 'legs'"):
        opened(CLEAN).read(["leg"])


def test_the_example_matches_the_csv_module():
    with gzip.open(EXAMPLE, "rt") as file:
        names, *rows = csv.reader(file)
    *bands, labels = zip(*rows, strict=True)
    columns = [*([float(cell) for cell in band] for band in bands), list(labels)]
    assert len(rows) == 6435
    assert read_all(open_source(EXAMPLE), text=names[-1:]) == dict(zip(names, columns, strict=True))


def test_no_heavy_library_loads_until_a_file_is_opened():
    program = (
        "import sys;"
        "from parallelgp.data import fingerprint, frames, labels, schema, sources, split;"
        "frames.as_source([[1, 'a']]).read(['x0', 'x1']);"
        "print({'polars', 'pandas', 'numba', 'sklearn'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
