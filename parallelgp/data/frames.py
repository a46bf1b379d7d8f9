"""Arrays, mappings and data frames as sources. Neither pandas nor Polars is imported."""

from collections.abc import Callable, Collection, Mapping, Sequence, Set, Sized
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.limits import MAX_COLUMNS, check_limit
from parallelgp.data.names import distinct_names, locate
from parallelgp.data.repeats import FEWEST_ROWS, repeated_text
from parallelgp.data.table import Column, Table
from parallelgp.data.values import as_array, looks_numeric, to_numbers, to_text
from parallelgp.errors import InputError

_CATEGORICAL_DTYPES = {"CategoricalDtype", "Categorical", "Enum"}  # of pandas and Polars


@dataclass(frozen=True)
class FrameSource:
    positions: dict[str, int]
    n_rows: int
    column_at: Callable[[int], Any]  # lazy, so that columns nobody reads cost nothing
    first_row: Callable[[Sequence[int]], Sequence[Any]] | None = None  # its cells at some positions
    clean: bool = False  # every column is known to be floats with no infinity
    notes: tuple[str, ...] = ()
    on_disk = False

    @property
    def names(self) -> Sequence[str]:
        return tuple(self.positions)

    def read(
        self,
        names: Sequence[str],
        rows: slice = slice(None),
        *,
        text: Collection[str] = (),
        numeric: Collection[str] = (),
    ) -> Table:
        text, numeric = set(text), set(numeric)
        columns: dict[str, Column] = {}
        n_rows = len(range(self.n_rows)[rows])
        is_long = n_rows >= FEWEST_ROWS
        for name, position in locate(names, self.positions, "the data").items():
            given = self.column_at(position)
            if self.clean and name not in text:
                columns[name] = given[rows]
                continue
            if name in text and is_long and (coded := repeated_text(given, rows, name)):
                columns[name] = coded
                continue
            values = as_array(given)
            if values.shape != (self.n_rows,):
                raise InputError(f"column {name!r} must hold one value in each row")
            categorical = type(getattr(given, "dtype", None)).__name__ in _CATEGORICAL_DTYPES
            if name in text or (name not in numeric and (categorical or not looks_numeric(values))):
                columns[name] = to_text(values[rows], name)
            else:
                columns[name] = to_numbers(_unboxed(values[rows]), name)
        return Table(columns, n_rows)


def _unboxed(values: NDArray[Any]) -> NDArray[Any]:
    """Objects as floats, if NumPy can convert them all, which is far quicker than cell by cell."""
    if values.dtype == object:
        with suppress(TypeError, ValueError, OverflowError):
            return values.astype(np.float64)
    return values


def as_source(data: Any, names: Sequence[str] | None = None) -> FrameSource:
    """`names` is for data whose columns have none of their own. It defaults to x0, x1, ..."""
    if hasattr(type(data), "toarray"):
        raise InputError("sparse data is not supported; convert it with .toarray()")
    if isinstance(data, np.ndarray) and data.dtype.names:
        data = {name: data[name] for name in data.dtype.names}
    elif hasattr(type(data), "column_names") and hasattr(data, "columns"):  # Arrow
        data = dict(zip(distinct_names(data.column_names), data.columns, strict=True))
    if isinstance(data, Mapping):
        return _from_mapping(data)
    if hasattr(data, "iloc") and hasattr(data, "columns"):
        labels = data.columns.tolist()
        unnamed = labels == list(range(len(labels)))
        positions = _name_by_position(len(labels), names) if unnamed else _positions(labels)
        first_row = partial(_first_of_pandas, data)
        if data.columns.is_unique:  # several times quicker than iloc
            return FrameSource(positions, len(data), lambda at: data[labels[at]], first_row)
        return FrameSource(positions, len(data), lambda at: data.iloc[:, at], first_row)
    if hasattr(data, "to_series") and hasattr(data, "columns"):
        first_row = partial(_first_of_polars, data)
        return FrameSource(_positions(data.columns), len(data), data.to_series, first_row)
    return _from_rows(data, names)


def _first_of_pandas(frame: Any, positions: Sequence[int]) -> Sequence[Any]:
    if array_at := getattr(frame, "_get_column_array", None):  # private, but twice as quick
        return [array_at(position)[0] for position in positions]
    return [frame.iat[0, position] for position in positions]


def _first_of_polars(frame: Any, positions: Sequence[int]) -> Sequence[Any]:
    row = frame.row(0)
    return [row[position] for position in positions]


def _first_of_matrix(matrix: NDArray[Any], positions: Sequence[int]) -> Sequence[Any]:
    cells = matrix[0].take(positions)
    return cells.tolist() if cells.dtype.kind in "biufUO" else list(cells)  # or a date is an int


def _from_mapping(data: Mapping[Any, Any]) -> FrameSource:
    columns = list(data.values())
    for name, column in data.items():
        if type(column) is not list and not _is_column(column):
            raise InputError(f"column {name!r} must be a list or array with a value for each row")
        if len(column) != len(columns[0]):
            raise InputError(
                f"column {name!r} has {len(column):,} values, "
                f"but {next(iter(data))!r} has {len(columns[0]):,}"
            )

    def column_at(position: int) -> Any:
        column = columns[position]
        if hasattr(column, "combine_chunks"):  # or Arrow loses the nulls among its categories
            column = column.combine_chunks()
        return np.asarray(column) if hasattr(column, "to_pylist") else column

    def first_row(positions: Sequence[int]) -> Sequence[Any]:
        return [next(iter(columns[position])) for position in positions]

    n_rows = len(columns[0]) if data else 0
    return FrameSource(_positions(list(data)), n_rows, column_at, first_row)


def _is_column(column: Any) -> bool:
    """Going through a mapping or a frame would give its keys for cells."""
    if hasattr(column, "ndim"):
        return bool(column.ndim == 1)
    return isinstance(column, Sized) and not isinstance(column, str | bytes | Mapping | Set)


def _from_rows(data: Any, names: Sequence[str] | None) -> FrameSource:
    matrix: NDArray[Any] = as_array(data)
    if matrix.ndim != 2:
        raise InputError(
            f"expected a 2-D table with rows of equal length, but got shape {matrix.shape}. "
            "Reshape your data to rows by columns"
        )
    clean = matrix.dtype in (np.float32, np.float64) and not np.isinf(matrix).any()
    positions = _name_by_position(matrix.shape[1], names)
    first_row = partial(_first_of_matrix, matrix)
    return FrameSource(positions, len(matrix), matrix.T.__getitem__, first_row, clean)


def unnamed_columns(count: int) -> tuple[str, ...]:
    return tuple(f"x{position}" for position in range(count))


def _name_by_position(width: int, names: Sequence[str] | None) -> dict[str, int]:
    if names is not None and len(names) != width:
        raise InputError(f"the data has {width:,} columns, but {len(names):,} are expected")
    return _positions(unnamed_columns(width) if names is None else names)


def _positions(labels: Sequence[Any]) -> dict[str, int]:
    check_limit("the data", len(labels), "columns", MAX_COLUMNS)
    return _distinct_names(tuple(map(str, labels)))


_distinct_names = lru_cache(maxsize=4)(distinct_names)  # single rows come with the same names
