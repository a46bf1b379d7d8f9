"""One fold: a run on the other folds' rows, the baselines, and their scores on its own."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.data.labels import Labels
from parallelgp.engine.stopping import run_search
from parallelgp.errors import InputError
from parallelgp.kernel.softmax import WEIGHT
from parallelgp.kernel.tiles import take_rows
from parallelgp.parallel.group import Group
from parallelgp.training.dataset import prepare
from parallelgp.training.trainer import Trainer
from parallelgp.validation.plan import FORMULA
from parallelgp.validation.scores import Tally, tally
from parallelgp.validation.study import Study


@dataclass(frozen=True)
class Outcome:
    tallies: dict[str, Tally]
    """For the formula and each baseline."""
    size: int
    generations: int
    used_columns: tuple[str, ...]
    notes: tuple[str, ...]


def run_fold(study: Study, settings: Settings, baselines: Sequence[str], number: int) -> Outcome:
    """`number` counts the folds of all repeats."""
    started, (repeat, fold) = time.monotonic(), divmod(number, study.n_folds)
    classes, codes, is_test = study.labels.classes, study.labels.codes, study.folds[repeat] == fold
    # Test rows lose their labels but keep their places, by which a row counter is recognised.
    is_training = ~is_test & (codes >= 0)
    learnt = np.unique(codes[is_training])
    if len(learnt) < 2:
        raise InputError("a fold leaves only one class to learn from; give more --folds")
    own_codes = np.where(is_training, learnt.searchsorted(codes), -1).astype(np.int32)
    labels = Labels(tuple(classes[code] for code in learnt), own_codes)
    if isinstance(by_label := settings.class_weight, dict):
        absent = set(map(str, classes)) - set(map(str, labels.classes))
        kept = {label: weight for label, weight in by_label.items() if label not in absent}
        settings = replace(settings, class_weight=kept)
    dataset = prepare(lambda: replace(study.examples, labels=labels), settings, Group())
    problem, trainer = dataset.problem, Trainer(dataset, settings)
    run_search(trainer.search, started)
    model = trainer.model()
    test = study.examples.source.read(study.examples.inputs).take(np.flatnonzero(is_test))

    def scored(chosen: NDArray[np.intp], own_probabilities: NDArray[np.floating]) -> Tally:
        answered = (chosen >= 0) & (chosen < len(learnt))
        predicted = np.where(answered, learnt.take(chosen, mode="clip"), -1)
        probabilities = np.zeros((test.n_rows, len(classes)))
        probabilities[:, learnt] = own_probabilities
        return tally(codes[is_test], predicted, probabilities, study.groups[is_test])

    tallies = {FORMULA: scored(model.class_indices(test), model.predict_proba(test))}
    if baselines:
        from parallelgp.validation.baselines import baseline_probabilities  # scikit-learn is large

        rows = np.arange(problem.n_rows)
        x, weights = take_rows(problem.x, rows), take_rows(problem.labels, rows)[:, WEIGHT]
        inputs = x, own_codes[is_training], weights, problem.schema.encode(test).T
        for name in baselines:
            probabilities = baseline_probabilities(name, *inputs, settings.seed)
            tallies[name] = scored(probabilities.argmax(axis=1), probabilities)
    generations = trainer.search.generation
    return Outcome(tallies, model.size, generations, model.used_columns, problem.schema.notes)
