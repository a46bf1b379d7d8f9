"""Writing some of a table's rows as CSV, with their cells as they were."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import numpy as np

from parallelgp.cli.reduced import reduced_csv
from parallelgp.data.sources import read_in_blocks
from parallelgp.data.table import Source, Table, concatenate


def rows_csv(source: Source, numbers: Sequence[int], numeric: Collection[str]) -> Iterator[bytes]:
    """`numbers` count from 1."""
    return reduced_csv(_Chosen(source, numbers), source.names, numeric)


class _Chosen:
    """A source with only these rows."""

    on_disk, notes = False, ()

    def __init__(self, source: Source, numbers: Sequence[int]) -> None:
        self._source, self.names, self.n_rows = source, source.names, len(numbers)
        self._is_chosen = np.zeros(source.n_rows, bool)
        self._is_chosen[np.subtract(numbers, 1)] = True

    def read(self, names: Sequence[str], rows: slice = slice(None), **kinds: Any) -> Table:
        def read(source: Source, block: slice) -> Table:
            table = source.read(names, block, **kinds).take(self._is_chosen[block])
            return concatenate([table])  # which lets go of the other rows' text

        return concatenate(list(read_in_blocks(self._source, read))).take(rows)
