"""A text file, gzipped or not, as lines."""

import gzip
import io
import zlib
from pathlib import Path

import polars as pl

from parallelgp.errors import InputError

# Text never holds these control characters, so they can stand in for separators and line ends.
CELL_END = "\x1f"
RECORD_END = "\x1e"

_GZIP_MAGIC = b"\x1f\x8b"
_CHUNK_CHARACTERS = 1 << 22


def read_lines(path: Path) -> pl.Series:
    not_text = f"{path} is not UTF-8 text; save it as CSV with the UTF-8 encoding"
    chunks: list[pl.Series] = []
    try:
        with path.open("rb") as file:
            stream = gzip.GzipFile(fileobj=file) if file.peek().startswith(_GZIP_MAGIC) else file
            with io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
                while lines := text.readlines(_CHUNK_CHARACTERS):
                    chunk = pl.Series(lines).str.strip_suffix("\n")
                    binary = chunk.str.contains(f"[\\x00{CELL_END}{RECORD_END}]")
                    if binary.any():
                        line = sum(map(len, chunks)) + binary.arg_true()[0] + 1
                        raise InputError(f"{not_text} (line {line} has a control character)")
                    chunks.append(chunk)
    except UnicodeDecodeError:
        raise InputError(not_text) from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is a truncated or damaged gzip file") from None
    except FileNotFoundError:
        raise InputError(f"{path} does not exist") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder, not a data file") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    return pl.concat(chunks) if chunks else pl.Series(dtype=pl.String)
