"""The study of Zmuda, Rizki and Tamburino's HELPR."""

from pathlib import Path

import numpy as np
from benchmarking import Row
from open_sets import Split
from scipy import stats

from parallelgp import GPClassifier
from parallelgp.methods.helpr.perceptrons import CLIP, classify, targets_for, train
from studies import load_set

SETS = ("iris", "wine", "wbc", "pima", "ionosphere", "vehicle", "vowel", "segment", "satimage")


def plain_accuracy(split: Split, seed: int) -> float:
    """Of the same perceptrons on all of the standardised inputs."""
    x, x_test, y, y_test = split.as_numbers()
    known, new = (
        np.ascontiguousarray(np.insert(part.clip(-CLIP, CLIP), 0, 1, axis=1), np.float32)
        for part in (x, x_test)
    )
    n_classes, order = y.max() + 1, np.random.default_rng(seed).permutation(len(y))
    weights = train(known, targets_for(y, np.ones(len(y)), n_classes), order)
    return float(np.mean(classify(new, weights, np.arange(len(new)), n_classes) == y_test))


def p_value(gains: list[float], test_per_training_row: float) -> float | None:
    """A two-sided paired t test. The splits share rows, so the variance is corrected upwards."""
    if len(set(gains)) < 2:
        return None
    variance = np.var(gains, ddof=1) * (1 / len(gains) + test_per_training_row)
    return float(2 * stats.t.sf(abs(np.mean(gains)) / np.sqrt(variance), len(gains) - 1))


def perceptrons(folder: Path | None, n_seeds: int) -> list[Row]:
    """Evolved features against plain perceptrons: test accuracy in %, and a corrected t test"""
    rows: list[Row] = []
    for name in SETS:
        evolved, plain, counts = [], [], []
        for seed in range(n_seeds):
            if split := load_set(name, folder, seed):
                helpr = GPClassifier("helpr", random_state=seed).fit(split.x, split.y)
                evolved.append(100 * helpr.score(split.x_test, split.y_test))
                plain.append(100 * plain_accuracy(split, seed))
                counts.append(helpr.findings_["features"])
        if split:
            gains = np.subtract(evolved, plain).tolist()
            p = p_value(gains, len(split.y_test) / len(split.y))
            sizes = {"set": name, "columns": split.x.shape[1], "features": counts}
            shown = None if p is None else f"{p:.2g}"
            rows.append(sizes | {"helpr": evolved, "plain": plain, "gain": gains, "p": shown})
    return rows


STUDIES = {"perceptrons": perceptrons}
