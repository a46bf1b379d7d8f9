"""Opening a data file with the reader for its format, which its first bytes or lines tell."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, TypeVar

from parallelgp.data.formats import FORMATS
from parallelgp.data.recased import recased
from parallelgp.data.table import Source, row_blocks
from parallelgp.errors import InputError

if TYPE_CHECKING:
    import polars as pl

Block = TypeVar("Block")

_SIGNATURE_BYTES = 8192
_TIFF_STARTS = b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"


def open_source(path: Path, expected: Sequence[str] = ()) -> Source:
    """`expected` are a model's columns, for a file that does not name them just so."""
    return recased(_open(Path(path), expected), expected)


def _open(path: Path, expected: Sequence[str]) -> Source:
    file = file_of(path)
    start = _first_bytes(file)
    if start.startswith(_TIFF_STARTS):
        raise InputError(
            f"{file} is a scene, not a table: train on it with --labels, or map it with predict"
        )
    for module in FORMATS.values():
        if hasattr(module, "SIGNATURE") and re.match(module.SIGNATURE, start, re.DOTALL):
            return module.open_file(file, "/".join(path.relative_to(file).parts), expected)
    return _open_text(path, expected)


def _open_text(path: Path, expected: Sequence[str]) -> Source:
    # Imported here so that a process that parses no file does not load Polars.
    from parallelgp.data.delimited.grid import Grid, delimited_grid
    from parallelgp.data.delimited.lines import opening, read_content, split_lines
    from parallelgp.data.delimited.records import read_records
    from parallelgp.data.delimited.regular import head_of, regular_grid
    from parallelgp.data.delimited.source import DelimitedSource

    def grid_of(lines: "pl.Series") -> Grid:
        return delimited_grid(path, read_records(path, lines), expected)

    content = read_content(path)
    head = split_lines(path, head_of(content))
    if module := _text_format(opening(head)):
        parse_whole = getattr(module, "parse_whole", None)
        if parse_whole and (source := parse_whole(path, content, head, expected)):
            return source
    elif grid := regular_grid(content, head, grid_of):
        return DelimitedSource(path, grid)
    lines = head if len(head_of(content)) == len(content) else split_lines(path, content)
    del content  # it is as large as the table
    if module := _text_format(opening(lines)):
        return module.parse(path, lines, expected)
    return DelimitedSource(path, grid_of(lines))


def _text_format(opening: str) -> ModuleType | None:
    texts = (module for module in FORMATS.values() if hasattr(module, "OPENING"))
    return next((module for module in texts if re.match(module.OPENING, opening)), None)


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
