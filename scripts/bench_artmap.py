"""Fuzzy ARTMAP against the C++ one in artlib: one network, one pass, the same rows and settings.

artlib gets its rows already scaled and complement-coded, outside the clock.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from benchmarking import Row, best_cpu_seconds, comparison, make_parser, show, synthetic_table
from features.artmap import our_network, peer_network
from sklearn.datasets import load_breast_cancer, load_digits, load_iris
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import MinMaxScaler

from parallelgp.data.example import EXAMPLE

TARGET = 2.0


def cases() -> Iterator[tuple[str, Any, Any, float]]:
    yield "iris", *load_iris(return_X_y=True), 0.0
    yield "wdbc", *load_breast_cancer(return_X_y=True), 0.0
    for vigilance in (0.0, 0.75):
        yield "digits", *load_digits(return_X_y=True), vigilance
    cells = np.loadtxt(EXAMPLE, str, delimiter=",", skiprows=1)
    classes = np.unique(cells[:, -1], return_inverse=True)[1]
    for vigilance in (0.0, 0.9):
        yield "landsat", cells[:, :-1].astype(float), classes, vigilance
    x, y = synthetic_table(20_000, 10, 3)
    yield "noisy", x.astype(float), y, 0.0


def compare(name: str, x: Any, y: Any, vigilance: float) -> Iterator[Row]:
    x, x_test, y, _ = train_test_split(x, y, test_size=0.3, stratify=y, random_state=0)
    scaler = MinMaxScaler(clip=True).fit(x)
    x, x_test = scaler.transform(x), scaler.transform(x_test)
    ours, *our_steps = our_network(x, y, x_test, vigilance)
    peer, *peer_steps = peer_network(x, y, x_test, vigilance)
    steps = zip(("train", "predict"), (x, x_test), our_steps, peer_steps, strict=True)
    for step, rows, *both in steps:
        repeats = 200 if len(y) < 1000 else 5
        our_speed, peer_speed = (len(rows) / best_cpu_seconds(job, repeats) for job in both)
        yield comparison(
            f"{step} {name}, vigilance {vigilance:g}",
            len(rows),
            our_speed,
            peer_speed,
            TARGET,
            categories=ours.n_categories_[0],
            peer_categories=len(peer.module_a.W),
            agreement=float(np.mean(our_steps[1]() == peer_steps[1]())),
        )


if __name__ == "__main__":
    as_json = make_parser(__doc__).parse_args().json
    show([row for case in cases() for row in compare(*case)], "Rows per CPU second", as_json)
