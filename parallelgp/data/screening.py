"""Spotting row ids and free text. Dropping a real input is the worse mistake, so doubt keeps."""

import re
from collections.abc import Mapping

import numpy as np

from parallelgp.data.limits import CATEGORIES_PER_COLUMN, COUNTED_CATEGORIES
from parallelgp.data.summary import Summary
from parallelgp.data.table import Table

FEWEST_ROWS = 10  # with fewer, distinct or consecutive values are no evidence

_ID_NAME = re.compile(
    r"(.* )?(id|uuid|guid|identifier)|id .*|index|idx|unnamed [01]|row ?(id|names?)?"
    r"|(row|record|case|sample|patient|subject|serial) (no|nr|num|number)"
)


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
    return reasons


def distinct(summary: Summary, name: str) -> str:
    """How many categories a text column has, for a message."""
    if name in summary.uncounted:
        return f"over {COUNTED_CATEGORIES:,}"
    return f"{len(summary.categories[name]):,}"


def _named_like_id(name: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", name)
    return bool(_ID_NAME.fullmatch(words.lower().strip()))


def _is_free_text(counts: Mapping[str, int]) -> bool:
    """Most cells are unlike any other, and no value is common."""
    present = sum(counts.values())
    seen_once = sum(count == 1 for count in counts.values())
    return (
        present >= FEWEST_ROWS
        and 2 * seen_once > present
        and max(counts.values()) < max(5, present / 10)
    )
