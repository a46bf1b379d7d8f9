"""A run that lives in a folder: from a file to a model, with checkpoints on the way."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from parallelgp.config import Settings
from parallelgp.data.example import EXAMPLE
from parallelgp.engine.checkpoint import Checkpoint, write_checkpoint
from parallelgp.engine.stopping import Ending, run_search
from parallelgp.errors import InputError
from parallelgp.files import CHECKPOINT_FILE, MODEL_FILE, SUMMARY_FILE, write_atomically
from parallelgp.metrics import Counts
from parallelgp.model.model import Model
from parallelgp.model.storage import model_bytes
from parallelgp.parallel.group import Group
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import read_examples
from parallelgp.training.folder import find_checkpoint, is_complete, make_folder, resumed_settings
from parallelgp.training.summary import Summary, summarise_run
from parallelgp.training.trainer import Trainer


@dataclass(frozen=True)
class Result:
    model: Model
    summary: Summary


class Job:
    """Every rank makes one, together. Nothing is written until all input has been checked."""

    def __init__(
        self,
        world: Group,
        data: Path | None,
        folder: Path | None,
        resume: bool,
        given: dict[str, Any],
    ) -> None:
        self.started, self.world = time.monotonic(), world
        checkpoint = None
        with world.together():
            if world.is_root and (checkpoint := find_checkpoint(folder, resume)):
                given = resumed_settings(given, checkpoint)
                data = data or (Path(checkpoint.data) if checkpoint.data else None)
        given, data, checkpoint = world.broadcast((given, data, checkpoint))
        self.data = data or EXAMPLE
        settings = replace(Settings(islands=world.size), **given)
        self.dataset = prepare(lambda: read_examples(self.data, settings), settings, world)
        target, shards = self.dataset.description.blank.target, self.dataset.problem.layout.shards
        self.settings = replace(settings, target=target, shards=shards)
        with world.together():
            if checkpoint and checkpoint.fingerprint != self.dataset.description.fingerprint:
                raise InputError(
                    f"cannot resume with {self.data}: the run in {folder} began with other data"
                    " or another target"
                )
        saved = checkpoint.state if checkpoint else None
        self.trainer = Trainer(self.dataset, self.settings, saved)
        self._earlier_seconds = checkpoint.seconds if checkpoint else 0.0
        with world.together():
            self.folder = make_folder(folder, self.data) if world.is_root else Path()
        self.was_complete = world.broadcast(world.is_root and is_complete(self.folder))

    def run(self, report: Callable[[], None] | None = None) -> tuple[Ending, Result | None]:
        """Only the root gets the result."""
        ending = run_search(self.trainer.search, self.started, self._save_progress, report)
        model, summary = self._save_search()
        confusions = None if ending is Ending.SIGNAL else self.dataset.confusions(model)
        if model is None or summary is None:
            return ending, None
        return ending, Result(model, self._save_summary(summary, confusions, ending))

    def _save_progress(self) -> None:
        if summary := self._save_search()[1]:
            self._save_summary(summary)

    def _save_search(self) -> tuple[Model | None, Summary | None]:
        """The checkpoint goes first: a folder with a model but no checkpoint could not resume."""
        state = self.trainer.search.snapshot()
        if state is None:
            return None, None
        description = self.dataset.description
        data = "" if self.data == EXAMPLE else str(self.data.absolute())
        if not self.was_complete:
            stored = Checkpoint(
                self.settings.deciding(), data, description.fingerprint, self._seconds(), state
            )
            write_checkpoint(self.folder / CHECKPOINT_FILE, stored)
        model = self.trainer.model()
        self._write(MODEL_FILE, model_bytes(model))
        return model, summarise_run(
            description, self.settings, self.world.size, state, model, self._seconds()
        )

    def _save_summary(
        self, summary: Summary, confusions: Counts | None = None, ending: Ending | None = None
    ) -> Summary:
        summary = summary.with_ending(ending, confusions)
        self._write(SUMMARY_FILE, summary.to_json())
        return summary

    def _write(self, name: str, contents: bytes) -> None:
        if not self.was_complete:
            write_atomically(self.folder / name, contents)

    def _seconds(self) -> float:
        return self._earlier_seconds + time.monotonic() - self.trainer.began
