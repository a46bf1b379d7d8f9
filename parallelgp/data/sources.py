"""Opening a data file with the reader for its format, which its first bytes or lines tell."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import TypeVar

from parallelgp.data.recased import recased
from parallelgp.data.table import Source, row_blocks
from parallelgp.errors import InputError

Block = TypeVar("Block")

# Modules with `open_file(file, part, expected)`, by the file's first bytes.
BINARY_FORMATS = {
    "stored.hdf5": rb"(|.{512}|.{1024}|.{2048}|.{4096})\x89HDF\r\n\x1a\n",  # after any user block
    "stored.parquet": rb"PAR[1E][\x00-\x08\x0e-\x1f]",  # a CSV header may start with PAR1 too
    "parsed.workbook": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
}
# Modules with `parse(path, lines, expected)`, by the first lines that are not comments.
TEXT_FORMATS = {
    "parsed.arff": r"(?i)(.*\n)*@(relation|attribute)\s",
    "parsed.libsvm": r"([\d.+-]+( qid:\d+)?\n)*(([\w.+-]+|\d+(,\d+)+)[ \t]+)?(qid:\d+[ \t]+)?"
    r"(\d+:[\w.+?-]++[ \t]*)+(#.*)?\n",
    "delimited.source": "",
}
_SIGNATURE_BYTES = 8192
_TIFF_STARTS = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"


def open_source(path: Path, expected: Sequence[str] = ()) -> Source:
    """`expected` are a model's columns, for a file that does not name them just so."""
    return recased(_open(path, expected), expected)


def _open(path: Path, expected: Sequence[str]) -> Source:
    file = file_of(path)
    start = _first_bytes(file)
    if start.startswith(_TIFF_STARTS):
        raise InputError(
            f"{file} is a scene, not a table: train on it with --labels, or map it with predict"
        )
    for module, signature in BINARY_FORMATS.items():
        if re.match(signature, start, re.DOTALL):
            part = "/".join(Path(path).relative_to(file).parts)
            return import_module(f"{__package__}.{module}").open_file(file, part, expected)
    # Imported here so that a process that parses no file does not load Polars.
    from parallelgp.data.delimited.lines import opening, read_lines

    lines = read_lines(Path(path))
    text = opening(lines)
    module = next(name for name, signature in TEXT_FORMATS.items() if re.match(signature, text))
    return import_module(f"{__package__}.{module}").parse(Path(path), lines, expected)


def is_tiff(path: Path) -> bool:
    return _first_bytes(path).startswith(_TIFF_STARTS)


def file_of(path: Path) -> Path:
    """A path may go on inside a file, to one of its tables: `data.h5/train`."""
    return next(filter(os.path.isfile, Path(path).parents), Path(path))


def read_in_blocks(source: Source, read: Callable[[Source, slice], Block]) -> Iterator[Block]:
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
