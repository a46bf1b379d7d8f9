"""Tables as plain Python values, and back."""

import math

import numpy as np

from parallelgp.data.frames import as_source
from parallelgp.data.sources import open_source
from parallelgp.data.table import Text
from parallelgp.errors import InputError


def cells(column):
    if isinstance(column, Text):
        return [None if code < 0 else column.categories[code] for code in column.codes]
    return [None if math.isnan(value) else value for value in column.tolist()]


def contents(table):
    return {name: cells(column) for name, column in table.columns.items()}


def read_all(source, **kinds):
    return contents(source.read(source.names, **kinds))


def outcome(path):
    try:
        source = open_source(path)
        return read_all(source), source.notes, read_all(source, text=source.names)
    except InputError as error:
        return str(error)


def table_of(**columns):
    return as_source(columns).read(list(columns))


def text_of(values):
    """Codes in order of first appearance, so not the sorted order that the readers give."""
    categories = tuple(dict.fromkeys(value for value in values if value is not None))
    codes = [-1 if value is None else categories.index(value) for value in values]
    return Text(np.array(codes, dtype=np.int32), categories)
