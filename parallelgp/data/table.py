"""Named columns in memory, and the sources that they are read from."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Rows = slice | NDArray[np.integer[Any]] | NDArray[np.bool_]


@dataclass(frozen=True)
class Text:
    """A text column: row i holds categories[codes[i]], or is missing where its code is -1."""

    codes: NDArray[np.int32]
    categories: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> Text:
        return Text(self.codes[rows], self.categories)


Column = NDArray[np.floating[Any]] | Text  # in a numeric column, NaN is missing


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    n_rows: int

    def take(self, rows: Rows) -> Table:
        count = len(np.broadcast_to(False, self.n_rows)[rows])
        return Table({name: column[rows] for name, column in self.columns.items()}, count)


class Source(Protocol):
    """A file or frame whose rows can be read a range at a time."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def n_rows(self) -> int: ...

    @property
    def notes(self) -> Sequence[str]:
        """What the user should know about how it was read, a short line each."""

    def read(
        self,
        names: Sequence[str],
        rows: slice = ...,
        *,
        text: Collection[str] = (),
        numeric: Collection[str] = (),
    ) -> Table:
        """Columns in `text` come as written, those in `numeric` as numbers, the rest as they look.

        What a column looks like never depends on `rows`. An unknown name, or text in a `numeric`
        column, is an InputError.
        """
