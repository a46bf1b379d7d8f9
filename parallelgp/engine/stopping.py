"""Running a search until it should stop. Clocks and signals differ by rank, so the ranks vote."""

import time
from collections.abc import Callable
from enum import Enum

import numpy as np

from parallelgp.engine.search import Search
from parallelgp.parallel.signals import stop_requested

SECONDS_PER_VOTE = 0.2
CHECKPOINT_SECONDS = 10.0
CHECKPOINT_SHARE = 0.01  # of the run's time, at most, by default


class Ending(Enum):
    FINISHED = "finished"
    STOP_AFTER = "stop-after"
    TIME_LIMIT = "time-limit"
    SIGNAL = "signal"


def run_search(
    search: Search,
    started: float,
    save: Callable[[], None] | None = None,
    report: Callable[[], None] | None = None,
) -> Ending:
    """`started` is the time.monotonic() that the time limit counts from. `save` is collective."""
    settings, world = search.settings, search.layout.world
    deadline = np.inf if settings.time_limit is None else started + settings.time_limit
    save_at = -np.inf if save else np.inf
    next_vote, voted_in, voted_at = search.generation, search.generation, time.monotonic()
    while True:
        if search.finished:
            return Ending.FINISHED
        if settings.stop_after is not None and search.generation >= settings.stop_after:
            return Ending.STOP_AFTER
        if search.generation >= next_vote or search.at_end_of_epoch:
            now = time.monotonic()
            pace = (search.generation - voted_in) / max(now - voted_at, 1e-6)
            by_the_clock = np.array([now >= deadline, now >= save_at, int(pace * SECONDS_PER_VOTE)])
            ballot = np.array([stop_requested(), *by_the_clock * world.is_root], np.int64)
            signalled, late, save_due, gap = world.add(ballot)
            if signalled or late:
                return Ending.SIGNAL if signalled else Ending.TIME_LIMIT
            if save and save_due:
                save_at = _save(save, settings.checkpoint_every)
            if report:
                report()
            next_vote, voted_in = search.generation + gap, search.generation
            voted_at = time.monotonic()
        search.advance()


def _save(save: Callable[[], None], interval: float | None) -> float:
    """Save, and return when to do so again."""
    before = time.monotonic()
    save()
    after = time.monotonic()
    if interval is None:
        interval = max(CHECKPOINT_SECONDS, (after - before) / CHECKPOINT_SHARE)
    return after + interval
