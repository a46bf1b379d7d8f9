"""Running a search until it should stop. Clocks and signals differ by rank, so the ranks vote."""

import time
from collections.abc import Callable
from enum import Enum

import numpy as np

from parallelgp.engine.search import Search
from parallelgp.parallel.meter import METER
from parallelgp.parallel.signals import stop_requested

SECONDS_PER_VOTE = 0.2
CHECKPOINT_SECONDS = 10.0
CHECKPOINT_SHARE = 0.01  # of the run's time, at most, by default
EPOCH_GROWTH = 1.25  # an epoch's end takes longer as the model grows


class Ending(Enum):
    FINISHED = "finished"
    STOP_AFTER = "stop-after"
    TIME_LIMIT = "time-limit"
    SIGNAL = "signal"


class _Timetable:
    """What the root's clock says is due, going by how long each step has taken so far."""

    def __init__(self, search: Search, started: float, closing: Callable[[], float]) -> None:
        limit = search.settings.time_limit
        self._search, self._closing = search, closing
        self._deadline = None if limit is None else started + limit
        self._save_at = -np.inf
        self._generation_seconds = self._epoch_end_seconds = self._save_seconds = 0.0

    def advance(self) -> None:
        seconds = _timed(self._search.advance)
        if self._search.ends_epoch(self._search.generation):
            self._epoch_end_seconds = max(seconds, self._epoch_end_seconds)
        else:  # smoothed, as only some generations wait for migrants
            self._generation_seconds += (seconds - self._generation_seconds) / 2

    def save(self, save: Callable[[], None]) -> None:
        self._save_seconds = _timed(save)
        interval = self._search.settings.checkpoint_every
        if interval is None:
            interval = max(CHECKPOINT_SECONDS, self._save_seconds / CHECKPOINT_SHARE)
        self._save_at = time.monotonic() + interval

    def opinion(self) -> tuple[bool, bool, int]:
        """Whether to stop, whether to save, and the generations until the next vote."""
        spare, pace = self._spare_seconds(), self._generation_seconds
        save_due = time.monotonic() >= self._save_at and spare > self._save_seconds
        return spare <= 0, save_due, int(SECONDS_PER_VOTE / pace) if pace else 0

    def _spare_seconds(self) -> float:
        """What would be left after one more generation, the last save and closing the run."""
        if self._deadline is None:
            return np.inf
        step = self._generation_seconds
        if self._search.ends_epoch(self._search.generation + 1):
            step = max(step, self._epoch_end_seconds * EPOCH_GROWTH)
        needed = step + self._save_seconds + self._closing()
        return self._deadline - needed - time.monotonic()


def run_search(
    search: Search,
    started: float,
    save: Callable[[], None] | None = None,
    report: Callable[[], None] | None = None,
    closing_seconds: Callable[[], float] = lambda: 0.0,
) -> Ending:
    """`started` is the time.monotonic() that the time limit counts from. `save` is collective.

    On the root, `closing_seconds` forecasts the work after the search, which the limit must cover.
    """
    settings, world = search.settings, search.layout.world
    timetable, next_vote = _Timetable(search, started, closing_seconds), search.generation
    while True:
        generation = search.generation
        if search.finished:
            return Ending.FINISHED
        if settings.stop_after is not None and generation >= settings.stop_after:
            return Ending.STOP_AFTER
        # An epoch's end may be long, so there is a vote on each side of it.
        if generation >= next_vote or any(map(search.ends_epoch, (generation, generation + 1))):
            with METER.phase("votes"):
                by_the_clock = timetable.opinion() if world.is_root else (0, 0, 0)
                ballot = np.array([stop_requested(), *by_the_clock], np.int64)
                signalled, late, save_due, gap = world.add(ballot)
            if signalled or late:
                return Ending.SIGNAL if signalled else Ending.TIME_LIMIT
            if save and save_due:
                timetable.save(save)
            if report:
                report()
            next_vote = generation + gap
        timetable.advance()


def _timed(step: Callable[[], None]) -> float:
    before = time.monotonic()
    step()
    return time.monotonic() - before
