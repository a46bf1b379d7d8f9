"""What more islands buy, and what the ring's migration adds. The default sets are the five largest.

`to_loss` counts the generations until the training loss first falls to 1.25 times the final loss of
one island. The answer does not depend on ranks, so each fit runs in one process.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from benchmarking import Row, make_parser, show
from open_sets import add_arguments, assess, find_sets, load_split, run_all

from parallelgp import GPClassifier

LARGEST = ["shuttle", "letter", "satimage", "segment", "digits"]


def measure(path: Path, seed: int, settings: dict[str, Any]) -> Row:
    classifier = GPClassifier(**settings)
    row = assess(classifier, load_split(path, seed))
    return row | {"size": classifier.size_, "history": classifier.history_}


def generations_to(loss: float, history: Any) -> float:
    return float(next((generation for generation, at, _ in history if at <= loss), np.nan))


def main() -> None:
    parser = make_parser(__doc__)
    add_arguments(parser)
    parser.add_argument("--islands", nargs="+", type=int, default=[1, 4, 16, 64])
    parser.add_argument("--isolated", nargs="*", type=int, default=[16], help="without migration")
    parser.add_argument(
        "--migration",
        nargs="+",
        default=[],
        metavar="ISLANDS,INTERVAL,MIGRANTS",
        help="further rings to try",
    )
    arguments = parser.parse_args()
    plans = {f"{n} islands": {"islands": n} for n in arguments.islands}
    plans |= {
        f"{n} islands, no migration": {"islands": n, "migrants": 0} for n in arguments.isolated
    }
    for n, interval, migrants in (map(int, ring.split(",")) for ring in arguments.migration):
        ring = {"islands": n, "migration_interval": interval, "migrants": migrants}
        plans[f"{n} islands, {migrants} every {interval}"] = ring
    sets = find_sets(arguments.data, arguments.sets or LARGEST)
    keys = [(name, seed, plan) for name in sets for seed in arguments.splits for plan in plans]
    tasks = [(sets[name], seed, plans[plan]) for name, seed, plan in keys]
    fits = dict(zip(keys, run_all(measure, tasks, arguments.jobs), strict=True))
    for (name, seed, _), fit in fits.items():
        goal = 1.25 * fits[name, seed, next(iter(plans))]["history"][-1][1]
        fit["to_loss"] = generations_to(goal, fit["history"])

    figures = ["accuracy", "log_loss", "size", "to_loss", "seconds"]
    table = pd.DataFrame(fits).T[figures].astype(float).groupby(level=[0, 2], sort=False).mean()
    rows = [
        {"case": f"{name}, {plan}"} | row for (name, plan), row in table.to_dict("index").items()
    ]
    means = table.groupby(level=1, sort=False).mean().to_dict("index")
    rows += [{"case": f"mean, {plan}"} | row for plan, row in means.items()]
    show(rows, "Mean over the splits; accuracy in percent, seconds of CPU", arguments.json)


if __name__ == "__main__":
    main()
