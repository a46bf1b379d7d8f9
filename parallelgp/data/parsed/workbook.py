"""Excel workbooks. A sheet's cells become a grid, as those of a CSV file do."""

import io
from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from parallelgp.data.delimited.grid import find_grid
from parallelgp.data.delimited.lines import CELL_END, RECORD_END
from parallelgp.data.delimited.numerals import COMMA_NUMERAL
from parallelgp.data.delimited.records import make_records
from parallelgp.data.delimited.source import DelimitedSource
from parallelgp.data.names import list_briefly
from parallelgp.data.parsed.workbook_size import check_archive
from parallelgp.data.table import Source
from parallelgp.errors import InputError, suggestion

_MINOR = 4  # a sheet this many times smaller than another is a cover or a code book


def read_workbook(file: Path, part: str, expected: Sequence[str]) -> Source:
    content = file.read_bytes()
    if content.startswith(b"PK"):
        check_archive(file, content)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _named_sheet(file, book, part) if part else _main_sheet(file, book)
        lines, numbers = _lines(sheet)
    except BaseException as error:
        # An absurd duration overflows, or makes the reader panic; that class cannot be imported.
        kind = type(error).__name__
        if (
            not isinstance(error, CalamineError | OSError | OverflowError)
            and kind != "PanicException"
        ):
            raise
        reason = f"{kind}: {error}".partition("\n")[0]
        raise InputError(f"{file} is a damaged, locked or unsupported workbook: {reason}") from None
    path = file / part
    records = make_records(path, lines, numbers, CELL_END, ",")
    notes = []
    if not part and (others := [name for name in book.sheet_names if name != sheet.name]):
        notes.append(
            f"sheet {sheet.name!r} is read, and not {list_briefly(others)}; "
            f"name another as {file}/{others[0]}"
        )
    form = f"sheet {sheet.name!r} of an Excel workbook"
    return DelimitedSource(path, find_grid(path, records, form, notes, expected))


def _named_sheet(file: Path, book: CalamineWorkbook, name: str) -> CalamineSheet:
    if name not in book.sheet_names:
        raise InputError(f"{file} has no sheet {name!r}; {suggestion(name, book.sheet_names)}")
    return book.get_sheet_by_name(name, load_merged_cells=False)


def _main_sheet(file: Path, book: CalamineWorkbook) -> CalamineSheet:
    visible = (each for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible)
    sheets = [book.get_sheet_by_name(each.name, load_merged_cells=False) for each in visible]
    sizes = [sheet.width * sheet.height for sheet in sheets]
    if not any(sizes):
        raise InputError(f"{file} is empty")
    return next(s for s, size in zip(sheets, sizes, strict=True) if _MINOR * size >= max(sizes))


def _lines(sheet: CalamineSheet) -> tuple[pl.Series, NDArray[np.int64]]:
    """Each row's text, and its number."""
    if not sheet.start:
        return pl.Series(dtype=pl.String), np.arange(0)
    cells = _spelt(np.fromiter(chain.from_iterable(sheet.to_python()), object))
    filled = (cells != "").to_numpy().reshape(-1, sheet.width)
    in_table = filled[filled.sum(axis=1) > 1].any(axis=0)
    rows = cells.reshape(filled.shape)
    if margin := int(in_table.argmax()):  # it holds at most titles
        rows = rows.arr.to_list().list.slice(margin).list.to_array(sheet.width - margin)
    return rows.arr.join(CELL_END), np.arange(len(rows)) + sheet.start[0] + 1


def _spelt(cells: NDArray[np.object_]) -> pl.Series:
    """Polars spells the numbers, as it is several times quicker at that than Python."""
    is_float = np.fromiter(map(isinstance, cells, repeat(float)), bool, len(cells))
    numbers = cells[is_float].astype(np.float64)
    is_whole = (numbers == np.floor(numbers)) & (np.abs(numbers) < 2**63)
    others = pl.Series(list(map(str, cells[~is_float])), dtype=pl.String)
    others = others.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    fractions = pl.Series(numbers[~is_whole]).cast(pl.String)
    if others.str.contains(COMMA_NUMERAL).any():  # beside those, 2.125 could pass for 2,125
        fractions = fractions.str.replace(r"\.\d{3}$", "${0}0")
    parts = [
        others.str.replace_all(f"[\\x00{CELL_END}{RECORD_END}]", " "),
        fractions,
        pl.Series(numbers[is_whole].astype(np.int64)).cast(pl.String),
    ]
    part_of = is_float.astype(np.uint8)
    part_of[is_float] += is_whole
    places = np.empty(len(cells), np.intp)
    places[part_of.argsort(kind="stable")] = np.arange(len(cells))
    return pl.concat(parts, rechunk=True).gather(places)
