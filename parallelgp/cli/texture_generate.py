"""Evolve textures that you grade in a browser, or that are like an image."""

from __future__ import annotations

import argparse
import shlex
import time
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from parallelgp.cli import train
from parallelgp.cli.texture_options import whole
from parallelgp.cli.wording import counted
from parallelgp.config import SETTINGS, flag
from parallelgp.errors import DONE, SIGNALLED, InputError
from parallelgp.parallel import signals
from parallelgp.parallel.environment import launched_as
from parallelgp.training.claim import Claim

if TYPE_CHECKING:
    from parallelgp.textures.studio import Rated, Studio

LONGEST_SIDE = 8192
GRADED = {"seed": 0, "population": 50, "generations": 10, "max_nodes": 63}
LIKE = GRADED | {"population": 200, "generations": 30}
LIKE |= {"migration_interval": 5, "migrants": 4}
FOR_LIKE = {"islands", "topology", *LIKE.keys() - GRADED.keys()}
FOR_LIKE |= {"shards", "threads", "time_limit", "stop_after", "checkpoint_every"}
LOG_SECONDS = 2.0


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--like", metavar="IMAGE", type=Path, help="match this image's features, with no grader")
    add("--out", metavar="DIR", type=train.folder_name, help="the folder (default: under runs/)")
    add("--resume", action="store_true", help="go on with the run in DIR, or save it again")
    add(
        "--size",
        metavar="N|WxH",
        type=_size,
        default=(512, 512),
        help=f"of the saved images, up to {LONGEST_SIDE} a side (default: 512)",
    )
    add("--save", metavar="N", type=whole(1, 1000), default=5, help="how many (default: 5)")
    add("--port", metavar="N", type=whole(1024, 65535), help="the page's (default: a free one)")
    helps = {
        "seed": "decides the search (default: 0)",
        "population": "textures per island (default: {}; {} with --like)",
        "generations": "how many to run (default: {}; {} with --like)",
        "max_nodes": "the most nodes in a formula (default: {})",
        "migration_interval": "with --like: generations between migrations (default: {1})",
        "migrants": "with --like: elites that an island sends to the next (default: {1})",
        "shards": "with --like: ranks that share the work of an island (default: 1)",
    }
    helps = {name: text.format(GRADED.get(name), LIKE.get(name)) for name, text in helps.items()}
    train.add_settings(parser, SETTINGS.keys() - GRADED.keys() - FOR_LIKE, **helps)


def _size(word: str) -> tuple[int, int]:
    sides = [*map(whole(1, LONGEST_SIDE), word.lower().split("x", 1))]
    return sides[0], sides[-1]


def run(arguments: argparse.Namespace) -> int:
    given = train.given_settings(arguments)
    if foreign := given.keys() - GRADED.keys() - FOR_LIKE:
        raise InputError(f"{arguments.config} sets {min(foreign)}, which textures do not have")
    with closing(Claim()) as claim:
        (_match if arguments.like else _grade)(arguments, given, claim)
    return SIGNALLED if signals.stop_requested() else DONE


def _match(arguments: argparse.Namespace, given: dict[str, Any], claim: Claim) -> None:
    if arguments.port:
        raise InputError("--port is for the grading page, which --like does without")
    with signals.exit_on_signal(lambda: train.give_up_starting(claim)):
        from parallelgp.parallel.launcher import join_world
        from parallelgp.textures.likeness import LikenessRun
        from parallelgp.textures.studio import Studio

        world, studio = join_world(), Studio(arguments.out, arguments.resume, given, claim)
        job = LikenessRun(world, arguments.like, studio, LIKE | {"topology": "ring"})
    search, planned, due = job.search, job.plan.generations, 0.0

    def report() -> None:
        nonlocal due
        if world.is_root and time.monotonic() >= due:
            nearest = min(-island["fitness"].max() for island in search.islands.values())
            where = " on rank 0" * (search.layout.n_groups > 1)
            print(f"  generation {search.generation:,}: distance {nearest:.4f}{where}", flush=True)
            due = time.monotonic() + LOG_SECONDS

    if world.is_root:
        print(
            f"Search: {counted(search.n_islands, 'island')} of {search.settings.population:,} on"
            f" {counted(world.size, 'rank')}, for {planned:,} generations, in {studio.folder}"
        )
    _, nearest = job.run(arguments.save, report)
    if world.is_root:
        _save(studio, nearest, "distance {:.4f}", arguments.size)
        if search.generation < planned:
            _print_stop(studio.folder, search.generation)
    world.barrier()


def _grade(arguments: argparse.Namespace, given: dict[str, Any], claim: Claim) -> None:
    if launched_as()[1] > 1:
        raise InputError("grading needs only one process: leave out mpirun, or give --like")
    if needless := given.keys() & FOR_LIKE:
        raise InputError(f"{flag(min(needless))} is for --like")
    with signals.exit_on_signal(lambda: train.give_up_starting(claim)):
        from parallelgp.textures.grading import GradedRun
        from parallelgp.textures.server import Server
        from parallelgp.textures.studio import Studio

    with Server(arguments.port or 0) as server:
        studio = Studio(arguments.out, arguments.resume, given, claim)
        job = GradedRun(studio, GRADED)
        print(f"Grades are kept in {studio.folder}, which has {len(job.grades):,} so far.")
        print(f"Open {server.address}", flush=True)
        with server.serving():
            progress = job.run(server.desk.ask, server.desk.check)
            best = progress.clusters.best(arguments.save)
            _save(studio, best, "grade {}", arguments.size)
            outcome = "Finished" if job.finished else "Stopped"
            saved = f"{counted(len(best), 'texture')} saved in {studio.folder}"
            server.desk.close(progress, f"{outcome}: {saved}. You can close this page.")
    clusters = progress.clusters
    print(f"You graded {len(clusters.founders):,} of {counted(clusters.n_images, 'texture')}.")
    if not job.finished:
        _print_stop(studio.folder, progress.generation)


def _save(studio: Studio, textures: list[Rated], caption: str, size: tuple[int, int]) -> None:
    for path, (texture, rating) in zip(studio.save(textures, size), textures, strict=True):
        print(f"{path}, {caption.format(rating)}:\n  {texture.formula}", flush=True)


def _print_stop(folder: Path, generation: int) -> None:
    resume = f"--resume --out {shlex.quote(str(folder))}"
    print(f"Stopped at generation {generation:,}. To go on, run it again with {resume}")
