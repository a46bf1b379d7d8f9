"""Writing some of a table's columns as CSV, with their cells as they were."""

import io
import sys
from collections.abc import Collection, Iterator, Sequence

import polars as pl

from parallelgp.cli.predict import spreadsheet_safe
from parallelgp.data.spelling import AS_WRITTEN, as_number
from parallelgp.data.table import Source, row_blocks


def reduced_csv(source: Source, names: Sequence[str], numeric: Collection[str]) -> Iterator[bytes]:
    """Outside the `numeric` columns, a cell that a spreadsheet would run gets an apostrophe."""
    guarded: list[str] = []

    def safe(cell: str) -> str:
        written = spreadsheet_safe(cell) if as_number(cell) is None else cell
        if written != cell and not guarded:
            guarded.append(cell)
        return written

    yield _csv([pl.Series([safe(name)]) for name in names])
    blocks = row_blocks(range(source.n_rows), len(names)) if source.on_disk else [slice(None)]
    for rows in blocks:
        texts = source.read(names, rows, text=dict.fromkeys(names, AS_WRITTEN)).texts
        columns = []
        for name in names:
            cells = texts[name].categories if name in numeric else map(safe, texts[name].categories)
            columns.append(pl.Series([*cells, None], dtype=pl.String).gather(texts[name].codes))
        yield _csv(columns)
    for cell in guarded:
        print(
            f"note: text such as {cell!r} is written after an apostrophe, so that a spreadsheet"
            " does not run it as a formula",
            file=sys.stderr,
        )


def _csv(columns: Sequence[pl.Series]) -> bytes:
    chunk = io.BytesIO()
    pl.DataFrame({str(at): each for at, each in enumerate(columns)}).write_csv(
        chunk, include_header=False
    )
    return chunk.getvalue()
