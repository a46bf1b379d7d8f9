"""Muni's studies: the stages of the decision, and feature selection."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from benchmarking import Row
from open_sets import Split
from scipy import stats
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_selection import RFE, SelectFromModel, SelectKBest
from sklearn.linear_model import LogisticRegression

from parallelgp import GPClassifier
from parallelgp.methods.multitree.selection import rank_columns
from studies import Study, load_set

RANKING_RUNS = 10
UNIFORM_COLUMNS = 8


def _sets(names: str, folder: Path | None, seeds: int) -> Iterator[tuple[str, list[Split]]]:
    for name in names.split():
        if splits := [split for seed in range(seeds) if (split := load_set(name, folder, seed))]:
            yield name, splits


def _fit(split: Split, seed: int, **settings: Any) -> GPClassifier:
    return GPClassifier("multitree", random_state=seed, **settings).fit(split.x, split.y)


def _accuracy(classifier: GPClassifier, split: Split) -> float:
    return 100 * classifier.score(split.x_test, split.y_test)


def stages(folder: Path | None, seeds: int) -> list[Row]:
    """Training error (%) after each stage, and test error with "don't know" replaced by a class."""
    rows = []
    for name, splits in _sets("iris wine wbc bupa vehicle", folder, seeds):
        cells = defaultdict(list)
        for seed, split in enumerate(splits):
            fitted = _fit(split, seed)
            for stage, error in fitted.findings_["stage_errors"].items():
                cells[stage].append(100 * error)
            cells["don't know"].append(100 * fitted.findings_["no_tree_fires"])
            cells["test"].append(100 - _accuracy(fitted, split))
        rows.append({"set": name, **cells})
    return rows


def _with_noise(split: Split, seed: int) -> Split:
    """Adds uniform columns, and a copy of each column with noise as wide as the column."""
    random, spreads = np.random.default_rng(seed), split.x.std()

    def widened(x: Any) -> Any:
        copies = (x + random.normal(size=x.shape) * spreads.to_numpy()).add_prefix("copy of ")
        uniform = {f"uniform {i}": random.random(len(x)) for i in range(UNIFORM_COLUMNS)}
        return x.join(copies).assign(**uniform)

    return split._replace(x=widened(split.x), x_test=widened(split.x_test))


def noise(folder: Path | None, seeds: int) -> list[Row]:
    """Selection with added columns: test accuracy (%), a paired t test, and % of each kind used."""
    rows = []
    for name, splits in _sets("iris wine wbc", folder, seeds):
        cells = defaultdict(list)
        for seed, split in enumerate(splits):
            noisy = _with_noise(split, seed)
            cells["clean"].append(_accuracy(_fit(split, seed, select_features=True), split))
            fitted = _fit(noisy, seed, select_features=True)
            cells["noisy"].append(_accuracy(fitted, noisy))
            is_used, m = noisy.x.columns.isin(fitted.model_.used_columns), split.x.shape[1]
            kinds = zip(("real", "copies", "uniform"), np.split(is_used, [m, 2 * m]), strict=True)
            for kind, used in kinds:
                cells[kind].append(100 * float(used.mean()))
        test = stats.ttest_rel(cells["noisy"], cells["clean"])
        rows.append({"set": name, **cells, "t": f"{test.statistic:.2f}", "p": f"{test.pvalue:.2f}"})
    return rows


def ranking(folder: Path | None, seeds: int) -> list[Row]:
    """The top columns, by their share (%) of those used by the winners of 10 runs on each split."""
    rows = []
    for name, splits in _sets("iris wine", folder, seeds):
        rankings = []
        for seed, split in enumerate(splits):
            runs = range(seed * RANKING_RUNS, (seed + 1) * RANKING_RUNS)
            winners = (_fit(split, run, select_features=True).model_ for run in runs)
            rankings.append(rank_columns(winners))
        shares = {c: [100 * each.get(c, 0.0) for each in rankings] for c in splits[0].x.columns}
        top = sorted(shares, key=lambda column: -sum(shares[column]))[:4]
        rows += [{"set": name, "column": column, "share": shares[column]} for column in top]
    return rows


def selectors(folder: Path | None, seeds: int) -> list[Row]:
    """Test accuracy (%) with selection, and of logistic regression on as many selected columns."""
    rows = []
    for name, splits in _sets("wine wdbc sonar leukemia", folder, seeds):
        cells = defaultdict(list)
        for seed, split in enumerate(splits):
            fitted = _fit(split, seed, select_features=True)
            used = split.x.columns.isin(fitted.model_.used_columns)
            count, numbers = max(1, int(used.sum())), split.as_numbers()
            cells["columns"].append(count)
            cells["multitree"].append(_accuracy(fitted, split))
            forest = ExtraTreesClassifier(random_state=seed)
            peers = {
                "F test": SelectKBest(k=count),
                "RFE": RFE(LogisticRegression(max_iter=1000), n_features_to_select=count, step=0.1),
                "forest": SelectFromModel(forest, max_features=count, threshold=-np.inf),
            }
            masks = {key: peer.fit(numbers.x, split.y).get_support() for key, peer in peers.items()}
            for key, mask in ({"its columns": used} | masks).items():
                linear = LogisticRegression(max_iter=1000).fit(numbers.x[:, mask], split.y)
                cells[key].append(100 * linear.score(numbers.x_test[:, mask], split.y_test))
        rows.append({"set": name, **cells})
    return rows


STUDIES: dict[str, Study] = {each.__name__: each for each in (stages, noise, ranking, selectors)}
