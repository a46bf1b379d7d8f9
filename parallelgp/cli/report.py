"""Write one self-contained HTML page about a run: its formula, its scores and how to repeat it."""

import argparse
from pathlib import Path

from parallelgp.cli.destination import check_destination, deliver
from parallelgp.errors import DONE
from parallelgp.files import FRONT_FOLDER, MODEL_FILE, REPORT_FILE, RUN_FILES
from parallelgp.parallel.environment import launched_as


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="RUN", type=Path, help="a run's folder")
    for name, text in {
        "--out": f"where to write (default: {REPORT_FILE} in the run's folder)",
        "--data": "the run's table, if it has moved",
        "--labels": "the run's label raster, if it has moved",
        "--test": "the run's test file, if it has moved, or another in its place",
    }.items():
        parser.add_argument(name, metavar="FILE", type=Path, help=text)


def run(arguments: argparse.Namespace) -> int:
    if launched_as()[0] != 0:  # one process does it all
        return DONE
    from parallelgp.data.sources import file_of
    from parallelgp.report.rows import find_origin
    from parallelgp.report.run import read_run

    folder = arguments.folder
    if folder.name == MODEL_FILE and not folder.is_dir():  # as `predict` and `export` take it
        folder = folder.parent
    stored = read_run(folder)
    origin = find_origin(stored, arguments.data, arguments.test, arguments.labels)
    out = arguments.out or folder / REPORT_FILE
    tables = [
        file_of(Path(path)) for path in (origin.data, origin.test, origin.settings.labels) if path
    ]
    own_files = [*(folder / name for name in RUN_FILES), *folder.glob(f"{FRONT_FOLDER}/*.json")]
    check_destination(out, *tables, *own_files)

    from parallelgp.report.page import report_page

    deliver(out, [report_page(stored, origin)])
    if out.is_file():  # and not a pipe, which holds the page
        print(f"Report: {out}")
    return DONE
