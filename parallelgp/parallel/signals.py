"""Requests to stop. A handler only takes note, so that all ranks can stop at one generation."""

import signal

STOP_SIGNALS = (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT)
_received: list[int] = []


def listen() -> None:
    """A repeated signal means nothing more: launchers may deliver one twice."""
    for number in STOP_SIGNALS:
        signal.signal(number, lambda received, _: _received.append(received))


def stop_requested() -> bool:
    return bool(_received)
