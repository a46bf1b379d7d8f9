"""Telling title lines and column names from data."""

from collections.abc import Sequence

from parallelgp.data.spelling import MISSING_NUMBER, as_number

Row = Sequence[str]

_LABEL_NAMES = {"class", "label", "target"}
_MAX_COLUMNS_JUDGED = 200


def find_header(rows: Sequence[Row], width: int) -> int | None:
    """Which of a file's first rows holds the column names, if any does."""
    full = [
        index
        for index, row in enumerate(rows)
        if len(row) >= width
        and not any(row[width:])
        # Spreadsheets pad a title, or a key and its value, with separators.
        and sum(map(bool, row)) >= min(3, width - 1)
    ]
    table = [rows[index][:width] for index in full]
    if not table or not _is_header(table[0], table[1:]):
        return None
    # Above the names there may be a row of group names, with gaps.
    if len(table) > 2 and not all(table[0][1:]) and _is_complete_header(table[1], table[2:]):
        return full[1]
    return full[0]


def _is_word(cell: str) -> bool:
    if cell.lower().lstrip("+-") in ("inf", "infinity") or cell.lower() in MISSING_NUMBER:
        return False
    return as_number(cell.replace(".", "").replace(",", "")) is None


def _is_complete_header(first: Row, rest: Sequence[Row]) -> bool:
    return (
        all(first)
        and len(set(first)) == len(first)
        and all(map(_is_word, first))
        and any(as_number(cell) is not None for cell in rest[0])
        and _is_header(first, rest)
    )


def _is_header(first: Row, rest: Sequence[Row]) -> bool:
    if not rest:
        return all(as_number(cell) is None for cell in first)
    columns = list(zip(first, *rest, strict=True))
    if len(columns) > _MAX_COLUMNS_JUDGED:
        columns = columns[: _MAX_COLUMNS_JUDGED // 2] + columns[-_MAX_COLUMNS_JUDGED // 2 :]
    numbers, words = [], {}
    for position, (top, *below) in enumerate(columns):
        if (number := as_number(top)) is not None:
            numbers.append(number)
        elif _is_word(top):
            words[position] = top not in below
            n_numbers = sum(as_number(cell) is not None for cell in below)
            if words[position] and n_numbers > sum(map(_is_word, below)):
                return True
    if not numbers:
        return 2 * sum(words.values()) > len(words)

    # Names may be numbers: a frame's 0, 1, 2, or years and wavelengths beside a label's name.
    counted = [str(number) for number in range(len(first))]
    if len(first) > 2 and (list(first) == counted or list(first) == ["", *counted[:-1]]):
        return first not in rest
    if not words or not all(words.values()):
        return False
    if any(columns[position][0].lower() in _LABEL_NAMES for position in words):
        return True
    ordered = len(numbers) > 2 and sorted(set(numbers)) in (numbers, numbers[::-1])
    return ordered and any(4 * len(set(columns[position])) <= len(rest) for position in words)
