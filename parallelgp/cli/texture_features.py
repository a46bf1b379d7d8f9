"""Turn a folder of images per class into a table, as CSV, with 22 features for each patch."""

import argparse
import shlex
from pathlib import Path

from parallelgp.cli.destination import check_destination, deliver
from parallelgp.cli.predict import spreadsheet_safe
from parallelgp.cli.texture_options import add_images, note_reading
from parallelgp.errors import DONE
from parallelgp.parallel.environment import launched_as
from parallelgp.textures import PATCH


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_images(parser)
    parser.add_argument("--out", metavar="FILE", type=Path, help="(default: standard output)")


def run(arguments: argparse.Namespace) -> int:
    if launched_as()[0] != 0:
        return DONE
    from parallelgp.textures.table import REGION, PatchTable

    out = arguments.out
    check_destination(out)
    table = PatchTable(arguments.images, arguments.patch or PATCH)
    check_destination(out, *table.paths)
    note_reading(table.images, table.strays, table.empty)
    deliver(out, table.csv_chunks(spreadsheet_safe))
    if out and out.is_file():
        print(table)
        print(f"Train with: parallelgp train {shlex.quote(str(out))} --group {REGION}")
    return DONE
