"""The time and memory of a whole command. Memory is read from /proc, which needs Linux."""

import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

MB, TIMEOUT = 1e6, 600


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def python_on(ranks: int) -> list[str]:
    own = Path(sys.executable).with_name("mpirun")
    launcher = [str(own) if own.exists() else "mpirun", "-n", str(ranks)]
    return [*(launcher if ranks > 1 else []), sys.executable]


def descendants(pid: int) -> Iterator[int]:
    with suppress(OSError):  # a process may end at any moment
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in map(int, listing.read_text().split()):
                yield child
                yield from descendants(child)


def memory(pid: int, file: str, field: str) -> int:
    """In bytes; 0 if the process has ended."""
    with suppress(OSError, IndexError):
        return 1024 * int(
            Path(f"/proc/{pid}/{file}").read_text().split(f"\n{field}:")[1].split()[0]
        )
    return 0


def cost_of(command: Sequence[object], **environment: str) -> Cost:
    """Memory is the largest sum of the peak resident sizes of its processes.

    It is polled, because the peak that `wait4` gives includes the parent's and leaves out ranks.
    """
    ended, sums = threading.Event(), [0]

    def watch() -> None:
        family = {process.pid}
        while not ended.wait(min(0.1, 0.002 + (time.perf_counter() - start) / 30)):
            # A new child is passed over once: until its exec, it shows its parent's memory.
            known, family = family, {process.pid, *descendants(process.pid)}
            sums.append(sum(memory(pid, "status", "VmHWM") for pid in family & known))
            if time.perf_counter() - start > TIMEOUT:
                os.kill(process.pid, signal.SIGKILL)

    with tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
            env=os.environ | environment,
        )
        (watcher := threading.Thread(target=watch, daemon=True)).start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        ended.set()
        watcher.join()
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"status {process.returncode} from {process.args}\n{errors.read()}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, max(sums) / MB)
