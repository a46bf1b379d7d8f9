"""Spotting row ids, free text, dates and copies of the labels.

Dropping a real input is the worse mistake, so doubt keeps.
"""

import math
import re
from collections.abc import Iterable, Iterator, Mapping

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.groups import JUDGED_ROWS
from parallelgp.data.limits import CATEGORIES_PER_COLUMN, COUNTED_CATEGORIES
from parallelgp.data.summary import Summary
from parallelgp.data.table import Source, Table, Text

FEWEST_ROWS = 10  # with fewer, distinct or consecutive values are no evidence
CHANCE = 1e-4  # a match with the labels that is likelier than this by luck is no evidence

_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|index|idx|unnamed [01]|row ?(id|names?)?"
    r"|(row|record|case|sample|patient|subject|serial) (no|nr|num|number)"
)
_SUBJECT_NAME = re.compile(
    r"(patient|subject|participant|person|animal|customer|user) ?(id|no|nr|num|number|code|name)?"
)
_DATE = re.compile(r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3\d{4})([ T]\d\d?:\d\d.*)?")


def left_out(summary: Summary, pilot: Table) -> dict[str, str]:
    """The columns that identify rows rather than describe them, each with the reason."""
    if summary.n_rows < FEWEST_ROWS:
        return {}
    reasons = {}
    facts = summary.numbers
    for index, name in enumerate(summary.numeric_names):
        present = facts["present"][index]
        if facts["fractions"][index] or present < FEWEST_ROWS:
            continue
        in_step = facts["least_lead"][index] == facts["most_lead"][index]
        if in_step and present == summary.n_rows and facts["low"][index] < facts["high"][index]:
            reasons[name] = "it counts the rows"
        elif _named_like_id(name):
            _, values = next(pilot.blocks([name]))
            if len(np.unique(values)) > 0.8 * pilot.n_rows:
                reasons[name] = "it is a row id"
    for name, counts in summary.categories.items():
        if _is_free_text(counts) or (len(counts) > CATEGORIES_PER_COLUMN and _named_like_id(name)):
            reasons[name] = f"it is free text or an id ({distinct(summary, name)} distinct values)"
        elif _is_scattered_dates(counts):
            reasons[name] = f"it holds {distinct(summary, name)} dates with few rows each"
    return reasons


def note_shared_subjects(pilot: Table) -> Iterator[str]:
    """A model that recognises a patient scores well on that patient's held-out rows."""
    for name, column in pilot.columns.items():
        if _SUBJECT_NAME.fullmatch(_words(name)):
            cells = column.codes[column.codes >= 0] if isinstance(column, Text) else column
            cells = cells[np.isfinite(cells)]
            if 2 < len(np.unique(cells)) < len(cells):
                yield f"rows share values of {name!r}; without --group, held-out scores may flatter"


def subject_column(source: Source, names: Iterable[str]) -> str | None:
    """The first that is named like a patient and whose first rows hold many, some of them twice."""
    for name in names:
        if _SUBJECT_NAME.fullmatch(_words(name)):
            codes = source.read([name], slice(0, JUDGED_ROWS), text=[name]).texts[name].codes
            if (codes >= 0).all() and FEWEST_ROWS <= len(np.unique(codes)) < len(codes):
                return name
    return None


def label_copies(summary: Summary, pilot: Table, codes: NDArray[np.int32]) -> list[str]:
    """The columns with one value for each class, and another for each other. Missing is a value."""
    _, firsts, classes, sizes = np.unique(
        codes, return_index=True, return_inverse=True, return_counts=True
    )
    # Of the ways to deal a column's values out to the rows, these match the labels.
    matching = sum(math.lgamma(n + 1) for n in (*sizes, *np.bincount(sizes)[1:]))
    luck = len(summary.names) * math.exp(matching - math.lgamma(len(codes) + 1))
    if len(codes) < FEWEST_ROWS or luck > CHANCE:
        return []
    coded = {name: text.codes.astype(np.float32) for name, text in pilot.texts.items()}
    numbers = Table(pilot.columns | coded, pilot.n_rows)
    copies = []
    for part, values in numbers.blocks(summary.names):
        values[np.isnan(values)] = np.inf
        by_class = values[:, firsts]
        for index in np.flatnonzero((values == by_class[:, classes]).all(axis=1)):
            name = summary.names[part][index]
            if len(set(by_class[index])) == len(firsts) and _is_all_in(pilot, summary, name):
                copies.append(name)
    return copies


def _is_all_in(pilot: Table, summary: Summary, name: str) -> bool:
    """False if the other training rows are known to hold a value that the pilot lacks."""
    column = pilot.columns[name]
    if isinstance(column, Text):
        return column.counts().keys() == summary.categories[name].keys()
    low, high = (
        summary.numbers[fact][summary.numeric_names.index(name)] for fact in ("low", "high")
    )
    return bool(np.nanmin(column) == low and np.nanmax(column) == high)


def distinct(summary: Summary, name: str) -> str:
    """How many categories a text column has, for a message."""
    if name in summary.uncounted:
        return f"over {COUNTED_CATEGORIES:,}"
    return f"{len(summary.categories[name]):,}"


def _named_like_id(name: str) -> bool:
    return bool(_ID_NAME.fullmatch(_words(name)))


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name).lower().strip()


def _is_scattered_dates(counts: Mapping[str, int]) -> bool:
    """A test for one such date singles out a few rows, and no later row will match it."""
    return (
        len(counts) >= FEWEST_ROWS
        and sum(counts.values()) < FEWEST_ROWS * len(counts)
        and 2 * max(counts.values()) < sum(counts.values())  # or it may stand for "never"
        and all(map(_DATE.fullmatch, counts))
    )


def _is_free_text(counts: Mapping[str, int]) -> bool:
    """Most cells are unlike any other, and no value is common."""
    present = sum(counts.values())
    seen_once = sum(count == 1 for count in counts.values())
    return (
        present >= FEWEST_ROWS
        and 2 * seen_once > present
        and max(counts.values()) < max(5, present / 10)
    )
