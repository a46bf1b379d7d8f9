"""Estimate how well formulas predict new rows, by repeated cross-validation beside baselines."""

import argparse
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from parallelgp.cli.destination import check_destination, deliver
from parallelgp.cli.train import add_data, add_settings, given_settings
from parallelgp.config import settings_for
from parallelgp.errors import DONE
from parallelgp.validation.plan import BASELINES, FOLDS, REPEATS, Plan

LOG_SECONDS = 30.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument(
        "--folds", metavar="N", type=int, help=f"parts that are each held out (default: {FOLDS})"
    )
    parser.add_argument(
        "--repeats",
        metavar="N",
        type=int,
        default=REPEATS,
        help=f"times that the rows are dealt into folds (default: {REPEATS})",
    )
    parser.add_argument(
        "--positive",
        metavar="LABEL",
        help="the class for sensitivity and specificity (default: the second of two)",
    )
    parser.add_argument(
        "--baselines",
        metavar="NAMES|none",
        type=_baselines,
        default=BASELINES,
        help=f"what to compare with (default: {','.join(BASELINES)})",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the tables")
    parser.add_argument("--out", metavar="FILE", type=Path, help="also write the JSON to this file")
    add_settings(
        parser,
        without=("test", "shards", "checkpoint_every"),
        seed="decides the folds and the searches (default: 0)",
        islands="subpopulations in each fit (default: 1)",
        threads="cores to spread the fits over; under MPI, for each search (default: 1)",
        time_limit="stop each fit's search after this long",
    )


def _baselines(words: str) -> tuple[str, ...]:
    return () if words == "none" else tuple(dict.fromkeys(map(str.strip, words.split(","))))


def run(arguments: argparse.Namespace) -> int:
    from parallelgp.cli.cv_tables import print_result
    from parallelgp.data.example import CREDIT, EXAMPLE
    from parallelgp.data.sources import file_of
    from parallelgp.parallel.launcher import join_world
    from parallelgp.training.examples import read_examples
    from parallelgp.validation.crossing import cross_validate

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that workers are ended too
    world, data = join_world(), arguments.data or EXAMPLE
    with world.together():
        settings = replace(settings_for(given_settings(arguments)), test=0.0)
        plan = Plan(arguments.folds, arguments.repeats, arguments.positive, arguments.baselines)
        if world.is_root:
            inputs = file_of(data), arguments.config, settings.labels
            check_destination(arguments.out, *map(Path, filter(None, inputs)))
    report = _progress(world.size) if world.is_root else lambda done, total: None
    result = cross_validate(lambda: read_examples(data, settings), settings, plan, world, report)
    if result:
        try:  # neither a closed pipe nor a full disk may cost the other copy
            if arguments.json:
                deliver(None, [result.to_json()])
            else:
                print_result(str(arguments.data or CREDIT), result)
        finally:
            if arguments.out:
                deliver(arguments.out, [result.to_json()])
    world.barrier()
    return DONE


def _progress(ranks: int) -> Callable[[int, int], None]:
    """On standard error: one line that a terminal rewrites, or rare lines in a log."""
    due = time.monotonic() + LOG_SECONDS

    def report(done: int, total: int) -> None:
        nonlocal due
        line = f"{done} of {total} fits done{' on rank 0' * (ranks > 1)}"
        if sys.stderr.isatty():
            print(line if done < total else " " * len(line), end="\r", file=sys.stderr, flush=True)
        elif time.monotonic() >= due:
            print(line, file=sys.stderr, flush=True)
            due = time.monotonic() + LOG_SECONDS

    return report
