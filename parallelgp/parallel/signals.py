"""Requests to stop. In a search a handler only takes note, so that all ranks stop together."""

import atexit
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NoReturn

from parallelgp.errors import SIGNALLED

STOP_SIGNALS = (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT)
_received: list[int] = []


def listen() -> None:
    """A repeated signal means nothing more: launchers may deliver one twice."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: _received.append(received))
    atexit.register(_ignore)


def _ignore() -> None:
    """Python drops its handlers as it exits, and a late signal would kill it."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def stop_requested() -> bool:
    return bool(_received)


@contextmanager
def exit_on_signal(farewell: Callable[[], None]) -> Iterator[None]:
    """For work that leaves nothing to save: a signal ends the process at once, with status 75.

    A handler would not run until a long read or MPI call had returned, so a thread keeps watch.
    """
    reader, writer = os.pipe()
    leaving = threading.Lock()

    def leave() -> NoReturn:
        with leaving:
            try:
                farewell()
            finally:
                os._exit(SIGNALLED)

    def watch() -> None:
        while number := os.read(reader, 1)[0]:
            if number in STOP_SIGNALS:
                leave()

    os.set_blocking(writer, False)
    earlier = signal.set_wakeup_fd(writer)
    listen()
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    except KeyboardInterrupt:  # Polars raises it from a SIGINT handler of its own
        leave()
    finally:
        listen()  # which displaces that handler
        signal.set_wakeup_fd(earlier)
        os.write(writer, b"\0")  # no signal has this number: the watch is over
        watcher.join()
        os.close(reader)
        os.close(writer)
