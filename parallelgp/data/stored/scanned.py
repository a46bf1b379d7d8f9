"""Any format that Polars can scan. It decodes only the columns and rows that are asked for."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from parallelgp.data.stored.source import Cells, StoredTable
from parallelgp.data.table import Text
from parallelgp.errors import InputError

_OTHER_TYPES = (pl.String, pl.Categorical, pl.Enum, pl.Binary, pl.Boolean, pl.Null)


def scanned_table(
    format_name: str,
    scan: Callable[..., pl.LazyFrame],
    file: Path,
    part: str,
    arrange: Callable[[list[str]], tuple[list[str], list[str]]] = lambda written: (written, []),
) -> StoredTable:
    """`scan` is such as `pl.scan_parquet`. `arrange` gives the columns to offer, and any notes."""
    if part:
        raise InputError(f"a {format_name} file holds one table, so there is no {part!r} in it")
    with _explained(format_name):
        # The path is absolute, or Polars would expand a leading ~.
        frame = scan(file.absolute(), glob=False, hive_partitioning=False)
        written = frame.collect_schema().names()
        n_rows = frame.select(pl.len()).collect().item()
        names, notes = arrange(written)
    place = {name: position for position, name in enumerate(written)}

    def fetch(positions: Sequence[int], rows: slice) -> list[Cells]:
        wanted = pl.nth([place[names[position]] for position in positions])  # a name may be a regex
        with _explained(format_name):
            block = frame.slice(rows.start, rows.stop - rows.start).select(wanted).collect()
            return [_cells(series) for series in block]

    return StoredTable(names, n_rows, fetch, notes)


@contextmanager
def _explained(format_name: str) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"it is a damaged or unsupported {format_name} file: {error}") from None


def _cells(series: pl.Series) -> Cells:
    # Without its name, which Polars would take for a regex if it looked like one.
    name, kind, series = series.name, series.dtype, series.alias("")
    if not (kind.is_numeric() or kind.is_temporal() or kind in _OTHER_TYPES):
        raise InputError(f"column {name!r} holds {kind}; store one number or word in each cell")
    if kind.is_decimal():  # by way of its digits, to round as a delimited file does
        return series.cast(pl.String).cast(pl.Float64).to_numpy()
    if kind.is_integer() or kind == pl.Boolean:
        if not series.has_nulls():
            return series.to_numpy()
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
