"""Parquet files, and the index that pandas leaves in them."""

import json
import re
from functools import partial
from pathlib import Path

import polars as pl

from parallelgp.data.stored.scanned import scanned_table
from parallelgp.data.stored.source import StoredTable

_UNNAMED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def open_table(file: Path, part: str) -> StoredTable:
    return scanned_table("Parquet", pl.scan_parquet, file, part, partial(_index_first, file))


def _index_first(file: Path, written: list[str]) -> tuple[list[str], list[str]]:
    """pandas stores its index last, where it would be taken for the labels."""
    with file.open("rb") as stream:
        index = _pandas_index(pl.read_parquet_metadata(stream))
    kept = [name for name in written if not _UNNAMED_INDEX.fullmatch(name)]
    notes = ["pandas' unnamed index is not read"] if kept != written else []
    return sorted(kept, key=lambda name: name not in index), notes


def _pandas_index(metadata: dict[str, str]) -> list[object]:
    try:
        return list(json.loads(metadata["pandas"])["index_columns"])
    except (KeyError, TypeError, ValueError):
        return []
