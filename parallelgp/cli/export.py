"""Write a model as a formula or as code."""

import argparse

from parallelgp.cli.destination import add_model_and_out, check_destination, deliver
from parallelgp.errors import InputError, suggestion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_and_out(parser)
    parser.add_argument("--format", default="text", help="text (the default) or python")


def run(arguments: argparse.Namespace) -> int:
    from parallelgp.model.export import EXPORTS
    from parallelgp.model.storage import load_model, model_file

    if arguments.format not in EXPORTS:
        hint = suggestion(arguments.format, EXPORTS)
        raise InputError(f"unknown format {arguments.format!r}; {hint}")
    model = load_model(arguments.model)
    check_destination(arguments.out, model_file(arguments.model))
    deliver(arguments.out, [f"{EXPORTS[arguments.format](model)}\n".encode()])
    return 0
