"""The benchmark sets and their protocol: stratified 70/30 splits, and peers with default settings.

DIR holds NAME.csv.gz files, itself or under open/, each with a header and the label last.
"""

import argparse
import os
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from benchmarking import Row
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.metrics import balanced_accuracy_score, log_loss
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from parallelgp import GPClassifier


class Split(NamedTuple):
    x: Any
    x_test: Any
    y: Any
    y_test: Any

    def as_numbers(self) -> "Split":
        """For peers: numbers median-filled and standardised, and text one-hot."""
        numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
        text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        encoder = make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")),
            (text, make_column_selector(dtype_exclude="number")),
        )
        return self._replace(x=encoder.fit_transform(self.x), x_test=encoder.transform(self.x_test))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", metavar="DIR", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", metavar="NAME", help="default: all")
    parser.add_argument("--splits", nargs="+", type=int, default=[0, 1, 2], metavar="SEED")
    parser.add_argument("--jobs", type=int, default=os.cpu_count(), help="fits at a time")


def find_sets(folder: Path, names: list[str] | None) -> dict[str, Path]:
    paths = sorted([*folder.glob("*.csv.gz"), *folder.glob("open/*.csv.gz")])
    found = {path.name.removesuffix(".csv.gz"): path for path in paths}
    if not found or set(names or ()) - set(found):
        raise SystemExit(f"{folder} has these sets: {', '.join(found) or 'none'}")
    return {name: found[name] for name in names or found}


def load_split(path: Path, seed: int) -> Split:
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    y = np.unique(table.iloc[:, -1].astype(str), return_inverse=True)[1]
    x = table.iloc[:, :-1].copy()
    return Split(*train_test_split(x, y, test_size=0.3, stratify=y, random_state=seed))


def assess(classifier: Any, split: Split) -> Row:
    """Fit on one core. Accuracies are in percent."""
    with threadpool_limits(1):
        start = time.process_time()
        classifier.fit(split.x, split.y)
        seconds = time.process_time() - start
        probabilities = classifier.predict_proba(split.x_test)
    predicted = classifier.classes_[probabilities.argmax(axis=1)]
    return {
        "accuracy": 100 * float(np.mean(predicted == split.y_test)),
        "balanced": 100 * float(balanced_accuracy_score(split.y_test, predicted)),
        "log_loss": float(log_loss(split.y_test, probabilities, labels=classifier.classes_)),
        "seconds": seconds,
    }


def run_all(work: Callable[..., Any], tasks: Iterable[tuple[Any, ...]], jobs: int) -> list[Any]:
    GPClassifier(generations=1).fit([[0], [1]], [0, 1])  # so that no fit pays for compiling
    with ProcessPoolExecutor(jobs) as pool:
        return list(pool.map(work, *zip(*tasks, strict=True)))
