"""Finding what separates the cells of a file."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from parallelgp.data.spelling import as_number

# Ties go to the first: a comma is the likeliest to be part of a cell.
SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", " ": "spaces", ",": "commas"}


def usual(counts: Iterable[int]) -> tuple[int, int]:
    """How often the commonest count occurs, and that count. Ties go to the larger."""
    return max(((times, count) for count, times in Counter(counts).items()), default=(0, 0))


def find_separator(lines: Sequence[str]) -> str:
    """The separator that divides the most lines alike. A comma if there is only one column."""
    rows = re.sub(r'"[^"]*"', "quoted", "\n".join(lines)).split("\n")
    agreement = {}
    for separator in SEPARATORS:
        counts = [_gaps(row) if separator == " " else row.count(separator) for row in rows]
        divided = [count for count in counts if count]
        if 2 * len(divided) > len(rows) or (separator != " " and len(divided) > 1):
            agreement[separator] = usual(divided)[0]
    # Tabs are white space too, so spaces would win by any title with the right number of words.
    if " " in agreement and _tabs_only_align(rows):
        agreement.pop("\t", None)
    elif agreement.get("\t", 0) > agreement.get(" ", 0) / 2:
        agreement.pop(" ", None)
    if (
        " " in agreement
        and len(rows[0].split()) == 1
        and not re.search(r"\s[\d.+-]", " ".join(rows))
    ):
        del agreement[" "]  # one column of phrases
    return max(agreement, key=agreement.__getitem__, default=",")


def _tabs_only_align(rows: Sequence[str]) -> bool:
    """Rows with tabs all have as many words, but doubled tabs or spaces stand between numbers."""
    tabbed = [row.strip() for row in rows if "\t" in row]
    if len({len(row.split()) for row in tabbed}) != 1:
        return False
    uneven = len({row.count("\t") for row in rows if "\t" in row}) > 1
    return uneven or all(re.search(r"\d\.? {2,}-?\d", row) for row in tabbed)


def _gaps(row: str) -> int:
    """The runs of white space in a row, or 0 if they seem to be padding around a separator."""
    cells = row.split()
    if len(cells) < 2 or any(re.search("[,;|]", c) and not _has_decimal_comma(c) for c in cells):
        return 0
    return len(cells) - 1


def _has_decimal_comma(cell: str) -> bool:
    return cell == cell.strip(",") and as_number(cell) is not None
