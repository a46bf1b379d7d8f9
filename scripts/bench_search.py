"""Whole runs beside Operon and gplearn, in trees really scored per second on all rows, on one core.

All get the same two-class table, population and + - * /, and none is charged for size. Operon's
fitness is R squared with linear scaling, which is what our score test comes to on its first
residuals; gplearn's is the same correlation. Our time is `search_seconds`, so it includes refits,
checkpoints and finishing a model of size 100. Operon's trees grow to their limit, so that is set to
our mean size; wherever ours still come out smaller than a peer's, the ratio is cut in proportion.
"""

import math
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from benchmarking import (
    Row,
    comparison,
    make_parser,
    run_training,
    show,
    synthetic_table,
    write_table,
)
from gplearn.genetic import SymbolicRegressor as Gplearn
from pyoperon.sklearn import SymbolicRegressor as Operon

POPULATION, GENERATIONS, MAX_NODES, COLUMNS = 1000, 200, 50, 20
ARITHMETIC = ("add", "sub", "mul", "div")
OPERON_TARGETS = {150: 5, 10_000: 10}
SEEDS = range(3)


class Pace(NamedTuple):
    trees_per_second: float
    mean_nodes: float


def timed_fit(estimator: Any, x: Any, y: Any) -> float:
    start = time.process_time()
    estimator.fit(x, y)
    return time.process_time() - start


def ours(x: Any, y: Any, seed: int, flags: tuple[object, ...] = ()) -> Pace:
    with tempfile.TemporaryDirectory() as folder:
        table = write_table(Path(folder, "table.parquet"), x, y)
        run = run_training(1, table, "--seed", seed, "--sample", "all", "--test", 0, *flags)
    count = run["evaluations"]
    return Pace(count / run["search_seconds"], run["node_rows"] / count / len(x))


def operon(x: Any, y: Any, seed: int, max_nodes: int) -> Pace:
    regressor = Operon(
        allowed_symbols=",".join([*ARITHMETIC, "variable"]),
        population_size=POPULATION,
        pool_size=POPULATION,
        generations=GENERATIONS,
        max_evaluations=10**9,
        max_length=max_nodes,
        max_depth=max_nodes,
        initialization_max_length=max_nodes,
        objectives=["r2"],
        optimizer_iterations=0,
        n_threads=1,
        random_state=seed,
    )
    seconds = timed_fit(regressor, x, y.astype(np.float32))
    # Operon shows only its last population.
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
    flags = ("--population", POPULATION, "--generations", GENERATIONS, "--max-nodes", MAX_NODES)
    our = median_pace(
        ours,
        x,
        y,
        flags=(*flags, "--primitives", ",".join(ARITHMETIC), "--price", 0, "--max-size", 100),
    )
    rows = []
    for system, target in (operon, OPERON_TARGETS[n_rows]), (gplearn, 2):
        limit = {"max_nodes": math.ceil(our.mean_nodes)} if system is operon else {}
        peer = median_pace(system, x, y, **limit)
        row = comparison(f"search, {system.__name__}", n_rows, our[0], peer[0], target)
        row["ratio"] *= min(1, our.mean_nodes / peer.mean_nodes)
        rows.append(row | {"our_nodes": our.mean_nodes, "peer_nodes": peer.mean_nodes})
    default = median_pace(ours, *synthetic_table(n_rows, COLUMNS, n_classes=6))
    row = comparison("search, default terms, 6 classes", n_rows, default[0], None, None)
    return [*rows, row | {"our_nodes": default.mean_nodes}]


def main() -> None:
    as_json = make_parser(__doc__).parse_args().json
    rows = [row for n_rows in OPERON_TARGETS for row in measure(n_rows)]
    show(rows, f"Trees scored per second, median of {len(SEEDS)} seeds", as_json)


if __name__ == "__main__":
    main()
