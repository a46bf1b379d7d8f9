"""Column selection: Fuzzy ARTMAP with the GA and tabu search, noise removal, and digits.

Figures are means over the seeds, with percentile bootstrap intervals. Accuracies are in percent.
"""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from benchmarking import Row
from open_sets import Split
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import RFE, SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from parallelgp import FuzzyARTMAPClassifier, GeneticSelector
from parallelgp.selection.bootstrap import mean_interval
from parallelgp.selection.noise import append_noise, corrupt
from studies import Study, load_set

SMALL_SETS = ("wine", "wdbc", "heart", "sonar")
NOISY_SETS = ("wbc", "wdbc", "pima", "german", "vehicle", "vowel", "segment", "digits", "satimage")
SEARCHES = {"GA": "ga", "GA + tabu": "tabu"}
ADDED = 10

Trial = Callable[[Split, int], Iterator[tuple[str, dict[str, float]]]]
"""The figures of each way of working, on one split."""


def over_seeds(trial: Trial, names: tuple[str, ...], folder: Path | None, seeds: int) -> list[Row]:
    found: dict[tuple[str, str], dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for name in names:
        for seed in range(seeds):
            if split := load_set(name, folder, seed):
                for way, figures in trial(split, seed):
                    for figure, value in figures.items():
                        found[name, way][figure].append(value)
    return [
        {"set": name, "way": way}
        | {key: "{:.1f} ({:.1f}-{:.1f})".format(*mean_interval(each)) for key, each in row.items()}
        for (name, way), row in found.items()
    ]


def tested(classifier: Any, split: Split, kept: Any = slice(None)) -> dict[str, float]:
    x, x_test = np.asarray(split.x)[:, kept], np.asarray(split.x_test)[:, kept]
    predicted = classifier.fit(x, split.y).predict(x_test)
    figures = {"accuracy": 100 * np.mean(predicted == split.y_test), "columns": x.shape[1]}
    if len(recalls := 100 * recall_score(split.y_test, predicted, average=None)) == 2:
        figures |= {"sensitivity": recalls[1], "specificity": recalls[0]}
    return figures


def network(folder: Path | None, seeds: int) -> list[Row]:
    """Fuzzy ARTMAP alone and after selection, beside other selectors and classifiers.

    The other selectors keep as many columns as GA + tabu did.
    """

    def trial(split: Split, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
        split = split.as_numbers()

        def with_network(kept: Any) -> dict[str, float]:
            artmap = FuzzyARTMAPClassifier(vigilance=0, random_state=seed)  # as the scorer has
            return tested(artmap, split, kept) | {"categories": np.mean(artmap.n_categories_)}

        yield "network alone", with_network(slice(None))
        for way, search in SEARCHES.items():
            start = time.process_time()
            selector = GeneticSelector("artmap", search=search, random_state=seed)
            kept = selector.fit(split.x, split.y).get_support()
            work = {"generations": selector.n_generations_, "CPU s": time.process_time() - start}
            yield way, with_network(kept) | work
        logistic = LogisticRegression(max_iter=1000)
        for way, peer in (
            ("F test", SelectKBest(k=kept.sum())),
            ("RFE", RFE(logistic, n_features_to_select=kept.sum())),
        ):
            yield way, with_network(peer.fit(split.x, split.y).get_support())
        for way, peer in (
            ("1-NN", KNeighborsClassifier(1)),
            ("logistic", logistic),
            ("SVM", SVC()),
            ("forest", RandomForestClassifier(random_state=seed)),
        ):
            yield way, tested(peer, split)

    return over_seeds(trial, SMALL_SETS, folder, seeds)


def noise(folder: Path | None, seeds: int) -> list[Row]:
    """The percentage dropped of ten appended noise columns, with the default settings."""

    def trial(split: Split, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
        table = split.x.copy()
        added = [f"noise {number}" for number in range(ADDED)]
        table[added] = append_noise(np.empty((len(table), 0)), ADDED, seed)[0]
        kept = GeneticSelector(random_state=seed).fit(table, split.y).get_support()
        yield "default", {"dropped": 100 * np.mean(~kept[-ADDED:]), "real kept": sum(kept[:-ADDED])}

    return over_seeds(trial, NOISY_SETS, folder, seeds)


def network_noise(folder: Path | None, seeds: int) -> list[Row]:
    """Noise dropped with Fuzzy ARTMAP, in percent: ten columns appended, a quarter corrupted.

    Without the price, fitness is accuracy alone, as in the thesis.
    """

    def trial(split: Split, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
        x, random = split.as_numbers().x, np.random.default_rng(seed)
        x, corrupted = corrupt(x, random.permutation(x.shape[1])[: x.shape[1] // 4], random)
        x, added = append_noise(x, ADDED, random)
        for penalty, suffix in (1, ""), (0, ", no price"):
            for way, search in SEARCHES.items():
                selector = GeneticSelector(
                    "artmap", search=search, penalty=penalty, random_state=seed
                )
                dropped = 100 * ~selector.fit(x, split.y).get_support()
                kinds = {"appended": added, "corrupted": corrupted}
                yield way + suffix, {kind: dropped[at].mean() for kind, at in kinds.items()}

    return over_seeds(trial, ("wdbc", "heart"), folder, seeds)


def digits(folder: Path | None, seeds: int) -> list[Row]:
    """scikit-learn's nearest neighbour on the 64 raw pixels of digits, and on those kept."""

    def trial(split: Split, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
        everything = tested(KNeighborsClassifier(1), split)
        yield "all columns", everything
        for way, search in SEARCHES.items():
            selector = GeneticSelector(search=search, random_state=seed).fit(split.x, split.y)
            figures = tested(KNeighborsClassifier(1), split, selector.get_support())
            change = figures["accuracy"] - everything["accuracy"]
            yield way, figures | {"change": change, "generations": selector.n_generations_}

    return over_seeds(trial, ("digits",), folder, seeds)


STUDIES: dict[str, Study] = {
    each.__name__: each for each in (network, noise, network_noise, digits)
}
