"""A search's progress: one live line on a terminal; in a log, plain lines that get rarer."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

FIRST_LOG_SECONDS, LONGEST_LOG_SECONDS = 1.0, 60.0


@contextmanager
def progress_line(status: Callable[[], str], started: float) -> Iterator[Callable[[], None]]:
    """Gives a function to call whenever the status may have changed."""
    console = Console()
    if console.is_terminal and not console.is_dumb_terminal:
        spinner = Spinner("dots")
        with Live(spinner, console=console, transient=True, refresh_per_second=8):
            yield lambda: spinner.update(text=Text(status()))
        return
    due = 0.0

    def log() -> None:
        nonlocal due
        if (now := time.monotonic()) >= due:
            print(f"  {status()}", flush=True)
            due = now + min(max((now - started) / 4, FIRST_LOG_SECONDS), LONGEST_LOG_SECONDS)

    yield log
