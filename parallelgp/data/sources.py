"""Opening a data file with the reader for its format."""

from pathlib import Path

from parallelgp.data.table import Source


def open_source(path: Path) -> Source:
    # Imported here so that a process that parses no file does not load Polars.
    from parallelgp.data.delimited.source import DelimitedSource

    return DelimitedSource(Path(path))
