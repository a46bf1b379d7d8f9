"""Excel workbooks. A sheet's cells become a grid, as those of a CSV file do."""

from collections.abc import Sequence
from pathlib import Path

import fastexcel
import numpy as np
import polars as pl

from parallelgp.data.delimited.grid import find_grid
from parallelgp.data.delimited.lines import CELL_END, RECORD_END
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
        book = fastexcel.read_excel(content)
        sheet = _named_sheet(file, book, part) if part else _main_sheet(file, book)
        rows = _rows(sheet.to_polars(), _load(book, sheet.name, "float").to_polars())
    except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{file} is a damaged, locked or unsupported workbook: {reason}") from None
    path = file / part
    records = make_records(path, rows, np.arange(1, len(rows) + 1), CELL_END, ",")
    notes = []
    if not part and (others := [name for name in book.sheet_names if name != sheet.name]):
        notes.append(
            f"sheet {sheet.name!r} is read, and not {list_briefly(others)}; "
            f"name another as {file}/{others[0]}"
        )
    form = f"sheet {sheet.name!r} of an Excel workbook"
    return DelimitedSource(path, find_grid(path, records, form, notes, expected))


def _load(book: fastexcel.ExcelReader, name: str, kind: fastexcel.DType) -> fastexcel.ExcelSheet:
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=kind)


def _named_sheet(file: Path, book: fastexcel.ExcelReader, name: str) -> fastexcel.ExcelSheet:
    if name not in book.sheet_names:
        raise InputError(f"{file} has no sheet {name!r}; {suggestion(name, book.sheet_names)}")
    return _load(book, name, "string")


def _main_sheet(file: Path, book: fastexcel.ExcelReader) -> fastexcel.ExcelSheet:
    sheets = [_load(book, name, "string") for name in book.sheet_names]
    sizes = [sheet.width * sheet.height * (sheet.visible == "visible") for sheet in sheets]
    if not any(sizes):
        raise InputError(f"{file} is empty")
    return next(s for s, size in zip(sheets, sizes, strict=True) if _MINOR * size >= max(sizes))


def _rows(as_text: pl.DataFrame, as_numbers: pl.DataFrame) -> pl.Series:
    """Both readings are needed: the first rounds at nine decimals, and the second drops words."""
    if as_text.is_empty():
        return pl.Series(dtype=pl.String)
    text, number = pl.col("text"), pl.col("number")
    cell = (
        pl.when(number.is_null())
        .then(text.str.replace(r"^1899-12-31 ([\d:.]+)$|^(\d{4}-\d\d-\d\d) 00:00:00$", "$1$2"))
        .when(text.is_in(["true", "false"]))
        .then(text.replace({"true": "True", "false": "False"}))
        .when(text.cast(pl.Float64, strict=False) != number)
        .then(number.cast(pl.String))
        .otherwise(text)
        .str.replace_all(f"[\\x00{CELL_END}{RECORD_END}]", " ")
        .fill_null("")
    )
    both = {"text": pl.concat(as_text.get_columns()), "number": pl.concat(as_numbers.get_columns())}
    cells = pl.DataFrame(both).select(cell).to_series()
    by_row = np.arange(len(cells)).reshape(as_text.width, -1).T
    filled = (cells != "").to_numpy()[by_row]
    in_table = filled[filled.sum(axis=1) > 1].any(axis=0)
    by_row = by_row[:, in_table.argmax() :]  # a margin holds at most titles
    return cells.gather(by_row.ravel()).reshape(by_row.shape).arr.join(CELL_END)
