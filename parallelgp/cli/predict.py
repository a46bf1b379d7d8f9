"""Label the rows of a table with a model, as CSV, or the pixels of a scene, as a GeoTIFF."""

from __future__ import annotations

import argparse
import io
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from parallelgp.cli.destination import add_model_and_out, check_destination, deliver
from parallelgp.config import parse_settings
from parallelgp.errors import InputError

if TYPE_CHECKING:
    import polars as pl

    from parallelgp.data.table import Source, Table, Text
    from parallelgp.model.model import Model

CHUNK_CELLS = 1 << 20
MAP_THREADS = 4  # by default; they share Python's lock, and each holds a window
STALE_SIDECARS = ".aux.xml", ".ovr", ".msk"  # a viewer would show these in place of the new map
GEOTIFF_SUFFIXES, CSV_SUFFIXES = {".tif", ".tiff"}, {".csv", ".txt"}
FORMAT_SUFFIXES = {
    *GEOTIFF_SUFFIXES,
    *CSV_SUFFIXES,
    *(".png", ".jpg", ".jpeg", ".jp2", ".gif", ".bmp", ".webp", ".pgm", ".ppm", ".svg", ".pdf"),
    *(".asc", ".geojson", ".gpkg", ".hdf", ".img", ".kml", ".kmz", ".nc", ".shp", ".vrt", ".zarr"),
    *(".arff", ".arrow", ".feather", ".h5", ".hdf5", ".mat", ".npy", ".npz", ".parquet", ".pkl"),
    *(".db", ".html", ".json", ".jsonl", ".ods", ".sqlite", ".tsv", ".xls", ".xlsx", ".xml"),
    *(".bz2", ".gz", ".xz", ".zip", ".zst"),
}
# Leading apostrophes are looked through, so that a guarded label cannot equal another label.
FORMULA_START = re.compile(r"['\s]*[=+\-@]")
NUMBER_OR_SIGNS = re.compile(r"[+-](\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|[+-]+")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_out(parser)
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        help="a table with the model's columns, or a GeoTIFF scene",
    )
    parser.add_argument(
        "--id",
        metavar="NAMES",
        default="",
        help="columns to copy to the output, by name or position",
    )
    parser.add_argument(
        "--bands",
        metavar="NAMES",
        help="for a scene: the band for each of the model's columns, by description or position",
    )
    parser.add_argument(
        "--threads",
        metavar="N",
        help=f"for a scene: cores to use (default: all, up to {MAP_THREADS})",
    )


def run(arguments: argparse.Namespace) -> int:
    from parallelgp.data.inputs import note_near_misses
    from parallelgp.data.sources import file_of, is_tiff, open_source, read_in_blocks
    from parallelgp.data.spelling import AS_WRITTEN
    from parallelgp.model.storage import load_model, model_file

    model = load_model(arguments.model)
    check_destination(arguments.out, model_file(arguments.model), file_of(arguments.data))
    if is_tiff(arguments.data):
        return _draw_map(model, arguments)
    if arguments.bands or arguments.threads:
        raise InputError(f"--bands and --threads are for a GeoTIFF, which {arguments.data} is not")
    if _names_another_format(arguments.out, CSV_SUFFIXES):
        raise InputError("a table's predictions are CSV; name them, as in --out predictions.csv")
    source = open_source(arguments.data, model.columns)
    ids = _id_columns(source.names, arguments.id)

    def read(source: Source, rows: slice) -> tuple[Table, Table]:
        return source.read(ids, rows, text=dict.fromkeys(ids, AS_WRITTEN)), model.read(source, rows)

    blocks = read_in_blocks(source, read)
    first = next(blocks)  # most bad input shows here, before anything is printed
    notes = [*source.notes[1:], *note_near_misses(first[1], model.inputs)]
    id_cells = (cell for column in first[0].texts.values() for cell in column.categories)
    for kind, cells in ("labels", map(str, model.classes)), ("ids", chain(ids, id_cells)):
        if guarded := next((cell for cell in cells if spreadsheet_safe(cell) != cell), None):
            notes.append(
                f"{kind} such as {guarded!r} are written after an apostrophe,"
                " so that a spreadsheet does not run them as formulas"
            )
    for note in notes:
        print(f"note: {note}", file=sys.stderr)
    deliver(arguments.out, _csv_chunks(model, ids, chain([first], blocks)))
    return 0


