"""Refusing a small xlsx file that would fill the memory, before the reader is given it."""

import io
import re
import sys
import zipfile
from pathlib import Path

import polars as pl

from parallelgp.data.limits import MAX_EMPTY_SHEET_CELLS
from parallelgp.data.unpacking import DAMAGE, check_unpacked, unpack
from parallelgp.errors import InputError

_FILLED_CELL = r"<(?:\w+:)?c\s[^<>]*[^/<>]>(?:\s*<(?:\w+:)?v>\d+)?"
_SHARED = r"t=.s['\"].*>(\d{1,9})$"
_FEWEST_CELL_BYTES = len('<c t="s"><v>0')
# A search is far quicker than listing the cells. Up to FZ99999, ZZ9999 or S999999, a sheet has
# fewer than MAX_EMPTY_SHEET_CELLS in all.
_BEYOND_SAFE_RECTANGLES = [
    rf"(?i)r\s*=\s*.(?:(?:{columns})\d|[a-z]+\d{{{digits}}})"
    for columns, digits in (("[a-z]{3,}|[g-z][a-z]", 6), ("[a-z]{3,}", 5), ("[a-z]{2,}|[t-z]", 7))
]


def check_archive(path: Path, content: bytes) -> None:
    total, string_sizes, sheets = 0, [0], []

    def check(more: int) -> None:
        check_unpacked(path, total + more, len(content))

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if not any(name.lower().endswith("workbook.xml") for name in archive.namelist()):
                raise InputError(
                    f"{path} is a zip archive but not xlsx; unpack it, or save as xlsx"
                )
            check(sum(member.file_size for member in archive.infolist()))
            for member in archive.infolist():
                member.file_size = sys.maxsize  # read to its true end, as the reader will
                with archive.open(member) as stream:
                    xml = unpack(stream, check)
                total += len(xml)
                if member.filename.lower().endswith("sharedstrings.xml"):
                    string_sizes = list(map(len, re.split(rb"<(?:\w+:)?si\b", xml)[1:])) or [0]
                elif b"sheetData" in xml:
                    sheets.append(pl.Series([xml.decode(errors="replace")]))
    except (*DAMAGE, zipfile.BadZipFile, RuntimeError) as error:
        raise InputError(f"{path} is a damaged or locked zip archive: {error}") from None
    for sheet in sheets:
        if all(sheet.str.contains(beyond)[0] for beyond in _BEYOND_SAFE_RECTANGLES):
            _check_extent(path, _filled_cells(sheet))
    try:  # a string is stored once, and copied for each cell that shows it
        check(max(string_sizes) * (total // _FEWEST_CELL_BYTES))
    except InputError:
        check(sum(_shared_bytes(sheet, string_sizes) for sheet in sheets))


def _filled_cells(sheet: pl.Series) -> pl.Series:
    return sheet.str.extract_all(_FILLED_CELL)[0]


def _shared_bytes(sheet: pl.Series, string_sizes: list[int]) -> int:
    cells = _filled_cells(sheet)
    shared = cells.filter(cells.str.contains(_SHARED))  # extracting is slower
    uses, sizes = shared.str.extract(_SHARED).cast(pl.Int64), pl.Series(string_sizes)
    return int(sizes.gather(uses.filter(uses < len(sizes))).sum())


def _check_extent(path: Path, cells: pl.Series) -> None:
    """The reader keeps every cell of the rectangle around those that are filled."""
    letters, digits = cells.str.extract_groups(r"\sr\s*=\s*.([A-Za-z]+)(\d+)").struct.unnest()
    last = max(letters.drop_nulls().unique(), key=lambda name: (len(name), name), default="A")
    width = sum(26**power * (ord(c) % 32) for power, c in enumerate(reversed(last[:9])))
    height = digits.cast(pl.Float64).fill_null(0).to_numpy().max(initial=0)
    if width * height - len(cells) > MAX_EMPTY_SHEET_CELLS:
        raise InputError(
            f"{path} has a sheet that reaches column {last[:9]} and row {height:,.0f}, past the "
            f"limit of {MAX_EMPTY_SHEET_CELLS:,} empty cells; delete the stray cells"
        )
