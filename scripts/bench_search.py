"""Whole runs beside Operon and gplearn, in trees really scored per CPU second on all rows.

All three get the same two-class table, population, + - * / and limit of 50 nodes, on one core.
Operon's fitness is R squared with linear scaling, which is what our score test comes to on its
first residuals; gplearn's is the same correlation. Our time is the whole of `fit`, refits included.
No system is charged for size, and since each drifts to its own mean tree size, a ratio is cut in
proportion wherever our trees come out smaller than the peer's.
"""

import time
from typing import Any, NamedTuple

import numpy as np
from benchmarking import Row, comparison, make_parser, show, synthetic_table
from gplearn.genetic import SymbolicRegressor as Gplearn
from pyoperon.sklearn import SymbolicRegressor as Operon

from parallelgp import GPClassifier

POPULATION, GENERATIONS, MAX_NODES, COLUMNS = 1000, 60, 50, 20
ARITHMETIC = ("add", "sub", "mul", "div")
OPERON_TARGETS = {150: 2, 10_000: 5}
SEEDS = range(3)


class Pace(NamedTuple):
    trees_per_second: float
    mean_nodes: float


def timed_fit(estimator: Any, x: Any, y: Any) -> float:
    start = time.process_time()
    estimator.fit(x, y)
    return time.process_time() - start


def ours(x: Any, y: Any, seed: int, **settings: Any) -> Pace:
    classifier = GPClassifier(random_state=seed, sample="all", **settings)
    seconds = timed_fit(classifier, x, y)
    count = classifier.n_evaluations_
    return Pace(count / seconds, classifier.n_node_rows_ / count / len(x))


def operon(x: Any, y: Any, seed: int) -> Pace:
    regressor = Operon(
        allowed_symbols=",".join([*ARITHMETIC, "variable"]),
        population_size=POPULATION,
        pool_size=POPULATION,
        generations=GENERATIONS,
        max_evaluations=10**9,
        max_length=MAX_NODES,
        max_depth=MAX_NODES,
        initialization_max_length=MAX_NODES // 2,
        objectives=["r2"],
        optimizer_iterations=0,
        n_threads=1,
        random_state=seed,
    )
    seconds = timed_fit(regressor, x, y.astype(np.float32))
    # Operon shows only its last population. Trees grow, so this overstates its work.
    nodes = np.mean([individual.Genotype.Length for individual in regressor.individuals_])
    return Pace(regressor.stats_["evaluation_count"] / seconds, float(nodes))


def gplearn(x: Any, y: Any, seed: int) -> Pace:
    generations = 5  # it has no limit on size, so stop before its trees outgrow the others'
    regressor = Gplearn(
        population_size=POPULATION,
        generations=generations,
        function_set=ARITHMETIC,
        init_depth=(2, 5),
        metric="pearson",
        stopping_criteria=1.0,
        parsimony_coefficient=0.0,
        random_state=seed,
    )
    seconds = timed_fit(regressor, x, y)
    sizes = regressor.run_details_["average_length"]
    return Pace(POPULATION * len(sizes) / seconds, float(np.mean(sizes)))


def median_pace(system: Any, x: Any, y: Any, **settings: Any) -> Pace:
    return Pace(*np.median([system(x, y, seed, **settings) for seed in SEEDS], axis=0).tolist())


def measure(n_rows: int) -> list[Row]:
    x, y = synthetic_table(n_rows, COLUMNS)
    alike = {"population": POPULATION, "generations": GENERATIONS, "max_nodes": MAX_NODES}
    our = median_pace(ours, x, y, primitives=ARITHMETIC, price=0, **alike)
    rows = []
    for system, target in (operon, OPERON_TARGETS[n_rows]), (gplearn, 2):
        peer = median_pace(system, x, y)
        row = comparison(f"search, {system.__name__}", n_rows, our[0], peer[0], target)
        row["ratio"] *= min(1, our.mean_nodes / peer.mean_nodes)
        rows.append(row | {"our_nodes": our.mean_nodes, "peer_nodes": peer.mean_nodes})
    default = median_pace(ours, *synthetic_table(n_rows, COLUMNS, n_classes=6))
    row = comparison("search, default terms, 6 classes", n_rows, default[0], None, None)
    return [*rows, row | {"our_nodes": default.mean_nodes}]


def main() -> None:
    as_json = make_parser(__doc__).parse_args().json
    GPClassifier(generations=1).fit(*synthetic_table(50, COLUMNS))  # load the compiled code
    rows = [row for n_rows in OPERON_TARGETS for row in measure(n_rows)]
    show(rows, f"Trees scored per CPU second, median of {len(SEEDS)} seeds", as_json)


if __name__ == "__main__":
    main()
