"""One job to a folder, without file locks: its holder keeps rewriting a small file there.

A claim that is no longer renewed may be taken over. Its holder checks it before each save, so a job
that was only suspended, or that lost a race for it, stops instead of writing.
"""

import json
import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from parallelgp.errors import InputError
from parallelgp.files import CLAIM_FILE
from parallelgp.parallel.processes import birth_of, process_table

BEAT_SECONDS, LAPSE_SECONDS = 0.5, 15.0
BEATS_OF_THE_LIVING = 5  # ranks may outlast their killed launcher by a second or so
_FILE_BYTES = 1024  # a fixed size is overwritten whole, and needs no more room on a full disk


class Holder(NamedTuple):
    host: str
    pid: int
    user: int
    birth: str | None
    process_table: str | None
    inode: int
    """Of the claim's file: a copy of the folder is not claimed."""
    renewed: float = 0.0
    generation: int | None = None

    def __str__(self) -> str:
        return f"process {self.pid} on {self.host}"

    def is_alive(self, folder: Path) -> bool | None:
        """None if it cannot be seen from here, as on another node."""
        if not self.birth or (self.process_table, self.user) != (process_table(), os.getuid()):
            return None
        try:
            is_original = (folder / CLAIM_FILE).stat().st_ino == self.inode
        except OSError:
            return False
        return is_original and birth_of(self.pid) == self.birth


def read_holder(folder: Path) -> Holder | None:
    for _ in range(3):
        try:
            return Holder(**json.loads((folder / CLAIM_FILE).read_bytes()))
        except (FileNotFoundError, NotADirectoryError):
            break
        except (ValueError, TypeError):  # caught in the middle of a write, perhaps
            time.sleep(0.01)
    return None


def living_holder(folder: Path) -> Holder | None:
    """A quick opinion, which for another node trusts that the two clocks agree."""
    if holder := read_holder(folder):
        alive = holder.is_alive(folder)
        if alive or (alive is None and time.time() - holder.renewed < LAPSE_SECONDS):
            return holder
    return None


class Claim:
    def __init__(self) -> None:
        self.generation: int | None = None
        """How far the search has come, for onlookers."""
        self._holder: Holder | None = None
        self._closed, self._using_file = threading.Event(), threading.Lock()

    @property
    def is_taken(self) -> bool:
        return self._holder is not None

    def take(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / CLAIM_FILE
        while not self._create():
            _wait_until_abandoned(folder)
            self._path.unlink(missing_ok=True)
        threading.Thread(target=self._keep_renewing, daemon=True).start()

    def check(self) -> None:
        with self._using_file:
            if not self._is_ours():
                raise InputError(
                    f"{self._folder} was moved, removed or taken over by another job, so this one"
                    " stops"
                )

    def close(self) -> None:
        self._closed.set()
        with self._using_file, suppress(OSError):
            if self._is_ours():
                self._path.unlink()

    def _create(self) -> bool:
        with self._using_file:
            try:
                file = self._path.open("xb")
            except FileExistsError:
                return False
            try:
                with file:
                    pid, inode = os.getpid(), os.fstat(file.fileno()).st_ino
                    self._holder = Holder(
                        socket.gethostname(),
                        pid,
                        os.getuid(),
                        birth_of(pid),
                        process_table(),
                        inode,
                    )
                    file.write(self._record())
            except OSError:
                self._path.unlink()
                raise
            return True

    def _keep_renewing(self) -> None:
        while not self._closed.wait(BEAT_SECONDS):
            with self._using_file, suppress(OSError):
                if self._is_ours():
                    # In place: NFS shows such a write at the next open, but may cache a rename.
                    with self._path.open("r+b") as file:
                        file.write(self._record())

    def _record(self) -> bytes:
        assert self._holder
        holder = self._holder._replace(renewed=time.time(), generation=self.generation)
        return json.dumps(holder._asdict()).encode().ljust(_FILE_BYTES)

    def _is_ours(self) -> bool:
        found = self._holder and read_holder(self._folder)
        return bool(found and found._replace(renewed=0.0, generation=None) == self._holder)


def _wait_until_abandoned(folder: Path) -> None:
    """Watches for renewals instead of reading their times, so that clocks need not agree."""
    holder, beats, changed_at = read_holder(folder), 0, time.monotonic()
    while os.path.lexists(folder / CLAIM_FILE):
        alive = holder.is_alive(folder) if holder else None
        lapsed = time.monotonic() - changed_at > LAPSE_SECONDS
        if alive is False or (lapsed and not alive):
            return
        if lapsed or beats >= BEATS_OF_THE_LIVING:
            raise InputError(
                f"{folder} is in use by another job ({holder}); stop it, or choose another --out"
            )
        time.sleep(BEAT_SECONDS / 5)
        if (latest := read_holder(folder)) and latest != holder:
            holder, beats, changed_at = latest, beats + 1, time.monotonic()
