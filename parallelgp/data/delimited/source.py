"""A delimited file as a source: which columns are numbers, which text, and which doubtful."""

import unicodedata
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.delimited.grid import Grid
from parallelgp.data.delimited.numerals import read_numerals
from parallelgp.data.names import list_briefly, locate
from parallelgp.data.spelling import (
    MISSING_NUMBER,
    TRUTH_VALUES,
    known_categories,
    missing_words,
    note_missing_words,
    truth_spellings,
)
from parallelgp.data.table import Column, Table, Text
from parallelgp.errors import InputError


class DelimitedSource:
    """Parses the cells once. A doubtful column is an error only if it is read."""

    on_disk = False

    def __init__(
        self, path: Path, grid: Grid, declared: Mapping[str, Collection[str] | None] | None = None
    ) -> None:
        """A format with types has `declared` each column's categories, or None for numbers."""
        self._path, self._grid = path, grid
        self._numerals = read_numerals(grid, commas_allowed=not declared)
        self._declared = {at: declared[name] for name, at in grid.positions.items() if declared}
        self.names = tuple(self._grid.positions)
        self.n_rows = len(self._grid.lines)
        self._notes = [*self._grid.notes, *self._numerals.notes]
        self._n_words = _count(self._numerals.words)
        self._n_numbers = self.n_rows - _count(np.isnan(self._numerals.values))
        self._texts: dict[int, Text] = {}  # as written, with words such as NA
        self._missing: dict[int, set[str]] = {}  # the words that were last read as missing
        wordy = np.flatnonzero((self._n_words > 0) | (self._n_numbers == 0)).tolist()
        self._load_texts(wordy)
        mixed = [
            name
            for name, position in grid.positions.items()
            if not declared
            and 4 * self._n_numbers[position] > self._n_words[position] > 0
            and self._looks_like_text(position)
        ]
        if mixed:
            self._notes.append(
                f"numbers mixed with words are read as text in {list_briefly(mixed)}"
            )

    @property
    def notes(self) -> list[str]:
        return self._notes + note_missing_words(set().union(*self._missing.values()))

    def read(
        self,
        names: Sequence[str],
        rows: slice = slice(None),
        *,
        text: Collection[str] = (),
        numeric: Collection[str] = (),
    ) -> Table:
        as_text, numeric = set(text), set(numeric)
        positions = locate(names, self._grid.positions, str(self._path))
        as_text.update(
            name
            for name, position in positions.items()
            if name not in numeric and self._looks_like_text(position)
        )
        self._load_texts([position for name, position in positions.items() if name in as_text])
        columns: dict[str, Column] = {}
        for name, position in positions.items():
            if name in as_text:
                columns[name] = self._text(position, rows, known_categories(text, name))
            else:
                columns[name] = self._numbers(position)[rows]
        return Table(columns, len(range(self.n_rows)[rows]))

    def _text(self, position: int, rows: slice, known: Collection[str] | None) -> Text:
        column = self._texts[position][rows]
        missing = missing_words(column.categories, known)
        if known is None:
            missing -= set(self._declared.get(position) or ()) - {"?"}
        elif spellings := truth_spellings(column.categories, known):
            words = [spellings.get(word, word) for word in column.categories]
            column = Text.from_values(words, column.codes)
        self._missing[position] = missing
        return column.without(missing)

    def _looks_like_text(self, position: int) -> bool:
        """False for measurements with a few stray words, which must not become categories."""
        if self._declared:
            return self._declared[position] is not None
        n_words, n_numbers = self._n_words[position], self._n_numbers[position]
        if not n_words:  # with no numbers either, "none" and "unknown" are categories
            if n_numbers:
                return False
            words = set(self._texts[position].categories)
            return any(word.lower() in MISSING_NUMBER for word in words - missing_words(words))
        if n_words >= n_numbers:
            return True
        values = self._numerals.values[position]
        distinct = np.unique(values[~np.isnan(values)])
        if len(distinct) <= 10 and np.all(distinct == np.floor(distinct)):  # codes: 1, 2, 3, 4+
            return n_words > 1 or n_numbers < 3
        spellings = np.unique(self._texts[position].codes[self._numerals.words[position]])
        return len(spellings) > 5 and n_words > n_numbers / 100

    def _numbers(self, position: int) -> NDArray[np.float64]:
        values = self._numerals.values[position]
        if position in self._numerals.ambiguous:
            raise self._cell_error(
                position,
                self._numerals.ambiguous[position],
                "may have a decimal mark or a thousands mark; "
                "save the file with decimal points and no thousands marks",
            )
        if not self._n_words[position]:
            return values
        words, column = self._numerals.words[position], self._texts[position]
        truths = [TRUTH_VALUES.get(category.lower(), np.nan) for category in column.categories]
        values = np.where(words, np.array([*truths, np.nan])[column.codes], values)
        if len(stray := np.flatnonzero(words & np.isnan(values))):
            raise self._cell_error(
                position,
                int(stray[0]),
                "is not a number; correct the cell, empty it or delete the line",
            )
        return values

    def _cell_error(self, position: int, row: int, complaint: str) -> InputError:
        cell = self._grid.cells([position])[row]
        name = next(name for name, at in self._grid.positions.items() if at == position)
        return InputError(
            f"{self._path}, line {self._grid.lines[row]}: "
            f"{cell[:60]!r} in column {name!r} {complaint}"
        )

    def _load_texts(self, positions: Sequence[int]) -> None:
        positions = [position for position in positions if position not in self._texts]
        if not positions:
            return
        cells = self._grid.cells(positions)
        distinct = cells.unique()
        indices = cells.cast(pl.Enum(distinct)).to_physical().to_numpy().reshape(-1, self.n_rows)
        written = distinct.to_list()
        for position, column in zip(positions, indices, strict=True):
            used = np.unique(column)
            rows = used.searchsorted(column)  # several times quicker than return_inverse
            values = [written[index] for index in used.tolist()]
            self._texts[position] = Text.from_values(_categories(values), rows)
            self._missing[position] = missing_words(values) - {""}


def _count(marks: NDArray[np.bool_]) -> NDArray[np.int64]:
    """In each row. With an axis, NumPy counts several times more slowly."""
    return np.fromiter(map(np.count_nonzero, marks), np.int64, len(marks))


def _categories(values: Sequence[str]) -> list[str | None]:
    """Values stay as written, unless the column also has them with their accents composed."""
    present = set(values)
    composed = (unicodedata.normalize("NFC", value) for value in values)
    return [
        (twin if twin in present else value) or None
        for value, twin in zip(values, composed, strict=True)
    ]
