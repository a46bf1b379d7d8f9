"""Choosing the training rows that stand for the rest, and scoring them on held-out rows."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.search import State
from parallelgp.errors import InputError, SharedInputError, suggestion
from parallelgp.kernel.softmax import WEIGHT
from parallelgp.kernel.tiles import take_rows
from parallelgp.metrics import balanced_accuracy, confusion, recalls
from parallelgp.selection import representatives
from parallelgp.selection.bootstrap import ratio_intervals
from parallelgp.selection.genetic import Bits, GeneticSearch, fittest
from parallelgp.selection.job import SearchJob
from parallelgp.selection.leaders import LEVELS
from parallelgp.selection.options import Limit, split_limits
from parallelgp.selection.sample import Sample, held_out_sample, unit_scaler
from parallelgp.selection.scorers import Neighbour
from parallelgp.selection.thresholds import Levels, Thresholds
from parallelgp.training.census import is_training
from parallelgp.training.dataset import Dataset

MOST_ROWS, MOST_WORK = 50_000, 10**11  # the work is rows x rows x features
MOST_TEST_ROWS = 20_000
HALF = 0.5
REACHES = (1, 2, 4)  # upper limits in median distances, tried until few enough rows lead
ALL, LEADERS = "all rows", "leaders"
RIVALS: dict[str, representatives.Picker] = {
    "medoids": representatives.medoids,
    "k-means": representatives.k_means,
    "farthest-first": representatives.farthest_first,
    "random": representatives.random_rows,
}


class Prototypes:
    """Every rank makes one, together."""

    def __init__(self, job: SearchJob) -> None:
        self._job, world, settings = job, job.world, job.settings
        self._classes = job.dataset.description.blank.classes
        self._most_share, self._penalty = job.options["share"] or HALF, job.options["penalty"]
        _check_size(job.dataset)
        training = _training_rows(job.dataset)
        test = held_out_sample(job.dataset, MOST_TEST_ROWS, settings.seed)
        thresholds = None
        with world.together():
            if training:
                rows, self._numbers = training
                scale = unit_scaler(rows.x)
                self._rows, self._test = scale(rows), test and scale(test)
                thresholds = self._survey()
        self._thresholds = world.broadcast(thresholds)
        breeding, cost = self._thresholds.breeding, self._thresholds.cost
        self.method = GeneticSearch(self._fitness, breeding, settings, world, cost)

    def standing(self, bits: Bits) -> tuple[float, float]:
        """A string's share of the rows, and its validated accuracy."""
        levels = self._levels(bits)
        return float(self._thresholds.share(levels)), self._thresholds.accuracy(levels)

    def result(self, state: State) -> dict[str, Any]:
        """On the root. Rows are numbered as in the table, from 1."""
        bits, description = fittest(state)[0], self._job.dataset.description
        levels, (share, validated) = self._levels(bits), self.standing(bits)
        chosen = self._beside_rivals(self._thresholds.leaders(levels))
        return {
            "rows": description.n_rows,
            "training_rows": len(self._numbers),
            "test_rows": len(self._test.x) if self._test else 0,
            "kept": len(chosen[LEADERS]),
            "share": share,
            "search_accuracy": validated,
            "generations": state.generation,
            "classes": self._by_class(levels),
            "assessment": self._test and self._assess(chosen, self._test),
            "chosen": {name: (self._numbers[rows] + 1).tolist() for name, rows in chosen.items()},
        }

    def _survey(self) -> Thresholds:
        settings, n_classes = self._job.settings, len(self._classes)
        given = split_limits(self._job.options["limits"])
        limits = _limits_by_code(given, list(map(str, self._classes)))
        grouped = settings.group is not None
        for reach in REACHES:
            thresholds = Thresholds(self._rows, n_classes, limits, grouped, settings.seed, reach)
            least = thresholds.share(np.full(n_classes, LEVELS - 1))
            if least <= self._most_share or len(limits) == n_classes:
                break
        if least > (self._job.options["share"] or 1):
            raise InputError(
                f"--share {self._most_share:g} is too few: the largest thresholds keep"
                f" {least:.2%} of the rows; raise it, or the upper --limits"
            )
        return thresholds

    def _levels(self, bits: Bits) -> Levels:
        return self._thresholds.levels(bits, self._most_share)

    def _fitness(self, strings: Bits) -> NDArray[np.float64]:
        merit, share = self._thresholds.merit, self._thresholds.share
        return np.array(
            [merit(each) - self._penalty * share(each) for each in map(self._levels, strings)]
        )

    def _beside_rivals(self, leaders: NDArray[np.int64]) -> dict[str, NDArray[np.int64]]:
        """Each takes as many rows of each class as the leaders have."""
        x, codes, chosen = self._rows.x, self._rows.codes, {LEADERS: leaders}
        for name, pick in RIVALS.items():
            random, parts = np.random.default_rng(self._job.settings.seed), []
            for code, count in zip(*np.unique(codes[leaders], return_counts=True), strict=True):
                members = np.flatnonzero(codes == code)
                parts.append(members[pick(x[members], count, random)])
            chosen[name] = np.sort(np.concatenate(parts))
        return chosen

    def _by_class(self, levels: Levels) -> list[dict[str, Any]]:
        thresholds = self._thresholds
        distances = thresholds.distances(levels)
        return [
            {
                "label": label,
                "training_rows": int(np.count_nonzero(self._rows.codes == code)),
                "kept": int(thresholds.counts[code, levels[code]]),
                "threshold": float(distances[code]),
                "limits": thresholds.limits[code].tolist(),
            }
            for code, label in enumerate(self._classes)
        ]

    def _assess(self, chosen: Mapping[str, NDArray[np.int64]], test: Sample) -> dict[str, Any]:
        """By the nearest chosen row. Intervals resample the test rows, or their whole groups."""
        groups = np.unique(test.lots, return_inverse=True)[1]
        sizes, methods = np.bincount(groups)[:, None], {}

        def interval(values: NDArray[Any]) -> dict[str, float]:
            sums = np.bincount(groups, values)[:, None]
            ends = ratio_intervals(sums, sizes, self._job.settings.seed)[0].tolist()
            return dict(zip(("estimate", "low", "high"), ends, strict=True))

        sets = {ALL: self._rows} | {name: self._rows.take(rows) for name, rows in chosen.items()}
        answers = {name: Neighbour().predict(each, test.x).codes for name, each in sets.items()}
        for name, predicted in answers.items():
            right = (predicted == test.codes).astype(int)
            counts = confusion(test.codes, predicted, len(self._classes))
            methods[name] = {
                "rows": len(sets[name].x),
                "accuracy": interval(right),
                "change": interval(right - (answers[ALL] == test.codes)),
                "balanced_accuracy": balanced_accuracy(counts),
                "recalls": [None if np.isnan(each) else each for each in recalls(counts).tolist()],
            }
        majority = np.bincount(self._rows.codes).argmax()
        return {"majority_rate": float(np.mean(test.codes == majority)), "methods": methods}


