"""LIBSVM and SVMlight."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from parallelgp.data.table import Source

if TYPE_CHECKING:
    import polars as pl

OPENING = (
    r"([\d.+-]+( qid:\d+)?\n)*(([\w.+-]+|\d+(,\d+)+)[ \t]+)?(qid:\d+[ \t]+)?"
    r"(\d+:[\w.+?-]++[ \t]*)+(#.*)?\n"
)


def parse(path: Path, lines: "pl.Series", expected: Sequence[str]) -> Source:
    from parallelgp.data.parsed.libsvm import read_libsvm

    return read_libsvm(path, lines, expected)


def parse_whole(
    path: Path, content: bytes, head: "pl.Series", expected: Sequence[str]
) -> Source | None:
    from parallelgp.data.parsed.libsvm import read_regular_libsvm

    return read_regular_libsvm(path, content, expected)
