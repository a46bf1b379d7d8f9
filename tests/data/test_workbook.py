import datetime
import io
import zipfile

import openpyxl
import pytest

from parallelgp.data.sources import open_source
from parallelgp.errors import InputError
from tests.commands import mixed_columns, write_csv
from tests.data.reading import read_all


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


def rewritten(content, change, more=()):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(file, "w", 8) as new:
        members = {name: change(old.read(name)) for name in old.namelist()} | dict(more)
        for name, member in members.items():
            new.writestr(name, member)
    return file.getvalue()


@pytest.mark.parametrize("margin", [[], [None, None]])
def test_a_sheet_is_read_as_the_csv_of_its_table(opened, tmp_path, margin):
    columns = mixed_columns(40)
    header, *rows = [list(columns), *zip(*columns.values(), strict=True)]
    rows = [["Trial, 2020"], [], header, *rows[:5], [], *rows[5:]]
    rows = [rows[0], *([*margin, *row] for row in rows[1:])]
    source = opened(workbook(Trial=rows))
    assert read_all(source) == read_all(open_source(write_csv(tmp_path / "same.csv", columns)))
    assert "'Trial' of an Excel workbook, with the header on line 3" in source.notes[0]


def test_cells_keep_their_values(opened):
    numbers = [1.23456789012345e-12, 1e60, 1700000000.125, "2.5", "#DIV/0!", "NA"]
    day, moment = datetime.date(2020, 1, 2), datetime.datetime(2020, 1, 2, 3, 4, 5)
    words = ["007", True, "true", day, moment, 'a,"b"\nc']
    source = opened(workbook(S=[["n", "w", "k"], *zip(numbers, words, range(6), strict=True)]))
    assert read_all(source, text=["k"]) == {
        "n": [*numbers[:3], 2.5, None, None],
        "w": ["007", "True", "true", "2020-01-02", "2020-01-02 03:04:05", 'a,"b"\nc'],
        "k": list("012345"),
    }


def test_whole_numbers_times_and_line_numbers(opened):
    cells = [
        1234567890123456,
        -3,
        0.5,
        datetime.time(3, 4, 5),
        datetime.datetime(2020, 1, 2),
        False,
    ]
    source = opened(workbook(S=[[], [], [None, "w", "k"], *[[None, cell, 1] for cell in cells]]))
    expected = ["1234567890123456", "-3", "0.5", "03:04:05", "2020-01-02", "False"]
    assert read_all(source, text=["w"])["w"] == expected
    with pytest.raises(InputError, match="line 7: '03:04:05' in column 'w'"):
        read_all(source, numeric=["w"])


def test_the_first_real_table_is_read_unless_a_sheet_is_named(tmp_path):
    path, rows = tmp_path / "book.xlsx", [["a", "b"], *[[1, 2]] * 8]
    path.write_bytes(workbook(cover=[["Read me"]], hidden=rows * 9, one=rows[:5], two=rows, no=[]))
    assert (open_source(path).n_rows, open_source(path / "two").n_rows) == (4, 8)
    assert "sheet 'one' is read, and not 'cover'" in open_source(path).notes[1]
    for sheet, message in ("tow", "did you mean 'two'"), ("no", "is empty"):
        with pytest.raises(InputError, match=message):
            open_source(path / sheet)


def test_bad_workbooks(opened, monkeypatch):
    monkeypatch.setattr("parallelgp.data.unpacking.FREELY_UNPACKED", 1 << 20)
    good = workbook(S=[["a", "b"], [1, 2], [1.5, "word"], [3, "oops"], ["x", 4]])
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("data.csv", "a,b\n1,2\n")
    shared = b'<row r="9">' + b'<c t="s"><v>0</v></c>' * 300 + b"</row></sheetData>"
    strings = {"xl/sharedStrings.xml": b"<sst><si><t>" + b"w" * 30_000 + b"</t></si></sst>"}
    for content, message in [
        (good, "line 5: 'x' in column 'a' is not a number"),
        (workbook(S=[]), "is empty"),
        (good[:-40], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "damaged"),
        (archive.getvalue(), "unpack it"),
        (rewritten(good, lambda xml: xml + b" " * 10**6), "unpacks to over"),
        (rewritten(good, lambda xml: xml.replace(b"</sheetData>", shared), strings), "unpacks to"),
        *[
            (rewritten(good, lambda xml, to=to: xml.replace(b'r="B5"', to)), "empty cells")
            for to in (b'r="XFD1048576"', b'r="GZ99999"', b'r="ZZ29999"', b"r = 'u999999'")
        ],
        (workbook(S=[["a"], [datetime.timedelta.max]]), "damaged"),
    ]:
        with pytest.raises(InputError, match=message):
            read_all(opened(content))


def test_a_stored_number_is_never_read_as_thousands(opened):
    stored = [2.125, 1.234, 3.5, 4.875]
    beside = opened(
        workbook(a=[["x", "y"], *zip(stored, ["1,5", "2,25", "3,5", "4"], strict=True)])
    )
    assert beside.read(["x"]).columns["x"].tolist() == stored
    among = opened(workbook(a=[["x", "y"], ["1,5", "a"], [2.125, "b"], [1.234, "a"]]))
    with pytest.raises(InputError, match="'1,5' in column 'x' is not a number"):
        among.read(["x"], numeric=["x"])


@pytest.mark.parametrize("days", [1e15, -1e15])
def test_an_absurd_duration_is_refused(opened, days):
    content = workbook(a=[["x", "y"], [datetime.timedelta(7777), 1], [2, 0]])
    with pytest.raises(InputError, match="unsupported workbook"):
        opened(rewritten(content, lambda xml: xml.replace(b"7777", b"%d" % days)))
