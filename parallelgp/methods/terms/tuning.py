"""The method's constants. They may depend on the data's shape, and on nothing else about it."""

from dataclasses import dataclass

from parallelgp.config import Settings
from parallelgp.methods.problem import Problem


@dataclass(frozen=True)
class Tuning:
    node_price: float
    weight_price: float
    ridge: float
    sample: int
    epoch_length: int = 12
    entrants: int = 3
    niche_room: int = 4
    shortlist: int = 24
    leaves: int = 12
    new_terms: int = 6
    patience: int = 3


def tune(problem: Problem, settings: Settings) -> Tuning:
    price = 0.5 if settings.price is None else settings.price
    sample = problem.n_rows if settings.sample == "all" else int(settings.sample or 2048)
    return Tuning(price, price / 3, 5.0, sample)
