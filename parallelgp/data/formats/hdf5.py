"""HDF5, in several layouts."""

from collections.abc import Sequence
from pathlib import Path

from parallelgp.data.stored.source import StoredSource
from parallelgp.data.table import Source

SIGNATURE = rb"(|.{512}|.{1024}|.{2048}|.{4096})\x89HDF\r\n\x1a\n"  # after any user block


def open_file(file: Path, part: str, expected: Sequence[str]) -> Source:
    from parallelgp.data.stored.hdf5 import open_table

    return StoredSource("HDF5", open_table, file, part)
