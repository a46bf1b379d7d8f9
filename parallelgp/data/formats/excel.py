"""A sheet of an `.xlsx` or `.xls` workbook."""

from collections.abc import Sequence
from pathlib import Path

from parallelgp.data.table import Source

SIGNATURE = rb"PK\x03\x04|\xd0\xcf\x11\xe0"


def open_file(file: Path, part: str, expected: Sequence[str]) -> Source:
    from parallelgp.data.parsed.workbook import read_workbook

    return read_workbook(file, part, expected)
