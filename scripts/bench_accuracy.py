"""Accuracy, log loss, size and CPU time of the defaults, beside boosting and logistic regression.

With --peers, also how much sooner we reach Operon's or gplearn's final accuracy: their CPU time
over that of our shortest fit, among those stopped after 6, 12, 24... generations, that matches it.
"""

import itertools
import math
from pathlib import Path

import numpy as np
import pandas as pd
from benchmarking import Row, comparison, make_parser, show
from gp_peers import OneAgainstRest
from open_sets import Split, add_arguments, assess, find_sets, load_split, run_all
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from parallelgp import GPClassifier

PEER_TARGET = 20


def measure(path: Path, seed: int, max_size: int | None, peers: list[str]) -> Row:
    split, ours = load_split(path, seed), GPClassifier(max_size=max_size)
    row = {"rows": len(split.y) + len(split.y_test)} | assess(ours, split) | {"size": ours.size_}
    numbers, boosting = split.as_numbers(), HistGradientBoostingClassifier(random_state=seed)
    row |= {f"boosting_{name}": value for name, value in assess(boosting, numbers).items()}
    row["boosting_size"] = sum(len(tree.nodes) for trees in boosting._predictors for tree in trees)
    row["logistic"] = assess(LogisticRegression(max_iter=1000), numbers)["accuracy"]
    for system in peers:
        theirs = assess(OneAgainstRest(system, seed), numbers)
        row |= {system: theirs["accuracy"], f"{system}_seconds": theirs["seconds"]}
        row[f"{system}_sooner"] = theirs["seconds"] / seconds_to_reach(theirs["accuracy"], split)
    return row


def seconds_to_reach(accuracy: float, split: Split) -> float:
    for generations in (6 * 2**power for power in itertools.count()):
        ours = GPClassifier(stop_after=generations)
        result = assess(ours, split)
        if result["accuracy"] >= accuracy:
            return float(result["seconds"])
        if ours.n_generations_ < generations:
            return math.inf
    raise AssertionError


def main() -> None:
    parser = make_parser(__doc__)
    add_arguments(parser)
    parser.add_argument("--max-size", type=int)
    parser.add_argument("--peers", nargs="+", choices=["operon", "gplearn"], default=[])
    arguments = parser.parse_args()
    sets, splits = find_sets(arguments.data, arguments.sets), arguments.splits
    tasks = [
        (p, seed, arguments.max_size, arguments.peers) for p in sets.values() for seed in splits
    ]
    fits = pd.DataFrame(run_all(measure, tasks, arguments.jobs))
    table = fits.groupby(np.repeat(list(sets), len(splits))).mean()
    by_median = [name for name in table if name.endswith(("rows", "size", "seconds", "sooner"))]
    table.loc["mean; median of sizes and times"] = dict(table.mean()) | dict(
        table[by_median].median()
    )

    rows = []
    for case, figures in table.round(4).to_dict("index").items():
        accuracies = figures.pop("accuracy"), figures.pop("boosting_accuracy")
        rows.append(comparison(case, int(figures.pop("rows")), *accuracies, None, **figures))
    rows[-1]["target"] = 1
    for system in arguments.peers:
        row = comparison(
            f"{system}'s accuracy, times sooner", rows[-1]["rows"], 0, None, PEER_TARGET
        )
        overall = rows[len(sets)]
        rows.append(row | {"ours": None, "ratio": overall[f"{system}_sooner"]})
    show(rows, "Test accuracy in percent (peer: boosting), mean over the splits", arguments.json)


if __name__ == "__main__":
    main()
