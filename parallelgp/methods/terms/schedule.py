"""A markup on all prices starts high and cools, so the strongest and simplest terms come first."""

from typing import NamedTuple

import numpy as np

from parallelgp.engine.method import Arrays
from parallelgp.methods.terms.admission import Admission
from parallelgp.methods.terms.tuning import Tuning

LAST_MARKUP = 2e-5  # of the present loss: on very many rows, being significant is not enough
LEAST_MARKUP, LEAST_GAIN = 0.05, 0.2  # nats
COOLING, PAYING_COOLING = 0.6, 0.85
COOLING_SHARE = 0.5  # of the epochs, at most, if their number is fixed
IDLE_SHARE = 1.5e-3  # an epoch that removes less of the loss is idle
SELECTION_BIAS = 2.5  # terms were chosen for fitting, so they need more ridge than evidence says
PATIENCE = 3  # idle epochs in a row end the run


class Schedule(NamedTuple):
    epoch: int
    markup: float
    idle: int
    """Epochs in a row, at the last markup, that gained next to nothing."""
    easing: float
    """A factor on the ridge, below 1 where the rows clearly call for large weights."""

    @classmethod
    def first(cls, loss: float, tuning: Tuning) -> "Schedule":
        return cls(0, tuning.first_markup * loss, 0, 1.0)

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> "Schedule":
        return cls(*(arrays[name].item() for name in cls._fields))

    @property
    def is_over(self) -> bool:
        return self.idle >= PATIENCE

    def arrays(self) -> Arrays:
        return {name: np.array(value) for name, value in self._asdict().items()}

    def after(self, admission: Admission, tuning: Tuning, size_is_limited: bool) -> "Schedule":
        """It cools more slowly while terms still pay, and not at all then if room is scarce."""
        gain, loss = admission.gain, admission.fitted.loss
        paid = gain > LEAST_GAIN + IDLE_SHARE * loss
        cooling, idle = COOLING, 0
        last = max(LEAST_MARKUP, LAST_MARKUP * loss)
        if self.markup <= last:
            cooling, idle = 1, 0 if paid else self.idle + 1
        elif self.epoch < tuning.warm_up:
            cooling = 1
        elif paid and gain > 2 * self.markup:
            cooling = 1 if size_is_limited else PAYING_COOLING
        if tuning.planned_epochs and self.markup > last:  # be cool before the generations run out
            epochs_left = max(1, COOLING_SHARE * tuning.planned_epochs - self.epoch)
            cooling = min(cooling, (0.99 * last / self.markup) ** (1 / epochs_left))
        easing = self.easing * max(SELECTION_BIAS * admission.ridge_support, 0) ** 0.5
        return Schedule(self.epoch + 1, self.markup * cooling, idle, min(max(easing, 0.02), 1.0))
