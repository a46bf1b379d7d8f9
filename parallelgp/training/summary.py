"""A run's figures, as `summary.json` stores them."""

from __future__ import annotations

import hashlib
import json
import math
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from parallelgp.config import Settings
from parallelgp.engine.search import State
from parallelgp.engine.stopping import Ending
from parallelgp.metrics import Counts, abstention_rate, accuracy, balanced_accuracy, recalls
from parallelgp.model.front import Front
from parallelgp.model.model import Label, Model
from parallelgp.model.storage import model_bytes
from parallelgp.parallel.group import Group
from parallelgp.parallel.meter import FIGURES, METER, PHASES
from parallelgp.training.dataset import Description

Phases = dict[str, dict[str, dict[str, float]]]


@dataclass(frozen=True)
class Summary:
    rows: int
    training_rows: int
    features: int
    target: str
    classes: tuple[Label, ...]
    size: int
    model_sha256: str
    """Of the model.json that these figures belong to."""
    generations: int
    evaluations: int
    node_rows: int
    ranks: int
    shards: int
    threads: int
    search_seconds: float
    settings: dict[str, Any]
    notes: tuple[str, ...]
    training_log_loss: float
    phases: Phases | None = None
    """The last launch's costs: by phase, then "root" or "mean" over ranks, then by figure."""
    finished: bool = False
    ending: str | None = None
    """None while the run goes on."""
    training_accuracy: float | None = None
    test_rows: int | None = None
    test_accuracy: float | None = None
    test_balanced_accuracy: float | None = None
    test_majority_rate: float | None = None
    """The accuracy of always answering with the commonest training class."""
    test_recalls: list[float | None] | None = None
    test_confusion: list[list[int]] | None = None
    """Rows by true class, then labels unseen in training; columns by predicted class."""
    test_abstentions: list[int] | None = None
    """For each row of `test_confusion`, the rows that got no class and so are not in it."""
    training_abstention_rate: float | None = None
    test_abstention_rate: float | None = None
    front: list[dict[str, float]] | None = None
    """Each member's size, with its accuracy and log loss on training rows."""
    findings: dict[str, Any] | None = None
    """What else the method found."""

    def with_front(self, front: Front | None) -> Summary:
        names = "size", "accuracy", "log_loss"
        rows = [{name: getattr(member, name) for name in names} for member in front or ()]
        return replace(self, front=rows or None)

    def with_ending(self, ending: Ending | None, confusions: Counts | None) -> Summary:
        result = replace(self, finished=ending is Ending.FINISHED, ending=ending and ending.value)
        if confusions is None:
            return result
        training, test = confusions
        result = replace(
            result,
            training_accuracy=accuracy(training),
            training_abstention_rate=abstention_rate(training),
            test_rows=int(test.sum()),
        )
        if not test.any():
            return result
        return replace(
            result,
            test_accuracy=accuracy(test),
            test_balanced_accuracy=balanced_accuracy(test),
            test_majority_rate=float(test[training.sum(axis=1).argmax()].sum() / test.sum()),
            test_recalls=[None if math.isnan(r) else r for r in recalls(test).tolist()],
            test_confusion=test[:, :-1].tolist(),
            test_abstentions=test[:, -1].tolist(),
            test_abstention_rate=abstention_rate(test),
        )

    def to_json(self) -> bytes:
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in asdict(self).items())
        return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def summarise_run(
    data: Description,
    settings: Settings,
    ranks: int,
    state: State,
    model: Model,
    loss: float,
    seconds: float,
) -> Summary:
    return Summary(
        rows=data.n_rows,
        training_rows=data.n_training,
        features=len(data.schema.columns),
        target=model.target,
        classes=model.classes,
        size=model.size,
        model_sha256=hashlib.sha256(model_bytes(model)).hexdigest(),
        generations=state.generation,
        evaluations=state.evaluations,
        node_rows=state.node_rows,
        ranks=ranks,
        shards=settings.shards or 1,
        threads=settings.threads,
        search_seconds=round(seconds, 4),
        settings=settings.deciding(),
        notes=data.notes,
        training_log_loss=loss,
    )


def measure_phases(world: Group) -> Phases:
    """Collective."""
    own = np.array(METER.readings())
    views = {"root": own, "mean": world.add(own) / world.size}
    return {
        phase: {
            view: dict(zip(FIGURES, table[row].round(6).tolist(), strict=True))
            for view, table in views.items()
        }
        for row, phase in enumerate(PHASES)
    }
