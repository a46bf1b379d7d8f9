"""Leaders beside other prototypes, and the Fuzzy ARTMAP network alone."""

import contextlib
import io
import json
import tempfile
from pathlib import Path
from typing import Any

from benchmarking import Row
from open_sets import Split
from sklearn.neighbors import KNeighborsClassifier

from parallelgp import FuzzyARTMAPClassifier
from parallelgp.cli.main import main
from studies import Study, load_set

SETS = ("iris", "wine", "wbc", "wdbc", "vehicle", "segment", "digits", "satimage")
NETWORKS: dict[str, dict[str, Any]] = {
    "vigilance 0, 1 voter": {"vigilance": 0, "voters": 1},
    "vigilance 0": {"vigilance": 0},
    "1 voter": {"voters": 1},
    "defaults": {},
}


def splits_by_set(folder: Path | None, seeds: int) -> dict[str, list[Split]]:
    found = {name: [load_set(name, folder, seed) for seed in range(seeds)] for name in SETS}
    return {name: list(filter(None, splits)) for name, splits in found.items() if splits[0]}


def run_command(split: Split, seed: int, *flags: str) -> Row:
    with tempfile.TemporaryDirectory() as place, contextlib.redirect_stdout(io.StringIO()):
        data, test, out = (Path(place, name) for name in ("data.csv", "test.csv", "out"))
        split.x.assign(label=split.y).to_csv(data, index=False)
        split.x_test.assign(label=split.y_test).to_csv(test, index=False)
        words = "prototypes", data, "--test", test, "--out", out, "--seed", seed, *flags
        if status := main(list(map(str, words))):
            raise SystemExit(status)
        result: Row = json.loads((out / "prototypes.json").read_bytes())
        return result


def compare(folder: Path | None, seeds: int, *flags: str) -> list[Row]:
    rows = []
    for name, splits in splits_by_set(folder, seeds).items():
        runs = [run_command(split, seed, *flags) for seed, split in enumerate(splits)]
        row: Row = {"set": name, "kept %": [100 * run["share"] for run in runs]}
        for position, method in enumerate(runs[0]["assessment"]["methods"]):
            figure = "change" if position else "accuracy"
            scores = (run["assessment"]["methods"][method][figure] for run in runs)
            row[method] = [100 * score["estimate"] for score in scores]
        rows.append(row)
    return rows


def half(folder: Path | None, seeds: int) -> list[Row]:
    """Test accuracy of all rows, and the points gained by up to half of them."""
    return compare(folder, seeds)


def fifth(folder: Path | None, seeds: int) -> list[Row]:
    """Test accuracy of all rows, and the points gained by up to a fifth of them."""
    return compare(folder, seeds, "--share", "0.2")


def artmap(folder: Path | None, seeds: int) -> list[Row]:
    """Test accuracy of Fuzzy ARTMAP, beside the nearest neighbour on standardised columns."""
    rows = []
    for name, splits in splits_by_set(folder, seeds).items():
        row: Row = {"set": name}
        for title, parameters in NETWORKS.items():
            fitted = [
                FuzzyARTMAPClassifier(random_state=seed, **parameters).fit(split.x, split.y)
                for seed, split in enumerate(splits)
            ]
            pairs = zip(fitted, splits, strict=True)
            row[title] = [100 * each.score(split.x_test, split.y_test) for each, split in pairs]
        row["its boxes"] = [each.n_categories_[0] for each in fitted]
        row["nearest neighbour"] = [
            100 * KNeighborsClassifier(1).fit(x, y).score(x_test, y_test)
            for x, x_test, y, y_test in map(Split.as_numbers, splits)
        ]
        rows.append(row)
    return rows


STUDIES: dict[str, Study] = {"half": half, "fifth": fifth, "artmap": artmap}
