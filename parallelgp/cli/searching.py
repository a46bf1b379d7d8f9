"""What the commands that search bit strings share: their flags, start-up and progress."""

from __future__ import annotations

import argparse
import os
import shlex
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from parallelgp.cli import train
from parallelgp.cli.destination import check_destination
from parallelgp.config import SETTINGS, describe, flag
from parallelgp.errors import DONE, SIGNALLED, InputError
from parallelgp.parallel import signals
from parallelgp.training.claim import Claim
from parallelgp.training.command import Command

if TYPE_CHECKING:
    from parallelgp.engine.method import Arrays, Method
    from parallelgp.engine.search import State
    from parallelgp.selection.job import SearchJob

FOR_FORMULAS = {"method", "max_size", *(n for n, s in SETTINGS.items() if s.metadata["only"])}


class Task(Protocol):
    """What a command searches for. Every rank makes one from the job, together."""

    @property
    def method(self) -> Method: ...

    def status(self, shared: Arrays) -> str:
        """The best so far, for the line of progress."""

    def finish(self, state: State | None) -> None:
        """Write and print the result. Collective; only the root has the state."""


def add_search_arguments(parser: argparse.ArgumentParser, command: Command) -> None:
    for name, option in command.options.items():
        text = option.metadata["help"] + f" (default: {option.default})" * bool(option.default)
        parser.add_argument(flag(name), metavar=option.metadata["placeholder"], help=text)
    train.add_data(parser)
    folder_help = "the search's folder (default: a new one under runs/)"
    parser.add_argument("--out", metavar="DIR", type=train.folder_name, help=folder_help)
    parser.add_argument("--resume", action="store_true", help="go on from DIR's checkpoint, if any")
    helps = {
        name: f"{describe(name).partition(' (default')[0]} (default: {value})"
        for name, value in command.defaults.items()
    }
    train.add_settings(parser, FOR_FORMULAS, **helps)


def run_search_command(
    arguments: argparse.Namespace, command: Command, make_task: Callable[[SearchJob], Task]
) -> int:
    started, claim = time.monotonic(), Claim()
    with closing(claim):
        with signals.exit_on_signal(lambda: train.give_up_starting(claim)):
            from parallelgp.engine.stopping import Ending
            from parallelgp.parallel.launcher import join_world
            from parallelgp.selection.job import SearchJob

            world = join_world()
            with world.together():
                given = _given(arguments, command)
            place = arguments.data, arguments.out, arguments.resume
            job = SearchJob(world, *place, given, claim, started, command)
            with world.together():
                if arguments.reduced and world.is_root:
                    _check_reduced(arguments.reduced, arguments.out, job)
            task = make_task(job)
            job.start(task.method)
        if world.is_root:
            from parallelgp.cli.display import print_start, progress_of

            print_start(job)
            with progress_of(job, lambda: _status(job, task)) as report:
                ending, state = job.run(report)
            if ending is not Ending.FINISHED:
                how = "by a signal" if ending is Ending.SIGNAL else "early"
                print(
                    f"Stopped {how} at generation {job.search.generation:,}."
                    f" Go on with --resume --out {shlex.quote(str(job.folder))}",
                    flush=True,
                )
        else:
            ending, state = job.run()
        if ending is not Ending.SIGNAL:
            task.finish(state)
    world.barrier()
    return SIGNALLED if ending is Ending.SIGNAL else DONE


def _given(arguments: argparse.Namespace, command: Command) -> dict[str, Any]:
    """The settings and the command's options."""
    given = train.given_settings(arguments, {**SETTINGS, **command.options})
    if unknown := FOR_FORMULAS.intersection(given).difference(command.options):
        raise InputError(f"{flag(min(unknown))} is for train, not {command.name}")
    return given


def _status(job: SearchJob, task: Task) -> str:
    return task.status(job.search.shared) if job.search.generation else "starting"


def _check_reduced(path: Path, folder: Path | None, job: SearchJob) -> None:
    from parallelgp.data.sources import file_of

    if path.suffix.lower() != ".csv":
        raise InputError(f"--reduced writes CSV, so its name must end in .csv, unlike {path}")
    is_inside = folder and os.path.realpath(path.parent) == os.path.realpath(folder)
    if is_inside and not os.path.lexists(path.parent):  # the search will make it
        return
    inputs = job.data, job.settings.test, job.settings.labels
    try:
        check_destination(path, *(file_of(Path(i)) for i in inputs if isinstance(i, str | Path)))
    except InputError as error:
        raise InputError(str(error).replace("--out", "--reduced", 1)) from None
