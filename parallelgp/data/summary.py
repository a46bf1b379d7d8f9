"""Facts about the training rows that come out the same however the rows are split."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.limits import COUNTED_CATEGORIES
from parallelgp.data.table import Table

# A "lead" is a value less its row number. It is constant in a column that counts the rows.
_FACTS = {
    "present": np.add,
    "fractions": np.add,
    "low": np.fmin,
    "high": np.fmax,
    "least_lead": np.fmin,
    "most_lead": np.fmax,
}


@dataclass(frozen=True)
class Summary:
    names: tuple[str, ...]
    n_rows: int
    numeric_names: tuple[str, ...]
    numbers: dict[str, list[float]]  # for each of the facts above, a value per numeric column
    categories: dict[str, dict[str, int]]  # for each text column, rows per category
    filled: dict[str, int]  # for each text column, the cells that are not missing
    uncounted: tuple[str, ...] = ()  # text columns whose categories were too many to keep


def summarise(table: Table, row_numbers: NDArray[np.int64]) -> Summary:
    names = table.numeric_names
    numbers: dict[str, list[float]] = {fact: [] for fact in _FACTS}
    for _, values in table.blocks(names):
        values += 0.0  # or the minimum of 0.0 and -0.0 would depend on their order
        present, fractions, leads = (
            ~np.isnan(values),
            np.floor(values) < values,
            values - row_numbers,
        )
        cells = (present, fractions, values, values, leads, leads)
        for (fact, combine), operand in zip(_FACTS.items(), cells, strict=True):
            initial = {np.add: 0, np.fmin: np.inf, np.fmax: -np.inf}[combine]
            numbers[fact] += combine.reduce(operand, axis=1, initial=initial).tolist()
    categories = {name: column.counts() for name, column in table.texts.items()}
    filled = {name: sum(counts.values()) for name, counts in categories.items()}
    return Summary(tuple(table.columns), table.n_rows, names, numbers, categories, filled)


def merge(summaries: Sequence[Summary]) -> Summary:
    first = summaries[0]
    numbers = {
        fact: combine.reduce([summary.numbers[fact] for summary in summaries]).tolist()
        for fact, combine in _FACTS.items()
    }
    categories, uncounted = {}, []
    for name in first.categories:
        counts: Counter[str] = Counter()
        for summary in summaries:
            counts.update(summary.categories[name])
        if len(counts) > COUNTED_CATEGORIES or any(name in part.uncounted for part in summaries):
            uncounted.append(name)
            counts.clear()
        categories[name] = dict(sorted(counts.items()))
    filled = {name: sum(summary.filled[name] for summary in summaries) for name in first.filled}
    n_rows = sum(summary.n_rows for summary in summaries)
    return Summary(
        first.names, n_rows, first.numeric_names, numbers, categories, filled, tuple(uncounted)
    )


def with_sampled_counts(summary: Summary, pilot: Table) -> Summary:
    """The pilot's counts stand in for those that were too many to keep."""
    sampled = {name: pilot.texts[name].counts() for name in summary.uncounted}
    return replace(summary, categories=summary.categories | sampled)


def without_words(summary: Summary, words: Mapping[str, Collection[str]]) -> Summary:
    """As if, in each text column, these words had been missing cells."""
    categories, filled = dict(summary.categories), dict(summary.filled)
    for name, missing in words.items():
        categories[name] = dict(categories[name])
        filled[name] -= sum(categories[name].pop(word) for word in missing)
    return replace(summary, categories=categories, filled=filled)
