"""What all binary formats share: a table on disk as a source."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.limits import MAX_COLUMNS, check_limit
from parallelgp.data.names import distinct_names, locate
from parallelgp.data.spelling import known_categories, missing_words, truth_spellings
from parallelgp.data.table import Column, Table, Text
from parallelgp.data.values import looks_numeric, to_numbers, to_text
from parallelgp.errors import InputError

Cells = NDArray[Any] | Text


@dataclass(frozen=True)
class StoredTable:
    """What a format's `open_table(file, part)` returns. It reports faults as InputError."""

    names: Sequence[str]
    n_rows: int
    fetch: Callable[[Sequence[int], slice], Sequence[Cells]]
    """The columns at these positions. A masked array marks missing cells."""
    notes: Sequence[str] = ()
    is_ordered: bool = True
    """False if it is chance which column is the last."""


class StoredSource:
    """It pickles as its path, and the rank that receives it opens the file for itself.

    Words such as NA come as written unless the known categories are given, since judging them
    takes the whole column.
    """

    on_disk = True

    def __init__(
        self,
        format_name: str,
        open_table: Callable[[Path, str], StoredTable],
        file: Path,
        part: str,
    ) -> None:
        self._open_table, self._file, self._part = open_table, file, part
        self._opened: tuple[StoredTable, tuple[int, int]] | None = None
        with self._table() as table:
            self.n_rows, self.is_ordered = table.n_rows, table.is_ordered
            self.notes = [f"read as {format_name}", *table.notes]
            self._written = table.names
        if not self.n_rows or not self._written:
            raise InputError(f"{file} has no rows")
        check_limit(str(file), len(self._written), "columns", MAX_COLUMNS)
        self._positions = distinct_names(self._written)
        self.names = tuple(self._positions)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_opened": None}

    def read(
        self,
        names: Sequence[str],
        rows: slice = slice(None),
        *,
        text: Collection[str] = (),
        numeric: Collection[str] = (),
    ) -> Table:
        positions = locate(names, self._positions, str(self._file))
        span, as_text, numeric = range(self.n_rows)[rows], set(text), set(numeric)
        columns: dict[str, Column] = {}
        with self._table() as table:
            if (table.n_rows, table.names) != (self.n_rows, self._written):
                raise InputError("it is not the same file on every node")
            wanted = slice(span.start, span.start + len(span))
            fetched = table.fetch(list(positions.values()), wanted) if positions else ()
            for name, cells in zip(positions, fetched, strict=True):
                if name in as_text or (name not in numeric and _is_text(cells)):
                    columns[name] = _text(cells, name, known_categories(text, name))
                else:
                    columns[name] = _numbers(cells, name)
        return Table(columns, len(span))

    @contextmanager
    def _table(self) -> Iterator[StoredTable]:
        """Any fault in the block becomes one line that names the file."""
        try:
            status = self._file.stat()
            version = status.st_size, status.st_mtime_ns
            if self._opened is None:
                self._opened = self._open_table(self._file, self._part), version
            if self._opened[1] != version:
                raise InputError("it changed while it was in use; run the command again")
            yield self._opened[0]
        except (InputError, OSError) as error:
            reason = str(getattr(error, "strerror", None) or error).partition("\n")[0]
            raise InputError(f"cannot read {self._file}: {reason}") from None


def _is_text(cells: Cells) -> bool:
    """By type alone. Booleans are words, as they are in a delimited file."""
    return isinstance(cells, Text) or cells.dtype.kind in "bO" or not looks_numeric(cells)


def _numbers(cells: Cells, name: str) -> Column:
    if isinstance(cells, Text):
        return to_numbers(np.array([*cells.categories, None], object), name)[cells.codes]
    numbers = to_numbers(np.ma.getdata(cells), name)
    return np.where(np.ma.getmask(cells), np.nan, numbers) if np.ma.is_masked(cells) else numbers


def _text(cells: Cells, name: str, known: Collection[str] | None) -> Text:
    spellings: dict[str, str] = {word: word for word in known or ()}
    if isinstance(cells, Text):
        column = cells
    else:
        column = to_text(np.ma.getdata(cells), name)
        column.codes[np.ma.getmaskarray(cells)] = -1
        if cells.dtype == bool:  # training may have read TRUE or true from a delimited file
            spellings = truth_spellings(column.categories, spellings) | spellings
    words = [spellings.get(word) or word.strip() or None for word in column.categories]
    if tuple(words) != column.categories:
        column = Text.from_values(words, column.codes)
    return column if known is None else column.without(missing_words(column.categories, known))
