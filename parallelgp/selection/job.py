"""Any search that lives in a folder: its table, settings, claim, checkpoints and result file."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from parallelgp.config import as_typed, flag, settings_for
from parallelgp.data.example import EXAMPLE
from parallelgp.engine.checkpoint import Checkpoint, write_checkpoint
from parallelgp.engine.method import Method
from parallelgp.engine.search import Search, State
from parallelgp.engine.stopping import Ending, run_search
from parallelgp.errors import InputError
from parallelgp.files import CHECKPOINT_FILE, write_atomically
from parallelgp.parallel.group import Group
from parallelgp.training.claim import Claim
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import Examples, read_examples
from parallelgp.training.folder import (
    claim_if_present,
    find_checkpoint,
    make_folder,
    resumed_settings,
    stored_table,
)


@dataclass(frozen=True)
class Command:
    name: str
    result_file: str
    settings: Mapping[str, Any]
    """Its defaults, where they differ from a training run's."""
    options: Mapping[str, Any]
    """The defaults of the options that only it has, and that decide its result. JSON values."""


@dataclass(frozen=True)
class Request:
    """What the user gave, checked."""

    data: Path | None
    folder: Path | None
    resume: bool
    settings: dict[str, Any]
    options: dict[str, Any]


class SearchJob:
    """Every rank makes one, then calls `start` and `run`. Nothing is written before `start`."""

    def __init__(
        self, world: Group, command: Command, request: Request, claim: Claim, started: float
    ) -> None:
        """The root takes `claim`; the caller closes it. The time limit counts from `started`."""
        self.world, self.command, self.started, self._claim = world, command, started, claim
        self._checkpoint, complete = None, False
        with world.together():
            if world.is_root:
                complete = self._is_complete(request.folder)
                claim_if_present(None if complete else request.folder, claim)
                self._checkpoint = find_checkpoint(request.folder, request.resume)
                request = self._continued(request)
        self._request, self.was_complete = world.broadcast((request, complete))
        self.data = self._request.data or EXAMPLE
        self.options = {**command.options, **self._request.options}
        with world.together():
            given = {"islands": world.size, **command.settings, **self._request.settings}
            settings = settings_for(given)
            self.examples = read_examples(self.data, settings) if world.is_root else None
        self.dataset = prepare(lambda: cast(Examples, self.examples), settings, world)
        description, layout = self.dataset.description, self.dataset.problem.layout
        self.settings = replace(settings, target=description.blank.target, shards=layout.shards)
        with world.together():
            if self._checkpoint and self._checkpoint.fingerprint != description.fingerprint:
                raise InputError(
                    f"cannot resume with {self.data}: the run in {request.folder} began with other"
                    " data or another target"
                )

    def start(self, method: Method) -> None:
        """Scores the first generation, or takes up the checkpoint's, and makes the folder."""
        saved = self.world.broadcast(self._checkpoint.state if self._checkpoint else None)
        self._began = time.monotonic()
        self.search = Search(method, self.settings, self.dataset.problem.layout, saved)
        self.folder = self._request.folder or Path()
        with self.world.together():
            if self.world.is_root and not self.was_complete:
                self.folder = make_folder(self._request.folder, self.data, self._claim)

    def run(self, report: Callable[[], None] = lambda: None) -> tuple[Ending, State | None]:
        """Only the root gets the last state."""

        def save() -> None:
            self._save()

        def report_progress() -> None:
            self._claim.generation = self.search.generation
            report()

        return run_search(self.search, self.started, save, report_progress), self._save()

    def seconds(self) -> float:
        """Spent searching, over all launches. On the root."""
        earlier = self._checkpoint.seconds if self._checkpoint else 0.0
        return earlier + time.monotonic() - self._began

    def write(self, name: str, contents: bytes) -> None:
        """On the root. A finished run's folder is left as it is."""
        if not self.was_complete:
            self._claim.check()
            write_atomically(self.folder / name, contents)

    def write_result(self, result: Mapping[str, Any]) -> None:
        """Last of all, since a finished result vouches for the folder's other files."""
        whole = {**result, "finished": self.search.finished}
        self.write(self.command.result_file, f"{json.dumps(whole, indent=1)}\n".encode())

    def _save(self) -> State | None:
        state = self.search.snapshot()
        if state and not self.was_complete:
            stored = self.settings.deciding() | {self.command.name: self.options}
            data = "" if self.data == EXAMPLE else str(self.data.absolute())
            fingerprint = self.dataset.description.fingerprint
            self._claim.check()
            write_checkpoint(
                self.folder / CHECKPOINT_FILE,
                Checkpoint(stored, data, fingerprint, self.seconds(), state),
            )
        return state

    def _is_complete(self, folder: Path | None) -> bool:
        try:
            result = folder and json.loads((folder / self.command.result_file).read_bytes())
        except (OSError, ValueError):
            return False
        return isinstance(result, dict) and result.get("finished") is True

    def _continued(self, request: Request) -> Request:
        """With what the checkpoint adds to it, if there is one."""
        folder, name = request.folder, self.command.result_file
        if (checkpoint := self._checkpoint) is None:
            if folder and (folder / name).exists():
                raise InputError(f"{folder} has a {name} but no checkpoint; choose another --out")
            return request
        stored = dict(checkpoint.settings)
        if (options := stored.pop(self.command.name, None)) is None:
            raise InputError(
                f"the run in {request.folder} is not one of {self.command.name}; choose another"
                " --out"
            )
        for name, value in request.options.items():
            if json.loads(json.dumps(value)) != options.get(name):
                now, was = (_spell(name, each) for each in (value, options.get(name)))
                raise InputError(f"cannot resume with {now}: the run began with {was}")
        settings = resumed_settings(request.settings, replace(checkpoint, settings=stored))
        data = request.data or stored_table(checkpoint)
        return replace(request, data=data, settings=settings, options=options)


def _spell(name: str, value: Any) -> str:
    value = tuple(value) if isinstance(value, list) else value
    return f"no {flag(name)}" if value in (None, ()) else f"{flag(name)} {as_typed(value)}"
