"""Weka's ARFF, and KEEL's dialect of it."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from parallelgp.data.table import Source

if TYPE_CHECKING:
    import polars as pl

OPENING = r"(?i)(.*\n)*@(relation|attribute)\s"


def parse(path: Path, lines: "pl.Series", expected: Sequence[str]) -> Source:
    from parallelgp.data.parsed.arff import read_arff

    return read_arff(path, lines)


def parse_whole(
    path: Path, content: bytes, head: "pl.Series", expected: Sequence[str]
) -> Source | None:
    from parallelgp.data.parsed.arff import read_regular_arff

    return read_regular_arff(path, content, head)
