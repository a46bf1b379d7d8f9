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
from parallelgp.cli.wording import counted
from parallelgp.config import SETTINGS, describe, flag
from parallelgp.errors import DONE, SIGNALLED, InputError
from parallelgp.parallel import signals
from parallelgp.training.claim import Claim

if TYPE_CHECKING:
    from parallelgp.engine.method import Arrays, Method
    from parallelgp.engine.search import State
    from parallelgp.selection.job import Command, SearchJob

FOR_FORMULAS = {"method", "max_size", *(n for n, s in SETTINGS.items() if s.metadata["only"])}


class Task(Protocol):
    """What a command searches for. Every rank makes one from the job, together."""

    @property
    def method(self) -> Method: ...

    def status(self, shared: Arrays) -> str:
        """The best so far, for the line of progress."""

    def finish(self, state: State | None) -> None:
        """Write and print the result. Collective; only the root has the state."""


def add_search_arguments(parser: argparse.ArgumentParser, **defaults: Any) -> None:
    """`defaults` are those of the settings that differ from a training run's."""
    train.add_data(parser)
    folder_help = "the search's folder (default: a new one under runs/)"
    parser.add_argument("--out", metavar="DIR", type=train.folder_name, help=folder_help)
    parser.add_argument("--resume", action="store_true", help="go on from DIR's checkpoint, if any")
    helps = {
        name: f"{describe(name).partition(' (default')[0]} (default: {value})"
        for name, value in defaults.items()
    }
    train.add_settings(parser, FOR_FORMULAS, **helps)


def run_search_command(
    arguments: argparse.Namespace,
    load: Callable[[], tuple[Command, dict[str, Any], Callable[[SearchJob], Task]]],
) -> int:
    """`load` does the slow imports, and returns the command, its given options and its task."""
    started, claim = time.monotonic(), Claim()
    with closing(claim):
        with signals.exit_on_signal(lambda: train.give_up_starting(claim)):
            from parallelgp.engine.stopping import Ending
            from parallelgp.parallel.launcher import join_world
            from parallelgp.selection.job import Request, SearchJob

            world = join_world()
            with world.together():
                command, options, make_task = load()
                given = train.given_settings(arguments)
                if unknown := FOR_FORMULAS.intersection(given):
                    raise InputError(f"{flag(min(unknown))} is for train, not {command.name}")
            request = Request(arguments.data, arguments.out, arguments.resume, given, options)
            job = SearchJob(world, command, request, claim, started)
            task = make_task(job)
            job.start(task.method)
        if world.is_root:
            from parallelgp.cli.progress import progress_line

            _print_start(job)
            with progress_line(lambda: _status(job, task), started) as report:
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


def _status(job: SearchJob, task: Task) -> str:
    best = f"{task.status(job.search.shared)}, " if job.search.generation else ""
    return f"generation {job.search.generation:,}: {best}{time.monotonic() - job.started:.1f} s"


def _print_start(job: SearchJob) -> None:
    from parallelgp.data.example import CREDIT, EXAMPLE

    data, search = job.dataset.description, job.search
    sizes = [
        f"{counted(data.n_rows, 'row')} ({data.n_training:,} for training)",
        counted(len(data.schema.columns), "input column"),
        f"{len(data.blank.classes)} classes in {data.blank.target!r}",
    ]
    print(f"Data: {CREDIT if job.data == EXAMPLE else job.data}")
    print(f"  {', '.join(sizes)}", *data.notes, sep="\n  note: ")
    print(
        f"Search: {counted(search.n_islands, 'island')} of {job.settings.population:,} on"
        f" {counted(job.world.size, 'rank')}, seed {job.settings.seed}, in {job.folder}"
    )
    if search.generation:
        print(f"  {'finished at' if search.finished else 'resuming from'}", end=" ")
        print(f"generation {search.generation:,}")


def check_reduced(path: Path, folder: Path | None, job: SearchJob) -> None:
    from parallelgp.data.sources import file_of

    if path.suffix.lower() != ".csv":
        raise InputError(f"--reduced writes CSV, so its name must end in .csv, unlike {path}")
    if path.parent == folder and not os.path.lexists(path.parent):  # the search will make it
        return
    inputs = job.data, job.settings.test, job.settings.labels
    try:
        check_destination(path, *(file_of(Path(i)) for i in inputs if isinstance(i, str | Path)))
    except InputError as error:
        raise InputError(str(error).replace("--out", "--reduced", 1)) from None
