"""A run that lives in a folder: from a file to a model, with checkpoints on the way."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from parallelgp.config import settings_for
from parallelgp.data.example import EXAMPLE
from parallelgp.engine.checkpoint import Checkpoint, write_checkpoint
from parallelgp.engine.search import State
from parallelgp.engine.stopping import Ending, run_search
from parallelgp.errors import InputError
from parallelgp.files import (
    CHECKPOINT_FILE,
    FRONT_FOLDER,
    MODEL_FILE,
    SUMMARY_FILE,
    write_atomically,
)
from parallelgp.metrics import Counts
from parallelgp.model.front import Front
from parallelgp.model.model import Model
from parallelgp.model.storage import model_bytes
from parallelgp.parallel.group import Group
from parallelgp.parallel.meter import METER
from parallelgp.training.claim import Claim
from parallelgp.training.closing import ClosingForecast
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import read_examples
from parallelgp.training.folder import (
    claim_if_present,
    find_checkpoint,
    is_complete,
    make_folder,
    resumed_settings,
    stored_table,
    write_front,
)
from parallelgp.training.summary import Summary, measure_phases, summarise_run
from parallelgp.training.trainer import Trainer


@dataclass(frozen=True)
class Result:
    model: Model
    summary: Summary
    front: Front | None
    """None after a signal, when time is short."""


class Job:
    """Every rank makes one, together. No run file is written until all input has been checked."""

    def __init__(
        self,
        world: Group,
        data: Path | None,
        folder: Path | None,
        resume: bool,
        given: dict[str, Any],
        claim: Claim,
        started: float,
    ) -> None:
        """The root takes `claim`; the caller closes it. The time limit counts from `started`."""
        self.started, self.world, self._claim = started, world, claim
        checkpoint, complete = None, False
        with world.together():
            if world.is_root:
                claim_if_present(folder, claim)
                checkpoint = find_checkpoint(folder, resume)
            if folder and checkpoint:
                given, complete = resumed_settings(given, checkpoint), is_complete(folder)
                data = data or stored_table(checkpoint)
        given, data, self.was_complete = world.broadcast((given, data, complete))
        self.data = data or EXAMPLE
        with world.together():
            settings = settings_for({"islands": world.size} | given)
        self.dataset = prepare(lambda: read_examples(self.data, settings), settings, world)
        target, shards = self.dataset.description.blank.target, self.dataset.problem.layout.shards
        self.settings = replace(settings, target=target, shards=shards)
        with world.together():
            if checkpoint and checkpoint.fingerprint != self.dataset.description.fingerprint:
                raise InputError(
                    f"cannot resume with {self.data}: the run in {folder} began with other data"
                    " or another target"
                )
        saved = self._deal_out(checkpoint.state if checkpoint else None)
        METER.reset()
        self.trainer = Trainer(self.dataset, self.settings, saved)
        self._earlier_seconds = checkpoint.seconds if checkpoint else 0.0
        self.folder = folder or Path()
        with world.together():
            if world.is_root and not self.was_complete:
                self.folder = make_folder(folder, self.data, claim)

    def run(self, report: Callable[[], None] = lambda: None) -> tuple[Ending, Result | None]:
        """Only the root gets the result."""
        search, closing = self.trainer.search, ClosingForecast(self.trainer, self.dataset)

        def report_progress() -> None:
            self._claim.generation = search.generation
            report()

        ending = run_search(
            search, self.started, self._save_progress, report_progress, closing.seconds
        )
        model, summary = self._save()
        confusions = None if ending is Ending.SIGNAL else self.dataset.confusions(model)
        if model is None or summary is None:
            return ending, None
        front = None
        if ending is not Ending.SIGNAL:
            front, summary = self._save_front(), replace(summary, findings=self.trainer.findings())
        summary = self._save_summary(summary.with_front(front), confusions, ending)
        return ending, Result(model, summary, front)

    def _deal_out(self, whole: State | None) -> State | None:
        """The root's saved state, of which each rank gets only its own islands."""
        outline = self.world.broadcast(whole and replace(whole, islands={}))
        if outline is None:
            return None
        assert self.settings.islands
        wanted = self.world.gather(self.dataset.problem.layout.islands(self.settings.islands))
        parts = [{i: whole.islands[i] for i in islands} for islands in wanted] if whole else []
        return replace(outline, islands=self.world.scatter(parts))

    def _save_progress(self) -> None:
        if summary := self._save()[1]:
            self._save_summary(summary)

    def _save(self) -> tuple[Model | None, Summary | None]:
        with METER.phase("checkpoints"):
            model, summary = self._save_search()
            self.world.barrier()  # or the wait for the root would be charged to the next phase
        phases = measure_phases(self.world)
        return model, summary and replace(summary, phases=phases)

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
            self._claim.check()
            write_checkpoint(self.folder / CHECKPOINT_FILE, stored)
        model = self.trainer.model()
        self._write(MODEL_FILE, model_bytes(model))
        loss = self.trainer.method.progress(state.shared)[0]
        return model, summarise_run(
            description, self.settings, self.world.size, state, model, loss, self._seconds()
        )

    def _save_front(self) -> Front:
        front = self.trainer.front()
        if not self.was_complete:
            self._claim.check()
            write_front(self.folder / FRONT_FOLDER, front)
        return front

    def _save_summary(
        self, summary: Summary, confusions: Counts | None = None, ending: Ending | None = None
    ) -> Summary:
        summary = summary.with_ending(ending, confusions)
        self._write(SUMMARY_FILE, summary.to_json())
        return summary

    def _write(self, name: str, contents: bytes) -> None:
        if not self.was_complete:
            self._claim.check()
            write_atomically(self.folder / name, contents)

    def _seconds(self) -> float:
        return self._earlier_seconds + time.monotonic() - self.trainer.began
