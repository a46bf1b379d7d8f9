"""Telling title lines and column names from data."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.spelling import MISSING_NUMBER, as_number

Row = Sequence[str]

_LABEL_NAMES = {"class", "label", "target"}
_MAX_COLUMNS_JUDGED = 200


class Heading(NamedTuple):
    names: Row | None
    row: int  # of the names
    start: int  # the first row of data
    notes: list[str]


def read_heading(rows: Sequence[Row], lines: NDArray[np.int64], width: int) -> Heading:
    """From a file's first rows."""
    notes = []
    top = _find_header(rows, width)
    if top is None and (first_name := _name_left_out(rows, width)):
        note = f"the header is one name short, so the first column is named {first_name!r}"
        return Heading([first_name, *rows[0]], 0, 1, [note])
    if top is None:
        top = start = next((i for i, row in enumerate(rows) if not _is_title(row, width)), 0)
        names = None
    else:
        names, start = rows[top][:width], top + 1
        if _count_numbers(names):
            notes.append(f"line {lines[top]} is taken as the header, though it holds numbers")
        if start + 1 < len(rows) and set("".join(rows[start])) == {"-"}:
            notes.append(f"line {lines[start]} holds only dashes and is skipped")
            start += 1
    if top:
        notes.append(f"the lines above line {lines[top]} are skipped as a title")
    return Heading(names, top, start, notes)


def _name_left_out(rows: Sequence[Row], width: int) -> str | None:
    """R's write.table names no row names, which all differ; some UCI files name no labels."""
    first, *rest = rows
    if len(first) != width - 1 or not all(first) or first[0].startswith("#"):
        return None
    if any(len(row) != width for row in rest) or not _is_header(first, [row[1:] for row in rest]):
        return None
    cells = {row[0] for row in rest}
    if len(cells) == len(rest) and all(cell.isdecimal() or _is_word(cell) for cell in cells):
        return "row_names"
    only_numbers = all(_count_numbers(row[1:]) == width - 1 for row in rest)
    return "unnamed_1" if only_numbers and all(map(_is_word, cells)) else None


def _is_title(row: Row, width: int) -> bool:
    """With no header to mark the table's start, only what cannot be a damaged row is skipped."""
    lone_word = _is_word(row[0]) and not any(row[1:])  # a spreadsheet pads it with empty cells
    is_remark = len(row) != width and row[0].startswith("#")
    return is_remark or row[0].startswith("sep=") or (lone_word and width > 2)


def _find_header(rows: Sequence[Row], width: int) -> int | None:
    full = [
        index
        for index, row in enumerate(rows)
        if len(row) >= width
        and not any(row[width:])
        and not row[0].startswith("sep=")  # a hint for Excel
        # Spreadsheets pad a title, or a key and its value, with separators.
        and sum(map(bool, row)) >= min(3, width - 1)
    ]
    table = [rows[index][:width] for index in full]
    # Rows with gaps, such as group names, may stand above a complete set of names.
    gapless = next((index for index, row in enumerate(table) if all(row[1:])), 0)
    if 0 < gapless < len(table) - 1 and _is_complete_header(table[gapless], table[gapless + 1 :]):
        return full[gapless]
    return full[0] if table and _is_header(table[0], table[1:]) else None


def _is_word(cell: str) -> bool:
    if cell.lower().lstrip("+-") in ("inf", "infinity") or cell.lower() in MISSING_NUMBER:
        return False
    return as_number(cell.replace(".", "").replace(",", "")) is None


def _is_complete_header(first: Row, rest: Sequence[Row]) -> bool:
    return (
        all(first)
        and len(set(first)) == len(first)
        and all(map(_is_word, first))
        and _count_numbers(rest[0]) > 0
        and _is_header(first, rest)
    )


def _is_header(first: Row, rest: Sequence[Row]) -> bool:
    if not rest:
        return not _count_numbers(first)
    counted = [str(number) for number in range(len(first))]
    if len(first) > 2 and list(first) in (counted, ["", *counted[:-1]]):  # a frame's default names
        return first not in rest
    columns = list(zip(first, *(row for row in rest if row != first), strict=True))
    if len(columns) > _MAX_COLUMNS_JUDGED:
        columns = columns[: _MAX_COLUMNS_JUDGED // 2] + columns[-_MAX_COLUMNS_JUDGED // 2 :]
    numbers = [number for top, *_ in columns if (number := as_number(top)) is not None]
    words = [(top, below) for top, *below in columns if _is_word(top)]
    above_numbers = (_count_numbers(below) > sum(map(_is_word, below)) for _, below in words)
    if any(count > len(numbers) for count in accumulate(above_numbers)):
        return True
    unrepeated = sum(top not in below for top, below in words)
    if not numbers:
        return 2 * unrepeated > len(words)

    # Names may be numbers, such as years or wavelengths, beside the name of a label.
    in_order = sorted(set(numbers)) in (numbers, numbers[::-1])
    return unrepeated == len(words) and any(
        top.lower() in _LABEL_NAMES
        or (in_order and _count_numbers(below) > 0 and not any(map(_is_word, below)))
        or (in_order and len(numbers) > 2 and 4 * len(set(below)) <= len(below))
        for top, below in words
    )


def _count_numbers(cells: Row) -> int:
    return sum(as_number(cell) is not None for cell in cells)
