"""Opening a data file with the reader for its format, which its first bytes tell."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from parallelgp.data.stored.source import StoredSource
from parallelgp.data.table import Reader, Source, Table, row_blocks

# A module of `stored` for each signature. Any other file is delimited text.
FORMATS = {
    "hdf5": rb"(|.{512}|.{1024}|.{2048}|.{4096})\x89HDF\r\n\x1a\n",  # after any user block
    "parquet": rb"PAR[1E][\x00-\x08\x0e-\x1f]",  # a CSV header may start with PAR1 too
}
_SIGNATURE_BYTES = 8192


def open_source(path: Path) -> Source:
    file = file_of(path)
    start = _first_bytes(file)
    for name, signature in FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            return StoredSource(name, file, "/".join(Path(path).relative_to(file).parts))
    # Imported here so that a process that parses no file does not load Polars.
    from parallelgp.data.delimited.source import DelimitedSource

    return DelimitedSource(Path(path))


def file_of(path: Path) -> Path:
    """A path may go on inside a file, to one of its tables: `data.h5/train`."""
    return next(filter(os.path.isfile, Path(path).parents), Path(path))


def read_in_blocks(source: Source, read: Reader) -> Iterator[Table]:
    if not source.on_disk:
        yield read(source, slice(None))
        return
    for rows in row_blocks(range(source.n_rows), len(source.names)):
        yield read(source, rows)


def _first_bytes(file: Path) -> bytes:
    """None of a pipe, which can be read only once. The text reader explains any failure."""
    try:
        if not file.is_file():
            return b""
        with file.open("rb") as stream:
            return stream.read(_SIGNATURE_BYTES)
    except OSError:
        return b""
