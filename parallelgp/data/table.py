"""Named columns in memory, and the sources that they are read from."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Rows = slice | NDArray[np.integer[Any]] | NDArray[np.bool_]

BLOCK_CELLS = 1 << 18
READ_CELLS = 1 << 21  # read and handled at a time, so that no step needs a copy of the table
FEWEST_READ_ROWS = 256  # or a wide table would cost more in calls than in cells


@dataclass(frozen=True)
class Text:
    """A text column: row i holds categories[codes[i]], or is missing where its code is -1."""

    codes: NDArray[np.int32]
    categories: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: Rows) -> Text:
        return Text(self.codes[rows], self.categories)

    @classmethod
    def from_values(cls, values: Sequence[str | None], positions: NDArray[np.integer[Any]]) -> Text:
        """Row i holds values[positions[i]]. Values may repeat; None and position -1 are missing."""
        categories = tuple(sorted({value for value in values if value is not None}))
        code_of: dict[str | None, int] = {value: code for code, value in enumerate(categories)}
        codes = np.array([*(code_of.get(value, -1) for value in values), -1], dtype=np.int32)
        return cls(codes[positions], categories)

    def without(self, words: Collection[str]) -> Text:
        """With these categories as missing cells."""
        if not words:
            return self
        kept = [None if value in words else value for value in self.categories]
        return Text.from_values(kept, self.codes)

    def counts(self) -> dict[str, int]:
        """The number of rows in each category that occurs."""
        counts = np.bincount(self.codes + 1, minlength=len(self.categories) + 1)[1:].tolist()
        return {value: count for value, count in zip(self.categories, counts, strict=True) if count}


Column = NDArray[np.floating[Any]] | Text  # in a numeric column, NaN is missing


@dataclass(frozen=True)
class Table:
    columns: dict[str, Column]
    n_rows: int

    def take(self, rows: Rows) -> Table:
        count = len(np.broadcast_to(False, self.n_rows)[rows])
        return Table({name: column[rows] for name, column in self.columns.items()}, count)

    @property
    def texts(self) -> dict[str, Text]:
        return {name: column for name, column in self.columns.items() if isinstance(column, Text)}

    @property
    def numeric_names(self) -> tuple[str, ...]:
        return tuple(name for name, column in self.columns.items() if not isinstance(column, Text))

    def blocks(self, names: Sequence[str]) -> Iterator[tuple[slice, NDArray[np.float64]]]:
        """Copies of numeric columns as (part of `names`, columns x rows), a cache-load at a time.

        Wide tables then need few NumPy calls, and long ones little memory.
        """
        step = max(1, BLOCK_CELLS // max(1, self.n_rows))
        for start in range(0, len(names), step):
            part = slice(start, start + step)
            yield part, np.array([self.columns[name] for name in names[part]], dtype=np.float64)


def concatenate(tables: Sequence[Table]) -> Table:
    """The rows of each table in turn. All have the same columns."""
    columns = {name: _join([table.columns[name] for table in tables]) for name in tables[0].columns}
    return Table(columns, sum(table.n_rows for table in tables))


def _join(parts: Sequence[Any]) -> Column:
    if not isinstance(parts[0], Text):
        return np.concatenate(parts)
    values: list[str | None] = []
    positions = []
    for part in parts:
        used, rows = np.unique(part.codes, return_inverse=True)  # a sample leaves most unused
        positions.append(rows + len(values))
        values += [None if code < 0 else part.categories[code] for code in used.tolist()]
    return Text.from_values(values, np.concatenate(positions))


class Source(Protocol):
    """A file or frame whose rows can be read a range at a time."""

    @property
    def names(self) -> Sequence[str]: ...

    @property
    def n_rows(self) -> int: ...

    @property
    def notes(self) -> Sequence[str]:
        """How it was read, a short line each. A file's first is its format; the rest are news."""

    @property
    def on_disk(self) -> bool:
        """Its rows stay in the file until they are read, so each rank can fetch its own."""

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
        column, is an InputError. `text` may map each name to the categories known from training:
        in a file, a word such as NA is then a missing cell unless it is one of them.
        """


Reader = Callable[[Source, slice], Table]


def row_blocks(rows: range, n_columns: int) -> Iterator[slice]:
    """At least one, so that even no rows give a table with columns."""
    step = max(FEWEST_READ_ROWS, READ_CELLS // max(1, n_columns))
    for start in range(rows.start, max(rows.stop, rows.start + 1), step):
        yield slice(start, min(start + step, rows.stop))
