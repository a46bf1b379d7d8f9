"""`gpce` beside gplearn on satimage, in whole fits per CPU second on one core.

Both evolve an expression for each of the six classes, from + - * /, with the same population,
generations, tournaments and rows. Otherwise gplearn has its defaults, whose price on size keeps its
trees smaller than ours. Our time includes preparing the data and finishing the model.
"""

import time

import numpy as np
from benchmarking import Row, best_cpu_seconds, comparison, make_parser, show
from gplearn.genetic import SymbolicClassifier
from studies import load_set
from threadpoolctl import threadpool_limits

from parallelgp import GPClassifier
from parallelgp.methods.classic import ENTRANTS
from parallelgp.methods.gpce.schedule import GENERATIONS

POPULATION, TARGET = 500, 100


def measure(generations: int) -> Row:
    split = load_set("satimage", None, 0)
    assert split
    x, x_test, y, y_test = split.as_numbers()
    labels = np.unique(y)
    ours = GPClassifier("gpce", population=POPULATION, generations=generations * len(labels))
    our_seconds = best_cpu_seconds(lambda: ours.fit(x, y))  # the first may compile
    start = time.process_time()
    peers = [
        SymbolicClassifier(
            population_size=POPULATION,
            generations=generations + 1,  # it counts the random one
            tournament_size=ENTRANTS,
            random_state=0,
        ).fit(x, y == label)
        for label in labels
    ]
    peer_seconds = time.process_time() - start
    votes = np.array([peer.predict_proba(x_test)[:, 1] for peer in peers])
    row = comparison("gpce, satimage, gplearn", len(x), 1 / our_seconds, 1 / peer_seconds, TARGET)
    return row | {
        "our_accuracy": ours.score(x_test, y_test),
        "peer_accuracy": float(np.mean(labels[votes.argmax(axis=0)] == y_test)),
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--generations", type=int, default=GENERATIONS, help="for each class")
    arguments = parser.parse_args()
    with threadpool_limits(1):
        show([measure(arguments.generations)], "Fits per CPU second", arguments.json)


if __name__ == "__main__":
    main()
