"""Parquet files. Polars decodes only the columns and row groups that are asked for."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from parallelgp.data.stored.source import Cells, StoredSource, StoredTable
from parallelgp.data.table import Text
from parallelgp.errors import InputError

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")
_OTHER_TYPES = (pl.String, pl.Categorical, pl.Enum, pl.Binary, pl.Boolean, pl.Null)


def open_file(file: Path, part: str, expected: Sequence[str]) -> StoredSource:
    return StoredSource("Parquet", file, part)


def open_table(file: Path, part: str) -> StoredTable:
    if part:
        raise InputError(f"a Parquet file holds one table, so there is no {part!r} in it")
    path = file.absolute()  # or Polars would expand a leading ~
    with _explained():
        frame = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        written = frame.collect_schema().names()
        n_rows = frame.select(pl.len()).collect().item()
        with path.open("rb") as stream:
            index = _pandas_index(pl.read_parquet_metadata(stream))
    # pandas stores its index last, where it would be taken for the labels.
    kept = [name for name in written if not _UNNAMED_INDEX.fullmatch(name)]
    names = sorted(kept, key=lambda name: name not in index)
    notes = ["pandas' unnamed index is not read"] if kept != written else []
    place = {name: position for position, name in enumerate(written)}

    def fetch(positions: Sequence[int], rows: slice) -> list[Cells]:
        wanted = pl.nth([place[names[position]] for position in positions])  # a name may be a regex
        with _explained():
            block = frame.slice(rows.start, rows.stop - rows.start).select(wanted).collect()
            return [_cells(series) for series in block]

    return StoredTable(names, n_rows, fetch, notes)


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"it is a damaged or unsupported Parquet file: {error}") from None


def _pandas_index(metadata: dict[str, str]) -> list[object]:
    try:
        return list(json.loads(metadata["pandas"])["index_columns"])
    except (KeyError, TypeError, ValueError):
        return []


def _cells(series: pl.Series) -> Cells:
    # Without its name, which Polars would take for a regex if it looked like one.
    name, kind, series = series.name, series.dtype, series.alias("")
    if not (kind.is_numeric() or kind.is_temporal() or kind in _OTHER_TYPES):
        raise InputError(f"column {name!r} holds {kind}; store one number or word in each cell")
    if kind.is_decimal():  # by way of its digits, to round as a delimited file does
        return series.cast(pl.String).cast(pl.Float64).to_numpy()
    if kind.is_integer() or kind == pl.Boolean:
        filled = series.fill_null(strategy="zero").to_numpy()
        return np.ma.masked_array(filled, series.is_null().to_numpy())
    if kind.is_float() or kind == pl.Binary:
        return series.to_numpy()
    if kind == pl.Null:
        return np.full(len(series), np.nan)
    if kind.is_temporal():  # without a fraction or a time of day that is all zeros
        series = series.dt.to_string().str.replace(r"( 00:00:00)?\.0+$|\.0+([+-])", "$2")
    words = series.cast(pl.String)
    categories = words.drop_nulls().unique().sort()
    codes = words.cast(pl.Enum(categories)).to_physical().cast(pl.Int32).fill_null(-1)
    return Text(codes.to_numpy(), tuple(categories.to_list()))
