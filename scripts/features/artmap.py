"""One Fuzzy ARTMAP network beside artlib's C++ one, which gets its rows already coded."""

from typing import Any

import numpy as np
from benchmarking import Row

from features import SIZES, Step, cases
from features.inputs import Table, table
from features.timing import job, versus

SHAPES = {"small": (300, 10, 3), "large": (10_000, 20, 6)}
ALPHA, BETA, EPSILON, VIGILANCE = 0.001, 1.0, 0.001, 0.75


def our_network(x: Any, y: Any, new_x: Any, vigilance: float) -> tuple[Any, Step, Step]:
    """With the steps that train it and predict. Cells are from 0 to 1."""
    from parallelgp import FuzzyARTMAPClassifier

    rates = {"alpha": ALPHA, "beta": BETA, "epsilon": EPSILON}
    network = FuzzyARTMAPClassifier(vigilance, voters=1, bounds=(0, 1), **rates)
    return network, lambda: network.fit(x, y), lambda: network.predict(new_x)


def peer_network(x: Any, y: Any, new_x: Any, vigilance: float) -> tuple[Any, Step, Step]:
    from artlib.optimized.backends.cpp.FuzzyARTMAP import FuzzyARTMAP

    x, new_x = np.hstack([x, 1 - x]), np.hstack([new_x, 1 - new_x])
    network = FuzzyARTMAP(vigilance, ALPHA, BETA)
    return network, lambda: network.fit(x, y, epsilon=EPSILON), lambda: network.predict(new_x)


def use(network: Any, step: str, data: Table) -> Step:
    x, y = data.read()
    x, half = (x - x.min(axis=0)) / np.ptp(x, axis=0), len(x) // 2
    _, train, predict = network(x[:half], y[:half], x[half:], VIGILANCE)
    train()
    return train if step == "fit" else predict


@cases("artmap", ["fit", "predict"], ["python"], SIZES)
def artmap(step: str, interface: str, size: str) -> Row:
    data = table(*SHAPES[size])
    sides = (job(interface, use, network, step, data) for network in (our_network, peer_network))
    return versus(data.rows // 2, *sides, "artlib")