def _check_size(dataset: Dataset) -> None:
    n_rows, n_features = dataset.description.n_training, len(dataset.description.schema.features)
    if n_rows > (limit := min(MOST_ROWS, int((MOST_WORK / n_features) ** 0.5))):
        raise SharedInputError(
            f"there are {n_rows:,} training rows; with {n_features:,} features the limit is"
            f" {limit:,}, since all pairs are compared. A larger --test leaves fewer"
        )


def _training_rows(dataset: Dataset) -> tuple[Sample, NDArray[np.int64]] | None:
    """On the root, in the table's order: those that weigh something, and their row numbers."""
    problem, world = dataset.problem, dataset.problem.layout.world
    with world.together():
        found = [
            block.first_row + np.flatnonzero(is_training(dataset.split, block))
            for block in dataset.portion(lambda source, rows: source.read([], rows))
        ]
    numbers, own = world.gather(np.concatenate(found)), np.arange(len(problem.rows))
    x, labels = take_rows(problem.x, own), take_rows(problem.labels, own)
    weights, lots = labels[:, WEIGHT].astype(np.float64), problem.lots.astype(np.uint64)
    shards = problem.layout.shard_group.gather((x, labels[:, 0].astype(np.int64), weights, lots))
    if not world.is_root:
        return None
    rows = Sample(*map(np.concatenate, zip(*shards, strict=True)))
    return rows.take(rows.weights > 0), np.sort(np.concatenate(numbers))[rows.weights > 0]


def _limits_by_code(given: Sequence[Limit], labels: list[str]) -> dict[int, tuple[float, float]]:
    """Limits without a label are for the classes that have none of their own."""
    limits: dict[int, tuple[float, float]] = {}
    for label, low, high in sorted(given, key=lambda each: each[0] is not None):
        if label is not None and label not in labels:
            raise InputError(f"--limits: there is no class {label!r}; {suggestion(label, labels)}")
        codes = range(len(labels)) if label is None else [labels.index(label)]
        limits |= dict.fromkeys(codes, (low, high))
    return limits
