"""Facts about the training rows that come out the same however the rows are split."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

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
    return Summary(tuple(table.columns), table.n_rows, names, numbers, categories)


def merge(summaries: Sequence[Summary]) -> Summary:
    first = summaries[0]
    numbers = {
        fact: combine.reduce([summary.numbers[fact] for summary in summaries]).tolist()
        for fact, combine in _FACTS.items()
    }
    categories = {}
    for name in first.categories:
        counts: Counter[str] = Counter()
        for summary in summaries:
            counts.update(summary.categories[name])
        categories[name] = dict(sorted(counts.items()))
    n_rows = sum(summary.n_rows for summary in summaries)
    return Summary(first.names, n_rows, first.numeric_names, numbers, categories)
