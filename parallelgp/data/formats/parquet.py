"""One Parquet file."""

from collections.abc import Sequence
from pathlib import Path

from parallelgp.data.stored.source import StoredSource
from parallelgp.data.table import Source

SIGNATURE = rb"PAR[1E][\x00-\x08\x0e-\x1f]"  # a CSV header may start with PAR1 too


def open_file(file: Path, part: str, expected: Sequence[str]) -> Source:
    from parallelgp.data.stored.parquet import open_table

    return StoredSource("Parquet", open_table, file, part)
