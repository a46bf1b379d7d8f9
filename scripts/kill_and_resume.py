"""Kills a run at random moments, one rank or all, and checks that it resumes to the same model."""

import argparse
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

DEFAULT_JOB = ["--islands", "4", "--population", "50", "--generations", "60"]
EARLY_SHARE = 0.2  # of the kills, which come before the first checkpoint
TIMEOUT = 600
RECORD_PID = 'echo $$ >>"$0"; exec "$@"'


class Run:
    def __init__(self, folder: Path, process: subprocess.Popen[bytes]) -> None:
        self.folder, self.process = folder, process

    def wait_for_file(self, name: str) -> float:
        """When it appeared."""
        deadline = time.monotonic() + TIMEOUT
        while not (self.folder / name).exists():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit(f"there is no {name}:\n{(self.folder / 'log').read_text()}")
            time.sleep(0.002)
        return time.monotonic()

    def pids(self) -> list[int]:
        return [int(word) for word in (self.folder / "pids").read_text().split()]

    def model(self) -> bytes:
        if self.process.wait(TIMEOUT):
            raise SystemExit(f"a run failed:\n{(self.folder / 'log').read_text()}")
        return (self.folder / "run/model.json").read_bytes()


@contextmanager
def launched(folder: Path, job: list[str], ranks: int) -> Iterator[Run]:
    """It saves as often as it can, so that many kills land in a save."""
    own = Path(sys.executable).with_name("mpirun")
    mpirun = os.environ.get("MPIRUN") or (own if own.exists() else "mpirun")
    command = [mpirun, "-n", str(ranks), "sh", "-c", RECORD_PID, folder / "pids", sys.executable]
    command += ["-m", "parallelgp.run", *job, "--resume", "--checkpoint-every", "0"]
    with (
        (folder / "log").open("wb") as log,
        subprocess.Popen(
            [*command, "--out", folder / "run"], stdin=subprocess.DEVNULL, stdout=log, stderr=log
        ) as process,
    ):
        try:
            yield Run(folder, process)
        finally:
            process.kill()


def kill(folder: Path, job: list[str], ranks: int, after: str, delay: float, victim: int) -> bool:
    """Kills one rank or, if `victim` is negative, all. False if the run got to its end first."""
    with launched(folder, job, ranks) as run:
        run.wait_for_file(after)
        time.sleep(delay)
        if run.process.poll() is not None:
            return False
        pids = run.pids()
        for pid in pids if victim < 0 else pids[victim : victim + 1]:
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        return run.process.wait(TIMEOUT) != 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--ranks", type=int, default=2)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("job", nargs="*", help="after --, the run's arguments, with --islands")
    arguments = parser.parse_args()
    job, ranks, chance = (
        arguments.job or DEFAULT_JOB,
        arguments.ranks,
        random.Random(arguments.seed),
    )

    with tempfile.TemporaryDirectory() as name, launched(Path(name), job, ranks) as run:
        began, saved = run.wait_for_file("pids"), run.wait_for_file("run/checkpoint.h5")
        expected = run.model()
        spans = {"pids": saved - began, "run/checkpoint.h5": time.monotonic() - saved}

    kills = 0
    while kills < arguments.kills:
        after = "pids" if chance.random() < EARLY_SHARE else "run/checkpoint.h5"
        delay, victim = (
            chance.uniform(0, spans[after]),
            chance.randrange(ranks) if kills % 2 else -1,
        )
        with tempfile.TemporaryDirectory() as name:
            if not kill(Path(name), job, ranks, after, delay, victim):
                spans[after] = delay
                continue
            with launched(Path(name), job, chance.randint(1, ranks)) as run:
                is_same = run.model() == expected
                log = (run.folder / "log").read_text().splitlines()
        kills += 1
        resumed = next((line.strip() for line in log if " generation " in line), "")
        print(f"{kills}: killed {'all ranks' if victim < 0 else 'one rank'}; {resumed}", flush=True)
        if not is_same:
            raise SystemExit("the resumed run ended with another model")
    print(f"All {kills} resumed to the same model.")


if __name__ == "__main__":
    main()
