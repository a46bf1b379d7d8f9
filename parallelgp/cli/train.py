"""Evolve a formula that predicts a table's labels. Start it under mpirun or srun for more ranks."""

import argparse
import time
from collections.abc import Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from parallelgp.config import SETTINGS, describe, flag, parse_settings, read_config
from parallelgp.errors import DONE, SIGNALLED
from parallelgp.parallel import signals
from parallelgp.parallel.environment import launched_as
from parallelgp.training.claim import Claim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_data(parser)
    parser.add_argument(
        "--out",
        metavar="DIR",
        type=folder_name,
        help="the run's folder (default: a new one under runs/)",
    )
    parser.add_argument(
        "--resume",
        action="store_true",
        help="go on from DIR's checkpoint, or start if it is unused",
    )
    add_settings(parser)


def add_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        nargs="?",
        help="the table (default: the Landsat example)",
    )


def add_settings(
    parser: argparse.ArgumentParser, without: Collection[str] = (), **helps: str
) -> None:
    """`helps` are for the settings that mean something else to the command than to a run."""
    parser.add_argument(
        "--config", metavar="FILE", type=Path, help="a TOML file of the settings below; flags win"
    )
    for name, setting in SETTINGS.items():
        if name not in without:
            text = helps.get(name, describe(name)).replace("%", "%%")
            if placeholder := setting.metadata["placeholder"]:
                parser.add_argument(flag(name), metavar=placeholder, help=text)
            else:
                parser.add_argument(flag(name), action="store_const", const=True, help=text)


def folder_name(word: str) -> Path:
    if not word:  # an unset shell variable, which Path would take for the working folder
        raise argparse.ArgumentTypeError("the folder's name is empty")
    return Path(word)


def given_settings(
    arguments: argparse.Namespace, declared: Mapping[str, Any] = SETTINGS
) -> dict[str, Any]:
    """Flags win over the file."""
    from_file = read_config(arguments.config, declared) if arguments.config else {}
    flags = {name: vars(arguments).get(name) for name in declared}
    return from_file | parse_settings(flags, declared=declared)


def run(arguments: argparse.Namespace) -> int:
    started, claim = time.monotonic(), Claim()
    with closing(claim):
        # The slow imports are inside: an unhandled signal would kill the rank.
        with signals.exit_on_signal(lambda: give_up_starting(claim)):
            from parallelgp.engine.stopping import Ending
            from parallelgp.parallel.launcher import join_world
            from parallelgp.training.job import Job

            world = join_world()
            with world.together():
                given = given_settings(arguments)
            job = Job(world, arguments.data, arguments.out, arguments.resume, given, claim, started)
        if world.is_root:
            from parallelgp.cli.display import print_result, print_start, progress_display

            print_start(job)
            with progress_display(job) as report:
                ending, result = job.run(report)
            assert result is not None
            print_result(job, result)
        else:
            ending, _ = job.run()
    world.barrier()
    return SIGNALLED if ending is Ending.SIGNAL else DONE


def give_up_starting(claim: Claim) -> None:
    claim.close()
    if launched_as()[0] == 0:
        print("Stopped by a signal before the search began. Nothing is lost.", flush=True)
    else:
        time.sleep(0.3)  # a launcher may end the job when a rank leaves, before the root has spoken
