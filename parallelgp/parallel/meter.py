"""Where this rank's time goes and what it sends, for each phase of a search."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

PHASES = ("generations", "migration", "epoch_ends", "island_starts", "votes", "checkpoints")
COMPUTING, COMMUNICATING, WAITING = "compute_seconds", "communication_seconds", "waiting_seconds"
ACTIVITIES = (COMPUTING, COMMUNICATING, WAITING)
FIGURES = (*ACTIVITIES, "messages", "message_bytes", "collectives", "collective_bytes", "count")


class Meter:
    """Each moment is charged once: to the innermost phase, and the innermost activity."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._totals: defaultdict[tuple[str | None, str], float] = defaultdict(float)
        self._phase: str | None = None
        self._activity, self._since = COMPUTING, time.perf_counter()

    @contextmanager
    def phase(self, name: str) -> Iterator[None]:
        self._totals[name, "count"] += 1
        outer = self._switch(name, COMPUTING)
        try:
            yield
        finally:
            self._switch(*outer)

    @contextmanager
    def activity(self, name: str) -> Iterator[None]:
        outer = self._switch(self._phase, name)
        try:
            yield
        finally:
            self._switch(*outer)

    def count(self, kind: str, n_bytes: int) -> None:
        """One "message" sent, or one "collective" joined."""
        self._totals[self._phase, f"{kind}s"] += 1
        self._totals[self._phase, f"{kind}_bytes"] += n_bytes

    def readings(self) -> list[list[float]]:
        """By phase, then by figure."""
        return [[self._totals[phase, figure] for figure in FIGURES] for phase in PHASES]

    def _switch(self, phase: str | None, activity: str) -> tuple[str | None, str]:
        now, before = time.perf_counter(), (self._phase, self._activity)
        self._totals[before] += now - self._since
        self._phase, self._activity, self._since = phase, activity, now
        return before


METER = Meter()
