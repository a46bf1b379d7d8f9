"""A hash of a table's contents, to notice a resume with other data."""

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.hashing import hash_text, row_keys, scramble
from parallelgp.data.table import Table


def fingerprint(table: Table, row_numbers: NDArray[np.int64]) -> int:
    """A sum of a hash per cell, so the values of a table's parts add up modulo 2**64."""
    rows = row_keys(row_numbers, "fingerprint")
    column_keys = {
        name: np.uint64(hash_text(f"{position} {name}") | 1)
        for position, name in enumerate(table.columns)
    }

    def total(cells: NDArray[np.uint64], names: tuple[str, ...]) -> int:
        cells += np.outer([column_keys[name] for name in names], rows)
        return int(scramble(cells).sum())

    result = 0
    numeric_names = table.numeric_names
    for part, values in table.blocks(numeric_names):
        values += 0.0  # one spelling of zero, and below one of NaN
        values[np.isnan(values)] = np.nan
        result += total(values.view(np.uint64), numeric_names[part])
    for name, column in table.texts.items():
        hashes = np.array([*map(hash_text, column.categories), 0], dtype=np.uint64)
        result += total(hashes[column.codes][None], (name,))
    return result % 2**64
