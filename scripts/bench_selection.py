"""Subsets scored per CPU second against sklearn-genetic-opt, and the time for 5,000 x 60.

Both run a whole search for the columns of the same table, with a population of 40 and one nearest
neighbour, on one core. A subset that either answers from its cache does not count.
"""

import time
from unittest import mock

from benchmarking import Row, comparison, make_parser, show, synthetic_table
from features.selection import FOLDS, peer_selector
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import minmax_scale
from threadpoolctl import threadpool_limits

from parallelgp import GeneticSelector
from parallelgp.selection.vote import SoftNeighbour


def calls_and_seconds(selector: object, x: object, y: object, *method: object) -> tuple[int, float]:
    """How often a fit calls this method of this class, and its CPU time."""
    calls, original = 0, getattr(*method)

    def counting(*arguments: object, **keywords: object) -> object:
        nonlocal calls
        calls += 1
        return original(*arguments, **keywords)

    with mock.patch.object(*method, counting), threadpool_limits(1):
        start = time.process_time()
        selector.fit(x, y)
        return calls, time.process_time() - start


def against_peer(name: str, x: object, y: object, generations: int) -> Row:
    x = minmax_scale(x)
    subsets, seconds = calls_and_seconds(GeneticSelector(), x, y, SoftNeighbour, "__call__")
    peer = peer_selector(KNeighborsClassifier(1), generations)
    fits, peer_seconds = calls_and_seconds(peer, x, y, KNeighborsClassifier, "fit")
    rates = subsets / seconds, fits / FOLDS / peer_seconds
    return comparison(f"{name}, subsets/s", len(x), *rates, 20)


def whole_search() -> Row:
    x, y = synthetic_table(5000, 60)
    start = time.process_time()
    selector = GeneticSelector(test=0.25).fit(x, y)
    seconds = time.process_time() - start
    case, more = "60 columns, searches/minute", {"seconds": seconds}
    return comparison(case, len(x), 60 / seconds, 1, 1, kept=int(selector.support_.sum()), **more)


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--peer-generations", metavar="N", type=int, default=10)
    arguments = parser.parse_args()
    GeneticSelector(generations=1).fit([[0], [1]], [0, 1])  # so that no fit pays for compiling
    rows = [
        against_peer(name, *load(return_X_y=True), arguments.peer_generations)
        for name, load in (("wdbc", load_breast_cancer), ("digits", load_digits))
    ]
    show([*rows, whole_search()], "Column selection", arguments.json)


if __name__ == "__main__":
    main()
