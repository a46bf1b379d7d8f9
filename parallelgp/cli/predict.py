"""Label the rows of a table with a model, as CSV."""

from __future__ import annotations

import argparse
import io
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from parallelgp.cli.destination import add_model_and_out, check_destination, deliver

if TYPE_CHECKING:
    from parallelgp.data.table import Table
    from parallelgp.model.model import Model

CHUNK_CELLS = 1 << 20
# Leading apostrophes are looked through, so that a guarded label cannot equal another label.
FORMULA_START = re.compile(r"['\s]*[=+\-@]")
NUMBER_OR_SIGNS = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]+")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_out(parser)
    parser.add_argument("data", metavar="DATA", type=Path, help="a table with the model's columns")


def run(arguments: argparse.Namespace) -> int:
    from parallelgp.data.sources import file_of, open_source, read_in_blocks
    from parallelgp.model.storage import load_model, model_file

    model = load_model(arguments.model)
    check_destination(arguments.out, model_file(arguments.model), file_of(arguments.data))
    source = open_source(arguments.data)
    tables = read_in_blocks(source, model.read)
    first = next(tables)  # most bad input shows here, before anything is printed
    notes = list(source.notes)
    if guarded := [label for label in map(str, model.classes) if spreadsheet_safe(label) != label]:
        notes.append(
            f"labels such as {guarded[0]!r} are written after an apostrophe,"
            " so that a spreadsheet does not run them as formulas"
        )
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    deliver(arguments.out, _csv_chunks(model, chain([first], tables)))
    return 0


def spreadsheet_safe(label: str) -> str:
    """The label, after an apostrophe if a spreadsheet would take it for a formula."""
    is_formula = FORMULA_START.match(label) and not NUMBER_OR_SIGNS.fullmatch(label)
    return f"'{label}" if is_formula else label


def _csv_chunks(model: Model, tables: Iterable[Table]) -> Iterator[bytes]:
    import polars as pl

    from parallelgp.model import rule

    labels = pl.Series("prediction", [spreadsheet_safe(str(label)) for label in model.classes])
    headings = [f"p_{label}" for label in model.classes]
    step = max(1, CHUNK_CELLS // len(headings))
    parts = (
        table.take(slice(start, start + step))
        for table in tables
        for start in range(0, table.n_rows, step)
    )
    for index, part in enumerate(parts):
        scores = model.class_scores(part).T
        probabilities = map(pl.Series, headings, rule.softmax(scores))
        frame = pl.DataFrame([labels.gather(rule.winners(scores)), *probabilities])
        chunk = io.BytesIO()
        frame.write_csv(chunk, include_header=index == 0)
        yield chunk.getvalue()
