"""Choosing the command, and turning its failures into one line and an exit status."""

import argparse
import atexit
import gc
import io
import os
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from parallelgp import __version__
from parallelgp.errors import BAD_INPUT, FAILED, InputError, suggestion
from parallelgp.parallel.environment import launched_as

COMMANDS = (
    "train",
    "cv",
    "predict",
    "export",
    "report",
    "status",
    "submit",
    "select",
    "prototypes",
    "texture",
)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see --help)")

    def print_help(self, file: Any = None) -> None:
        if launched_as()[0] == 0:
            super().print_help(file)


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        if launched_as()[0] == 0:
            print(parser.prog, __version__)
        parser.exit()


def main(argv: Sequence[str] | None = None) -> int:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # BLAS is unused, and its pool is costly
    # Imports make many lasting objects, which the collector would walk again and again.
    gc.set_threshold(700, 10, 1000)  # young garbage, which may hold arrays, goes as soon as ever
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):  # labels and paths may not fit its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _parse(sys.argv[1:] if argv is None else argv)
        status: int = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader, `head` perhaps, has seen enough
        from parallelgp.parallel.launcher import joined_world

        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        joined_world().abort(FAILED)
        return FAILED
    except (Exception, KeyboardInterrupt) as error:
        from parallelgp.parallel.launcher import leave_after

        status = BAD_INPUT if isinstance(error, InputError) else FAILED
        leave_after(error, _explain(error), status)
        return status


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="parallelgp", description="Turn a labelled table into a small formula.")
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in argv[:1] if argv and argv[0] in COMMANDS else COMMANDS:
        module = import_module(f"parallelgp.cli.{name}")
        command = commands.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run, flags=list(command._option_string_actions))
    arguments, unknown = parser.parse_known_args(argv)
    for word in unknown:
        if word.startswith("-"):
            word = word.partition("=")[0]
            raise InputError(f"there is no option {word}; {suggestion(word, arguments.flags)}")
    if unknown:
        parser.error(f"too many arguments: {unknown[0]!r}")
    return arguments


def _explain(error: BaseException) -> str:
    """Only a fault of our own, which nobody can mend without it, gets a traceback."""
    if isinstance(error, InputError):
        return " ".join(str(error).splitlines())
    if isinstance(error, OSError):
        return f"{error.filename}: {error.strerror}" if error.filename else str(error)
    if isinstance(error, MemoryError | KeyboardInterrupt):
        return "out of memory" if isinstance(error, MemoryError) else "interrupted"
    return f"{error!r}\n{''.join(traceback.format_exception(error)).rstrip()}"
