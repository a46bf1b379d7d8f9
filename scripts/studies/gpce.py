"""Kishore's studies. Accuracies and shares are in percent, and on test rows unless they say not."""

import tempfile
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import speedup
from benchmarking import Row, synthetic_table, write_table
from open_sets import Split
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier, export_text

from parallelgp import GPClassifier
from studies import Study, load_set

SETS = ("iris", "wine", "wbc", "vehicle", "satimage")
ARITHMETIC = ("add", "sub", "mul", "div")


def _sets(folder: Path | None) -> Iterator[str]:
    return (name for name in SETS if load_set(name, folder, 0))


def _splits(name: str, folder: Path | None, seeds: int) -> list[Split]:
    return list(filter(None, (load_set(name, folder, seed) for seed in range(seeds))))


def _accuracy(classifier: Any, split: Split) -> float:
    return 100 * float(classifier.fit(split.x, split.y).score(split.x_test, split.y_test))


@cache
def _accuracies(name: str, folder: Path | None, seeds: int, **settings: Any) -> list[float]:
    return [
        _accuracy(GPClassifier("gpce", random_state=seed, **settings), split)
        for seed, split in enumerate(_splits(name, folder, seeds))
    ]


def _compare(folder: Path | None, seeds: int, variants: dict[str, dict[str, Any]]) -> list[Row]:
    """Each later variant also gets its difference from the first, seed by seed."""
    rows = []
    for name in _sets(folder):
        found = {key: _accuracies(name, folder, seeds, **each) for key, each in variants.items()}
        (first, base), *others = found.items()
        row: Row = {"set": name, first: base}
        for key, values in others:
            row |= {key: values, f"{key}: change": np.subtract(values, base).tolist()}
        rows.append(row)
    return rows


def feeding(folder: Path | None, seeds: int) -> list[Row]:
    """Accuracy with the interleaved format, against plain and balanced feeding"""
    others = {name: {"feeding": name} for name in ("plain", "balanced")}
    return _compare(folder, seeds, {"interleaved": {}, **others})


def incremental(folder: Path | None, seeds: int) -> list[Row]:
    """Accuracy with incremental learning, against global learning"""
    return _compare(folder, seeds, {"incremental": {}, "global": {"increment": 1}})


def function_sets(folder: Path | None, seeds: int) -> list[Row]:
    """Accuracy with arithmetic alone, and with IFLTE, sine or both"""
    extras = {"iflte": ("iflte",), "sine": ("sin",), "both": ("iflte", "sin")}
    others = {name: {"primitives": ARITHMETIC + more} for name, more in extras.items()}
    return _compare(folder, seeds, {"arithmetic": {}, **others})


def partitioning(folder: Path | None, seeds: int) -> list[Row]:
    """Accuracy of one classifier, against one for each cell of a partition of depth 3"""
    return _compare(folder, seeds, {"whole": {}, "partitioned": {"partition_depth": 3}})


def class_count(folder: Path | None, seeds: int) -> list[Row]:
    """The first 2, 3, ... classes of satimage; conflicts and rejects are of the training rows"""
    rows: dict[int, Row] = {}
    GPClassifier("gpce", generations=1).fit([[0], [1]], [0, 1])  # so that no fit pays for compiling
    for seed, (x, x_test, y, y_test) in enumerate(_splits("satimage", folder, seeds)):
        for count in range(2, y.max() + 2):
            train, test = (x[y < count], y[y < count]), y_test < count
            start = time.process_time()
            fitted = GPClassifier("gpce", random_state=seed).fit(*train)
            seconds, found = time.process_time() - start, fitted.findings_
            figures = {
                "training": 100 * fitted.score(*train),
                "test": 100 * fitted.score(x_test[test], y_test[test]),
                **{key: 100 * found[key] / found["rows"] for key in ("conflicts", "rejects")},
                "CPU seconds": seconds,
            }
            for key, value in figures.items():
                rows.setdefault(count, {"classes": count}).setdefault(key, []).append(value)
    return list(rows.values())


def baselines(folder: Path | None, seeds: int) -> list[Row]:
    """Accuracy beside Gaussian maximum likelihood, a decision tree and a small network"""
    peers = {
        "likelihood": lambda seed: QuadraticDiscriminantAnalysis(reg_param=1e-3),
        "tree": _tree,
        "network": lambda seed: MLPClassifier(
            (16,), learning_rate_init=0.01, max_iter=2000, random_state=seed
        ),
    }
    rows = []
    for name in _sets(folder):
        splits = [split.as_numbers() for split in _splits(name, folder, seeds)]
        row: Row = {"set": name, "gpce": _accuracies(name, folder, seeds)}
        for key, make in peers.items():
            row[key] = [_accuracy(make(seed), split) for seed, split in enumerate(splits)]
        rows.append(row)
    return rows


def iris_rules(folder: Path | None, seeds: int) -> list[Row]:
    """The rules for iris beside a tree's and fuzzy's; those of the first seed are printed"""
    splits, rows = _splits("iris", folder, seeds), []
    for name in "gpce", "tree", "fuzzy":
        models = [
            _tree(seed) if name == "tree" else GPClassifier(name, random_state=seed)
            for seed in range(seeds)
        ]
        accuracies = list(map(_accuracy, models, splits))
        names = list(splits[0].x.columns)
        rules = export_text(models[0], feature_names=names) if name == "tree" else str(models[0])
        rows.append({"method": name, "accuracy": accuracies, "rules": rules})
    return rows


def parallel_forms(folder: Path | None, seeds: int) -> list[Row]:
    """Speedup on 2 ranks of the ring, the shards and the grid; it needs two idle cores"""
    with tempfile.TemporaryDirectory() as scratch:
        data = write_table(Path(scratch, "table.parquet"), *synthetic_table(400_000, 20, 3))
        return [
            {"form": row["case"], "rows": row["rows"], "speedup": row["speedups"]}
            | {"efficiency": [each / 2 for each in row["speedups"]]}
            for topology in ("ring", "grid")
            for row in speedup.study(data, [2], 180, seeds, "gpce", topology)
        ]


def _tree(seed: int) -> DecisionTreeClassifier:
    """CART on entropy stands in for C4.5."""
    return DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=seed)


STUDIES: dict[str, Study] = {
    study.__name__: study
    for study in (
        feeding,
        incremental,
        function_sets,
        class_count,
        partitioning,
        baselines,
        iris_rules,
        parallel_forms,
    )
}
