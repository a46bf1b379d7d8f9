"""Waiting for MPI's nonblocking calls: spinning at first, and then in ever longer naps."""

import os
import time
from typing import Any

from parallelgp.parallel.meter import METER, WAITING

_BRIEF_SPIN, _LONG_SPIN, _LONGEST_NAP = 3e-4, 0.5, 4e-3  # seconds
_spin_seconds = _BRIEF_SPIN


def choose_waiting(has_own_core: bool) -> None:
    """Spinning starves working ranks that share the core. But a rank that naps often may be woken
    on its partner's core while its own stays idle, which has halved the speed of two ranks."""
    global _spin_seconds
    _spin_seconds = _LONG_SPIN if has_own_core else _BRIEF_SPIN


def wait(*requests: Any) -> None:
    started = time.perf_counter()
    for request in requests:
        while not request.Test():
            waited = time.perf_counter() - started
            with METER.activity(WAITING):
                if waited < _spin_seconds:
                    os.sched_yield()
                else:
                    time.sleep(min(waited / 32, _LONGEST_NAP))
