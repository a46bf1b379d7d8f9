"""One launch of any search that lives in a folder: its claim, settings, table and checkpoints."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from parallelgp.config import settings_for
from parallelgp.data.example import EXAMPLE
from parallelgp.engine.checkpoint import Checkpoint, write_checkpoint
from parallelgp.engine.search import Search, State
from parallelgp.engine.stopping import Ending, run_search
from parallelgp.errors import InputError
from parallelgp.files import CHECKPOINT_FILE, write_atomically
from parallelgp.parallel.group import Group
from parallelgp.training.claim import Claim
from parallelgp.training.command import Command
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import Examples, read_examples
from parallelgp.training.folder import (
    claim_if_present,
    find_checkpoint,
    is_complete,
    make_folder,
    resumed_settings,
    stored_table,
)


class Launch:
    """Every rank makes one, together. No file is written until all input has been checked."""

    def __init__(
        self,
        world: Group,
        data: Path | None,
        folder: Path | None,
        resume: bool,
        given: dict[str, Any],
        claim: Claim,
        started: float,
        command: Command,
    ) -> None:
        """`given` has the settings and the command's options. The time limit counts from `started`.

        The root takes `claim`; the caller closes it.
        """
        self.world, self.command, self.started = world, command, started
        self._claim, self._wanted_folder = claim, folder
        checkpoint, complete = None, False
        with world.together():
            if world.is_root:
                claim_if_present(folder, claim, command)
                checkpoint = find_checkpoint(folder, resume, command)
            if folder and checkpoint:
                given = resumed_settings(given, checkpoint, command)
                data, complete = data or stored_table(checkpoint), is_complete(folder, command)
        given, data, self.was_complete = world.broadcast((dict(given), data, complete))
        self.data = data or EXAMPLE
        self.options = {name: given.pop(name, o.default) for name, o in command.options.items()}
        with world.together():
            self.settings = settings_for({"islands": world.size, **command.defaults, **given})
        self.dataset = prepare(self._read, self.settings, world)
        description, shards = self.dataset.description, self.dataset.problem.layout.shards
        self.settings = replace(self.settings, target=description.blank.target, shards=shards)
        with world.together():
            if checkpoint and checkpoint.fingerprint != description.fingerprint:
                raise InputError(
                    f"cannot resume with {self.data}: the run in {folder} began with other data"
                    " or another target"
                )
        self._saved = self._deal_out(checkpoint.state if checkpoint else None)
        self._earlier_seconds = checkpoint.seconds if checkpoint else 0.0

    def seconds(self) -> float:
        """Spent searching, over all launches. On the root."""
        return self._earlier_seconds + time.monotonic() - self._began

    def _read(self) -> Examples:
        return read_examples(self.data, self.settings)

    def _deal_out(self, whole: State | None) -> State | None:
        """The root's saved state, of which each rank gets only its own islands."""
        outline = self.world.broadcast(whole and replace(whole, islands={}))
        if outline is None:
            return None
        assert self.settings.islands
        wanted = self.world.gather(self.dataset.problem.layout.islands(self.settings.islands))
        parts = [{i: whole.islands[i] for i in islands} for islands in wanted] if whole else []
        return replace(outline, islands=self.world.scatter(parts))

    def _adopt(self, search: Search, began: float) -> None:
        """Takes the search that was made from `_saved`, and makes its folder."""
        self.search, self._began, self._saved = search, began, None
        self.folder = self._wanted_folder or Path()
        with self.world.together():
            if self.world.is_root and not self.was_complete:
                self.folder = make_folder(self._wanted_folder, self.data, self._claim, self.command)

    def _run_search(
        self,
        save: Callable[[], Any],
        report: Callable[[], None],
        closing_seconds: Callable[[], float] = lambda: 0.0,
    ) -> Ending:
        def report_progress() -> None:
            self._claim.generation = self.search.generation
            report()

        return run_search(self.search, self.started, save, report_progress, closing_seconds)

    def _save_checkpoint(self) -> State | None:
        """Collective. Only the root gets the state."""
        state = self.search.snapshot()
        if state and self._may_write():
            stored = self.settings.deciding()
            if self.options:
                stored |= {"command": self.command.name, "options": self.options}
            data = "" if self.data == EXAMPLE else str(self.data.absolute())
            fingerprint = self.dataset.description.fingerprint
            checkpoint = Checkpoint(stored, data, fingerprint, self.seconds(), state)
            write_checkpoint(self.folder / CHECKPOINT_FILE, checkpoint)
        return state

    def _write(self, name: str, contents: bytes) -> None:
        if self._may_write():
            write_atomically(self.folder / name, contents)

    def _may_write(self) -> bool:
        """On the root. A finished run's folder is left as it is, and a lost claim is an error."""
        if not self.was_complete:
            self._claim.check()
        return not self.was_complete
