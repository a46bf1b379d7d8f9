"""The rows that lists are scored on. Perceptrons learn row by row, so every rank has them all."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.method import Stream
from parallelgp.kernel.randomness import uniforms
from parallelgp.kernel.tiles import Tiles, take_rows, to_tiles
from parallelgp.methods.helpr.perceptrons import Singles, targets_for
from parallelgp.methods.problem import Problem

ROWS = 3000  # about
FOLDS = 3
FEW_ROWS = 1000  # up to here a third is too few to judge by, so each third takes its turn

Rows = NDArray[np.int64]


class Sample(NamedTuple):
    x: Tiles
    codes: Rows
    weights: NDArray[np.float64]
    targets: Singles
    trials: list[tuple[Rows, Rows]]
    """Rows to learn from, and rows to be judged on."""


def draw_sample(problem: Problem, stream: Stream) -> Sample:
    """Shuffled. A row's chance follows its weight, which then makes up for it. Collective."""
    layout, n_rows, mine = problem.layout, len(problem.rows), None
    if layout.group_index == 0:
        weights = problem.labels[:, 1].ravel()[:n_rows].astype(np.float64)
        rate = ROWS / problem.n_rows if problem.n_rows > ROWS else 1e100
        chances = np.minimum(weights * rate, 1)
        rows = np.flatnonzero(uniforms(stream.key("sample"), problem.rows.start, n_rows) < chances)
        codes = take_rows(problem.labels, rows)[:, 0].astype(np.int64)
        folds = problem.folds(FOLDS)[rows]
        mine = take_rows(problem.x, rows), codes, weights[rows] / chances[rows], folds
    parts = filter(None, layout.world.gather(mine))
    joined = [np.concatenate(each) for each in zip(*parts, strict=True)]
    x, codes, weights, folds = layout.world.broadcast(joined)
    order = np.argsort(uniforms(stream.key("order"), 0, len(codes)), kind="stable")
    codes, weights = codes[order], weights[order] / weights.mean()
    targets = targets_for(codes, weights, len(problem.class_weights))
    return Sample(to_tiles(x[order].T), codes, weights, targets, _trials(folds[order]))


def _trials(folds: Rows) -> list[tuple[Rows, Rows]]:
    trials = [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in np.unique(folds)]
    if len(trials) == 1:  # so few rows or groups that none can be set aside
        return [(trials[0][1], trials[0][1])]
    if len(folds) <= FEW_ROWS:
        return trials
    return [min(trials, key=lambda trial: abs(FOLDS * len(trial[1]) - len(folds)))]