def _draw_map(model: Model, arguments: argparse.Namespace) -> int:
    from parallelgp.data.raster.opening import sidecars
    from parallelgp.data.raster.scene import open_scene
    from parallelgp.maps.bands import match_bands
    from parallelgp.maps.drawing import Drawing
    from parallelgp.parallel.environment import launched_as
    from parallelgp.parallel.group import Group
    from parallelgp.parallel.nodes import usable_cores

    out, inputs = arguments.out, [arguments.data, *sidecars(arguments.data).values()]
    if out is None or _names_another_format(out, GEOTIFF_SUFFIXES):
        raise InputError("a scene's map is a GeoTIFF; name it, as in --out map.tif")
    if arguments.id:
        raise InputError("--id is for a table; a map's pixels keep their places")
    check_destination(out, *inputs)
    cores = math.ceil(usable_cores(Group()))
    threads = parse_settings({"threads": arguments.threads}).get("threads", min(cores, MAP_THREADS))
    if launched_as()[0] != 0:  # one process does it all
        return 0
    stale = [out.with_name(out.name + ending) for ending in STALE_SIDECARS if out.is_file()]
    with open_scene(arguments.data) as scene:
        bands, notes = match_bands(model, scene, arguments.bands)
        for note in *scene.notes, *notes:
            print(f"note: {note}", file=sys.stderr)
        drawing = Drawing(model, scene, bands, threads)
        deliver(out, drawing.geotiff())
    for file in stale:
        if file.is_file() and not any(map(file.samefile, inputs)):
            file.unlink()
    if drawing.n_filled:
        print(
            f"note: {drawing.n_filled:,} pixels lack some of the model's bands,"
            " and are classified with its fill-ins",
            file=sys.stderr,
        )
    return 0


def _names_another_format(out: Path | None, own_suffixes: set[str]) -> bool:
    return out is not None and out.suffix.lower() in FORMAT_SUFFIXES - own_suffixes


def _id_columns(names: Sequence[str], given: str) -> list[str]:
    from parallelgp.data.labels import find_target

    wanted = [given] if given in names else filter(None, map(str.strip, given.split(",")))
    return list(dict.fromkeys(find_target(names, name) for name in wanted))


def spreadsheet_safe(label: str) -> str:
    """The label, after an apostrophe if a spreadsheet would take it for a formula."""
    is_formula = FORMULA_START.match(label) and not NUMBER_OR_SIGNS.fullmatch(label)
    return f"'{label}" if is_formula else label


def _csv_chunks(
    model: Model, ids: Sequence[str], blocks: Iterable[tuple[Table, Table]]
) -> Iterator[bytes]:
    """Each block is the id columns and the model's columns."""
    import polars as pl

    from parallelgp.data.names import distinct_names
    from parallelgp.model import rule

    labels = pl.Series([*(spreadsheet_safe(str(label)) for label in model.classes), None])
    own = ["prediction", *(f"p_{label}" for label in model.classes)]
    # On a clash, it is the id that is renamed.
    headings = [*list(distinct_names([*own, *map(spreadsheet_safe, ids)]))[len(own) :], *own]
    step, is_first = max(1, CHUNK_CELLS // len(headings)), True
    for id_table, table in blocks:
        id_cells = [_safe_cells(column) for column in id_table.texts.values()]
        for start in range(0, table.n_rows, step):
            rows = slice(start, start + step)
            scores = model.class_scores(table.take(rows)).T
            copied = [cells[rows] for cells in id_cells]
            predictions = labels.gather(rule.answers(scores, model.threshold))  # -1 is empty
            columns = [*copied, predictions, *rule.softmax(scores)]
            chunk = io.BytesIO()
            frame = pl.DataFrame(list(map(pl.Series, headings, columns)))
            frame.write_csv(chunk, include_header=is_first)
            is_first = False
            yield chunk.getvalue()


def _safe_cells(column: Text) -> pl.Series:
    import polars as pl

    cells = pl.Series([*map(spreadsheet_safe, column.categories), None], dtype=pl.String)
    return cells.gather(column.codes)  # a missing cell's code is -1
