"""Write a model as a formula or as code."""

import argparse
import sys
from pathlib import Path

from parallelgp.cli.destination import add_model_and_out, check_destination, deliver
from parallelgp.errors import InputError
from parallelgp.model.export import DEFAULT_EXPORT, EXPORTS, find_export, suffix_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_out(parser)
    parser.add_argument(
        "--format",
        help=f"{', '.join(EXPORTS)} (default: by the suffix of --out, or else {DEFAULT_EXPORT})",
    )


def run(arguments: argparse.Namespace) -> int:
    from parallelgp.model.storage import load_model, model_file

    export = find_export(arguments.format or _format_of(arguments.out))
    model = load_model(arguments.model)
    check_destination(arguments.out, model_file(arguments.model))
    contents = export(model)
    if isinstance(contents, str):
        contents = f"{contents}\n".encode()
    elif arguments.out is None and sys.stdout.isatty():
        raise InputError(f"{arguments.format} is a binary format; name a file with --out")
    deliver(arguments.out, [contents])
    return 0


def _format_of(out: Path | None) -> str:
    fitting = (name for name in EXPORTS if out and suffix_of(name) == out.suffix.lower())
    return next(fitting, DEFAULT_EXPORT)
