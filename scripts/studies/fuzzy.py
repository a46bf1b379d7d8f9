"""The study of Muni's evolved fuzzy rules."""

from itertools import product
from pathlib import Path

from benchmarking import Row

from parallelgp import GPClassifier
from studies import load_set

SETS = ("iris", "wbc", "wine", "bupa", "vehicle", "satimage")
STARTS = ("random", "fkm", "mixed")


def starts(folder: Path | None, n_seeds: int) -> list[Row]:
    """Three starts, with 5 and 10 rules for each class: test accuracy in %, and the rules left"""
    rows: list[Row] = []
    for name, n_rules in product(SETS, (5, 10)):
        splits = [split for seed in range(n_seeds) if (split := load_set(name, folder, seed))]
        if not splits:
            continue
        accuracies, left = {}, {}
        for start in STARTS:
            accuracies[start], left[f"rules, {start}"] = right, counts = [], []
            for seed, split in enumerate(splits):
                fuzzy = GPClassifier("fuzzy", random_state=seed, rules=n_rules, prototypes=start)
                right.append(100 * fuzzy.fit(split.x, split.y).score(split.x_test, split.y_test))
                counts.append(fuzzy.findings_["rules"])
        rows.append({"set": name, "first rules": n_rules, **accuracies, **left})
    return rows


STUDIES = {"starts": starts}
