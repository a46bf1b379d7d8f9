"""The folds' outcomes summed up, as `parallelgp cv` prints and stores them."""

import json
import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from parallelgp.config import Settings
from parallelgp.data.labels import Label
from parallelgp.metrics import share
from parallelgp.validation.fold import Outcome
from parallelgp.validation.intervals import Interval, Intervals, jackknife
from parallelgp.validation.plan import CONFIDENCE, FORMULA
from parallelgp.validation.scores import ABSTENTIONS, HITS, ROWS, scores
from parallelgp.validation.study import Study


@dataclass(frozen=True)
class Result:
    """docs/validation.md describes the fields."""

    rows: int
    groups: int | None
    target: str
    classes: tuple[Label, ...]
    class_rows: list[int]
    positive: Label | None
    folds: int
    repeats: int
    confidence: float
    scores: dict[str, dict[str, Interval]]
    differences: dict[str, dict[str, Interval]]
    recalls: list[float]
    abstention_rate: float
    column_use: dict[str, float]
    fits: list[dict[str, Any]]
    settings: dict[str, Any]
    notes: tuple[str, ...]

    def to_json(self) -> bytes:
        return (json.dumps(_plain(vars(self)), indent=2) + "\n").encode()


def summarise(study: Study, settings: Settings, outcomes: Sequence[Outcome]) -> Result:
    classes, codes, positive = study.labels.classes, study.labels.codes, study.positive
    by_class, repeats = np.bincount(codes[codes >= 0], None, len(classes)), len(study.folds)
    intervals = Intervals(study.n_folds, repeats, by_class, study.n_groups, positive)
    tallies = {name: [each.tallies[name] for each in outcomes] for name in outcomes[0].tallies}
    found = {name: jackknife(each, positive) for name, each in tallies.items()}
    ours, total = found[FORMULA], np.sum(tallies[FORMULA], axis=0)
    uses = Counter(name for each in outcomes for name in each.used_columns)
    notes = [*study.notes, *_fold_notes(outcomes)]
    if math.isnan(ours["auc"].estimate):
        notes.append("there is no AUC, as no fold has two classes; give fewer --folds")
    return Result(
        rows=int(by_class.sum()),
        groups=None if study.examples.groups is None else study.n_groups,
        target=study.examples.target,
        classes=classes,
        class_rows=by_class.tolist(),
        positive=None if positive is None else classes[positive],
        folds=study.n_folds,
        repeats=repeats,
        confidence=CONFIDENCE,
        scores={
            name: {metric: intervals.of(metric, each[metric]) for metric in ours}
            for name, each in found.items()
        },
        differences={
            name: {m: intervals.of_difference(m, ours[m], theirs[m]) for m in ours}
            for name, theirs in found.items()
            if name != FORMULA
        },
        recalls=share(total[HITS], total[ROWS]).tolist(),
        abstention_rate=total[ABSTENTIONS].sum() / total[ROWS].sum(),
        column_use={name: count / len(outcomes) for name, count in uses.most_common()},
        fits=[_describe_fit(study, number, each) for number, each in enumerate(outcomes)],
        settings=settings.deciding(),
        notes=tuple(notes),
    )


def _describe_fit(study: Study, number: int, outcome: Outcome) -> dict[str, Any]:
    repeat, fold = divmod(number, study.n_folds)
    return {
        "repeat": repeat + 1,
        "fold": fold + 1,
        "test_rows": int(outcome.tallies[FORMULA][ROWS].sum()),
        "size": outcome.size,
        "generations": outcome.generations,
        "columns": outcome.used_columns,
        "scores": {name: scores(sums, study.positive) for name, sums in outcome.tallies.items()},
    }


def _fold_notes(outcomes: Sequence[Outcome]) -> list[str]:
    """Notes that differ only in their counts are given once, as the first fold had them."""
    alike: dict[str, list[str]] = {}
    for note in (note for outcome in outcomes for note in outcome.notes):
        alike.setdefault(re.sub(r"""('.*?'|".*?")|[\d,]+""", r"\1", note), []).append(note)
    return [
        first if 1 + len(rest) == len(outcomes) else f"in {1 + len(rest)} of the fits, {first}"
        for first, *rest in alike.values()
    ]


def _plain(value: Any) -> Any:
    """JSON has no NaN, and an interval's parts get their names."""
    if isinstance(value, Interval):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return None if isinstance(value, float) and not math.isfinite(value) else value
