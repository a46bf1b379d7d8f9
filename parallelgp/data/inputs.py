"""Reading the columns behind a model's or a schema's inputs, as training read them."""

from collections.abc import Collection, Iterable

from parallelgp.data.table import Source, Table
from parallelgp.expression.nodes import Equals, Input


def read_inputs(
    source: Source, rows: slice, inputs: Iterable[Input], text_columns: Collection[str]
) -> Table:
    categories: dict[str, set[str]] = {}
    for each in inputs:
        known = categories.setdefault(each.column, set())
        if isinstance(each, Equals):
            known.add(each.category)
    text = {name: known for name, known in categories.items() if name in text_columns}
    return source.read(list(categories), rows, text=text, numeric=categories.keys() - text.keys())
