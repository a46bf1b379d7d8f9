"""The method's constants. Beyond the settings, they depend only on the data's shape."""

import math
from dataclasses import dataclass

from parallelgp.config import Settings
from parallelgp.methods.problem import Problem

SAMPLE = 2048
MANY_SAMPLES = 16  # with more rows than in these, passes over them take most of an epoch
FEW_ROWS = 1000  # with fewer, searching harder finds mostly luckier fits to noise


@dataclass(frozen=True)
class Tuning:
    """Prices are in nats of the summed log loss."""

    sample: int
    epoch_length: int
    first_markup: float
    """As a share of the constant model's loss."""
    warm_up: int
    """Epochs before the markup starts to cool."""
    sample_decides_start: bool
    """Whether the first term must pay on the sample before all rows are consulted."""
    planned_epochs: int | None
    polished: int
    """Terms for each island and epoch."""
    polish_rounds: int
    """For each island and epoch, shared among the terms that it polishes."""
    new_terms: int
    """The most that join in one epoch."""
    node_price: float
    price_by_noise: float
    """The power of the loss by which a node's price grows: a hard search overfits noisy rows."""
    leaf_price: float
    """Of a term that is just a column."""
    weight_price: float
    surcharge: float
    """For a primitive that fits noise easily."""
    swap_price: float
    steepest: float
    ridge: float
    ridge_by_nodes: float
    """The power of a term's nodes by which its ridge grows."""
    shortlist: int = 24
    """Evolved trees that are candidates in an epoch; as many variants may join them."""
    leaves: int = 12
    """Single columns that are candidates in an epoch."""
    entrants: int = 3
    niche_room: int = 4


def tune(problem: Problem, settings: Settings) -> Tuning:
    n_rows, n_classes = problem.n_rows, len(problem.class_weights)
    few_rows, per_class = n_rows < FEW_ROWS, 2 / n_classes
    # Many islands find as much in fewer generations; given as many, they would only overfit.
    breadth = math.sqrt(settings.islands or 1) if settings.generations is None else 1
    epoch_length = max(2, round((6 if few_rows else 12) / breadth))
    polished = math.ceil(6 / breadth)
    length = min(max(1, n_rows / FEW_ROWS) ** 0.5, 4)
    price = 0.25 * length if settings.price is None else settings.price
    # More islands find luckier junk as well as better terms, so what they find costs more, and
    # is shrunk more.
    crowding = 1 + 0.25 * math.log(settings.islands or 1)
    # A lone column owes nothing to the search's luck, and in a wide table many may share a signal.
    leaf_price = 0.2 * price * min(1, n_rows / len(problem.schema.features)) ** 0.5
    sample = n_rows if settings.sample == "all" else int(settings.sample or SAMPLE)
    return Tuning(
        sample=sample,
        epoch_length=epoch_length,
        planned_epochs=settings.generations and -(-settings.generations // epoch_length),
        first_markup=1 / 30 if price else 0,
        warm_up=0 if few_rows else 10,
        sample_decides_start=SAMPLE <= sample < n_rows / MANY_SAMPLES,
        polished=polished,
        polish_rounds=polished * (3 if few_rows else 9),
        new_terms=max(6, min(n_classes // 2, 12)),
        node_price=price * per_class**0.4 * crowding,
        price_by_noise=0 if few_rows else 1,
        leaf_price=leaf_price,
        weight_price=leaf_price * (per_class + 1 - 1 / length),
        surcharge=12 * price / length * per_class**0.7 * crowding,
        swap_price=4.0 if few_rows else 1.5,
        steepest=max(4, n_rows / 30),
        ridge=10 * per_class**0.35 * length,
        ridge_by_nodes=0.6 * per_class**0.7 + 0.4 * math.log(crowding),
    )
