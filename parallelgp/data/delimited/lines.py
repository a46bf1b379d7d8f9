"""A text file, compressed or not, as lines."""

import io
from itertools import islice
from pathlib import Path

import polars as pl

from parallelgp.data.unpacking import uncompressed
from parallelgp.errors import InputError

# Text never holds these control characters, so they can stand in for separators and line ends.
CELL_END = "\x1f"
RECORD_END = "\x1e"

DOS_END_OF_FILE = "\x1a"
_CHUNK_CHARACTERS = 1 << 22


def read_content(path: Path) -> bytes:
    try:
        return uncompressed(path.read_bytes(), path)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, not a data file") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def split_lines(path: Path, content: bytes) -> pl.Series:
    not_text = f"{path} is not UTF-8 text; save it as CSV with the UTF-8 encoding"
    text, chunks = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig"), list[pl.Series]()
    try:
        while lines := text.readlines(_CHUNK_CHARACTERS):
            chunk = pl.Series(lines).str.strip_chars_end("\n" + DOS_END_OF_FILE)
            binary = chunk.str.contains(f"[\\x00{CELL_END}{RECORD_END}]")
            if binary.any():
                line = sum(map(len, chunks)) + binary.arg_true()[0] + 1
                raise InputError(f"{not_text} (line {line} has a control character)")
            chunks.append(chunk)
    except UnicodeDecodeError:
        raise InputError(not_text) from None
    return pl.concat(chunks) if chunks else pl.Series(dtype=pl.String)


def opening(lines: pl.Series) -> str:
    """The first lines that are neither blank nor comments, without padding."""
    used = (line for line in map(str.strip, lines.head(10_000)) if line and line[0] not in "#%")
    return "".join(f"{line}\n" for line in islice(used, 20))
