"""Decompressing, but not a small file that would fill the memory."""

import bz2
import io
import lzma
import re
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

from isal import igzip, isal_zlib

from parallelgp.data.limits import FREELY_UNPACKED, MAX_COMPRESSION
from parallelgp.errors import InputError

DAMAGE: tuple[Any, ...] = (EOFError, OSError, lzma.LZMAError, zlib.error, isal_zlib.error)

_COMPRESSIONS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", igzip.open),  # three times as fast as the standard library's
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\x00", lzma.open),
}
_CHUNK_BYTES = 1 << 22


def check_unpacked(path: Path, unpacked: int, packed: int) -> None:
    if unpacked > max(FREELY_UNPACKED, MAX_COMPRESSION * packed):
        raise InputError(
            f"{path} unpacks to over {FREELY_UNPACKED >> 20} MiB and over {MAX_COMPRESSION} times "
            "its size, which is the limit; if it is a real table, save it as plain text"
        )


def unpack(stream: IO[bytes], check: Callable[[int], None]) -> bytes:
    """`check` is given the size so far, since the size that a file states may be false."""
    unpacked = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        unpacked.write(chunk)
        check(unpacked.tell())
    return unpacked.getvalue()


def uncompressed(content: bytes, path: Path) -> bytes:
    name = next((n for n, (start, _) in _COMPRESSIONS.items() if re.match(start, content)), "")
    if not name:
        return content
    packed = io.BytesIO(content)
    try:
        stream = _COMPRESSIONS[name][1](packed)
        return unpack(stream, lambda size: check_unpacked(path, size, packed.tell()))
    except DAMAGE:
        raise InputError(f"{path} is a truncated or damaged {name} file") from None
