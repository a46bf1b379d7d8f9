"""Telling the interpreter where a model's inputs lie in memory, without copying them."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.frames import FrameSource, as_source
from parallelgp.data.inputs import read_inputs
from parallelgp.data.repeats import rows_holding
from parallelgp.data.table import Table, Text
from parallelgp.expression.nodes import Equals, Input
from parallelgp.model.inputs import wanted_code
from parallelgp.model.quick.interpreter import CODES, KINDS

if TYPE_CHECKING:
    from parallelgp.model.model import Model

_PLAIN_NUMBERS = {float, int, bool, type(None), *(np.dtype(code).type for code in "?bhilqBHILQefd")}


class Feed(NamedTuple):
    n_rows: int
    columns: NDArray[np.int64]
    """For each input, a column as the interpreter describes it."""
    owner: Any
    """Keeps that memory alive."""


class Feeder:
    def __init__(self, model: Model) -> None:
        self._model, self._inputs, self._text = model, model.inputs, model.text_columns
        self._reads_text = not self._text.isdisjoint(model.used_columns)
        places = {name: position for position, name in enumerate(model.columns)}
        self._positions = np.array([places[each.column] for each in model.inputs], np.int64)
        # What each test of a text column looks for; None is a missing cell.
        self._words = {
            each: each.category if isinstance(each, Equals) else None
            for each in model.inputs
            if each.column in self._text
        }
        # A single row is laid out as its used cells, and then these tests, column by column.
        used = {name: at for at, name in enumerate(model.used_columns)}
        tests = sorted(self._words, key=lambda each: used[each.column])
        self._words_at: dict[int, list[str | None]] = {}
        for test in tests:
            self._words_at.setdefault(used[test.column], []).append(self._words[test])
        test_at = {test: at for at, test in enumerate(tests, len(used))}
        self._in_row = np.array([test_at.get(x, used[x.column]) for x in model.inputs], np.int64)

    def feed(self, data: Any) -> Feed:
        """`data` is as `Model.predict` takes it. A Table must have been checked."""
        if isinstance(data, Table):
            return self._from_table(data, {})
        names, used = self._model.columns, self._model.used_columns
        is_array = type(data) is np.ndarray and data.shape[1:] == (len(names),)
        if is_array and data.dtype in KINDS and not self._reads_text:
            return _from_matrix(data, self._positions)
        source = as_source(data, names)
        positions = [source.positions.get(name, -1) for name in used]
        if -1 in positions:
            self._model.require_columns(source.names)
        if source.n_rows == 1 and source.first_row:
            return self._only_row(source, list(source.first_row(positions)))
        ready = {}
        for test, word in self._words.items():
            column = source.column_at(source.positions[test.column])
            if (found := rows_holding(column, word)) is not None:
                ready[test] = found
        others = (each for each in self._inputs if each not in ready)
        return self._from_table(read_inputs(source, slice(None), others, self._text), ready)

    def _from_table(self, table: Table, ready: Mapping[Input, NDArray[Any]]) -> Feed:
        described, arrays = [], []
        for source in self._inputs:
            column = ready[source] if source in ready else table.columns[source.column]
            array: NDArray[Any]
            if isinstance(column, Text):
                array = np.asarray(column.codes, np.int32)
                kind, code = CODES, wanted_code(source, column)
            else:
                array = np.asarray(column, None if column.dtype in KINDS else np.float64)
                kind, code = KINDS[array.dtype], 0
            if array.shape != (table.n_rows,):  # the interpreter would read past its end
                raise ValueError(f"column {source.column!r} must hold one value in each row")
            described.append((array.ctypes.data, array.strides[0], kind, code))
            arrays.append(array)
        return Feed(table.n_rows, np.array(described, np.int64), arrays)

    def _only_row(self, source: FrameSource, cells: list[Any]) -> Feed:
        """Reading a column costs more than predicting a row, so plain cells are taken as such."""
        used, tests = self._model.used_columns, []
        for at, words in self._words_at.items():
            word, cells[at] = _word(source, used[at], cells[at]), None
            tests += [word == each for each in words]
        if _PLAIN_NUMBERS.issuperset(map(type, cells)):
            with suppress(OverflowError):
                return _from_matrix(np.array([cells + tests], np.float64), self._in_row)
        numbers = [_number(source, name, cell) for name, cell in zip(used, cells, strict=True)]
        return _from_matrix(np.array([numbers + tests], np.float64), self._in_row)


def _word(source: FrameSource, name: str, cell: Any) -> str | None:
    if cell is None or type(cell) in (str, np.str_):  # an enum's text may not be its value
        return cell or None
    if type(cell) is float and cell != cell:
        return None
    text = source.read([name], text=[name]).texts[name]
    return (*text.categories, None)[text.codes[0]]


def _number(source: FrameSource, name: str, cell: Any) -> Any:
    if type(cell) in _PLAIN_NUMBERS and not (type(cell) is int and cell.bit_length() > 64):
        return cell
    return np.asarray(source.read([name], numeric=[name]).columns[name]).item()


def _from_matrix(matrix: NDArray[Any], positions: NDArray[np.int64]) -> Feed:
    columns = np.empty((len(positions), 4), np.int64)
    columns[:] = matrix.ctypes.data, matrix.strides[0], KINDS[matrix.dtype], 0
    columns[:, 0] += positions * matrix.strides[1]
    return Feed(len(matrix), columns, matrix)
