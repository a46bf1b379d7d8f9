"""Forecasting how long it will take to finish the model and score it on every row."""

import time

from parallelgp.training.dataset import Dataset
from parallelgp.training.trainer import Trainer


class ClosingForecast:
    """Rehearses on the pilot rows whenever the model has doubled, and scales by size in between.

    So all the rehearsals together cost about twice the last one. Only the root has those rows.
    """

    def __init__(self, trainer: Trainer, dataset: Dataset) -> None:
        """Collective. Under a time limit, it times a pass over the rows with a blank model."""
        self._trainer, self._dataset = trainer, dataset
        self._rehearsed_size, self._rehearsed_seconds = 0, 0.0
        began = time.monotonic()
        if trainer.search.settings.time_limit is not None:
            dataset.confusions(dataset.description.blank)
        self._pass_seconds = time.monotonic() - began

    def seconds(self) -> float:
        size = 1 + self._trainer.method.progress(self._trainer.search.shared)[1]
        if size >= 2 * self._rehearsed_size:
            self._rehearsed_size, self._rehearsed_seconds = size, self._rehearse()
        return self._pass_seconds + self._rehearsed_seconds * size / self._rehearsed_size

    def _rehearse(self) -> float:
        problem = self._dataset.problem
        assert problem.pilot is not None
        rows, began = problem.pilot.table, time.monotonic()
        model = self._trainer.front().pick.model
        finished = time.monotonic()
        model.class_indices(rows)
        per_row = (time.monotonic() - finished) / rows.n_rows
        rows_per_rank = self._dataset.description.n_rows / problem.layout.world.size
        return finished - began + per_row * rows_per_rank
