"""The method's constants. Beyond the settings, they depend only on the data's shape."""

import math
from dataclasses import dataclass

from parallelgp.config import Settings
from parallelgp.methods.problem import Problem

SAMPLE = 2048


@dataclass(frozen=True)
class Tuning:
    """Prices are in nats of the summed log loss."""

    sample: int
    epoch_length: int
    node_price: float
    leaf_price: float
    """Of a term that is just a column."""
    weight_price: float
    ridge: float
    crowding: float
    """More islands find luckier junk as well as better terms, so their nodes cost more."""
    surcharge: float = 2.0
    """For a primitive that fits noise easily."""
    fair_doubt: float = 2.0
    """A column costs what its doubt exceeds this by."""
    ridge_by_nodes: float = 0.6
    ridge_by_noise: float = 0.3
    full_ridge_size: float = 0.1
    alpha: float = 1
    twin_correlation: float = 0.98
    variance_floor: float = 0.02
    """Added to a term's variance, so that the ridge holds back those that touch few rows."""
    swap_price: float = 1.5
    cooling: float = 0.6
    tolerance: float = 1e-3
    """An epoch that removes a smaller share of the loss is idle."""
    patience: int = 3
    first_nodes: int = 7
    entrants: int = 3
    niche_room: int = 4
    shortlist: int = 24
    leaves: int = 12
    new_terms: int = 6
    polished: int = 6
    polish_rounds: int = 18
    noise_price: float = 0.15


def tune(problem: Problem, settings: Settings) -> Tuning:
    n_rows, n_classes = problem.n_rows, len(problem.class_weights)
    price = 0.25 if settings.price is None else settings.price
    # A leaf needs no search, so it owes nothing to luck; among many columns, many may share a signal.
    leaf_price = 0.2 * price * min(1, n_rows / len(problem.schema.features)) ** 0.5
    return Tuning(
        sample=n_rows if settings.sample == "all" else int(settings.sample or SAMPLE),
        epoch_length=6 if n_rows < 1000 else 12,
        polish_rounds=18 if n_rows < 1000 else 72,
        node_price=price,
        leaf_price=leaf_price,
        weight_price=leaf_price * 2 / n_classes,
        ridge=10 * (2 / n_classes) ** 0.7,
        crowding=1 + 0.2 * math.log(settings.islands or 1),
    )
