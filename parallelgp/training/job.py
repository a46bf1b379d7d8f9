"""A run that lives in a folder: from a file to a model, with checkpoints on the way."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from parallelgp.engine.stopping import Ending
from parallelgp.files import FRONT_FOLDER, MODEL_FILE, SUMMARY_FILE
from parallelgp.metrics import Counts
from parallelgp.model.front import Front
from parallelgp.model.model import Model
from parallelgp.model.storage import model_bytes
from parallelgp.parallel.group import Group
from parallelgp.parallel.meter import METER
from parallelgp.training.claim import Claim
from parallelgp.training.closing import ClosingForecast
from parallelgp.training.command import TRAIN
from parallelgp.training.folder import write_front
from parallelgp.training.launch import Launch
from parallelgp.training.summary import Summary, measure_phases, summarise_run
from parallelgp.training.trainer import Trainer


@dataclass(frozen=True)
class Result:
    model: Model
    summary: Summary
    front: Front | None
    """None after a signal, when time is short."""


class Job(Launch):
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
        super().__init__(world, data, folder, resume, given, claim, started, TRAIN)
        METER.reset()
        self.trainer = Trainer(self.dataset, self.settings, self._saved)
        self._adopt(self.trainer.search, self.trainer.began)

    def run(self, report: Callable[[], None] = lambda: None) -> tuple[Ending, Result | None]:
        """Only the root gets the result."""
        closing = ClosingForecast(self.trainer, self.dataset)
        ending = self._run_search(self._save_progress, report, closing.seconds)
        model, summary = self._save()
        confusions = None if ending is Ending.SIGNAL else self.dataset.confusions(model)
        if model is None or summary is None:
            return ending, None
        front = None
        if ending is not Ending.SIGNAL:
            front, summary = self._save_front(), replace(summary, findings=self.trainer.findings())
        summary = self._save_summary(summary.with_front(front), confusions, ending)
        return ending, Result(model, summary, front)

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
        state = self._save_checkpoint()
        if state is None:
            return None, None
        description = self.dataset.description
        model = self.trainer.model()
        self._write(MODEL_FILE, model_bytes(model))
        loss = self.trainer.method.progress(state.shared)[0]
        return model, summarise_run(
            description, self.settings, self.world.size, state, model, loss, self.seconds()
        )

    def _save_front(self) -> Front:
        front = self.trainer.front()
        if self._may_write():
            write_front(self.folder / FRONT_FOLDER, front)
        return front

    def _save_summary(
        self, summary: Summary, confusions: Counts | None = None, ending: Ending | None = None
    ) -> Summary:
        summary = summary.with_ending(ending, confusions)
        self._write(SUMMARY_FILE, summary.to_json())
        return summary
