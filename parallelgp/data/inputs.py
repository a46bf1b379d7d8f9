"""Reading the columns behind a model's or a schema's inputs, as training read them."""

from collections.abc import Collection, Iterable

from parallelgp.data.spelling import loose_form
from parallelgp.data.table import Source, Table
from parallelgp.expression.nodes import Equals, Input


def read_inputs(
    source: Source, rows: slice, inputs: Iterable[Input], text_columns: Collection[str]
) -> Table:
    categories = _tested_categories(inputs)
    text = {name: known for name, known in categories.items() if name in text_columns}
    return source.read(list(categories), rows, text=text, numeric=categories.keys() - text.keys())


def note_near_misses(table: Table, inputs: Iterable[Input]) -> list[str]:
    """A model lists only the categories that it tests, so `Red` may be a slip or another colour."""
    notes, tested = [], _tested_categories(inputs)
    for name, column in table.texts.items():
        known = {loose_form(category): category for category in sorted(tested[name])}
        for value in column.categories:
            if value not in tested[name] and (twin := known.get(loose_form(value))):
                notes.append(f"{name!r} has {value!r}, which does not count as {twin!r}")
                break
    return notes


def _tested_categories(inputs: Iterable[Input]) -> dict[str, set[str]]:
    categories: dict[str, set[str]] = {}
    for each in inputs:
        known = categories.setdefault(each.column, set())
        if isinstance(each, Equals):
            known.add(each.category)
    return categories
