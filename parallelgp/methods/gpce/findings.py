"""What a run found besides its model, on the root's sample of the training rows."""

import math
from collections import Counter
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.method import Stream
from parallelgp.expression.evaluate import evaluator, inputs
from parallelgp.expression.nodes import Expression
from parallelgp.kernel.trees import Trees
from parallelgp.methods.finishing import Finisher
from parallelgp.methods.gpce.assembly import Assembler, firings
from parallelgp.methods.gpce.feeding import Feed
from parallelgp.parallel.group import Group

MOST_SHUFFLES, ENOUGH_ROWS = 10, 2000  # a few rows are shuffled several times


def describe(assembler: Assembler, trees: Trees, stages: NDArray[np.float64]) -> dict[str, Any]:
    """Classes are named as text, since they are the keys of JSON objects."""
    plan, finisher, settings = assembler.plan, assembler.finisher, assembler.settings
    names, searches = list(map(str, assembler.problem.blank.classes)), plan.searches
    random = np.random.default_rng(Stream(settings.seed, 0).key("ranking"))
    n_shuffles = min(MOST_SHUFFLES, math.ceil(ENOUGH_ROWS / len(finisher.codes)))
    shuffles = [random.permutation(len(finisher.codes)) for _ in range(n_shuffles)]
    losses: list[Counter[str]] = [Counter() for _ in names]
    cells = []
    for box, cell, inside in zip(plan.boxes, assembler.cells(trees), assembler.inside, strict=True):
        held = inside & (finisher.weights > 0)
        feed = Feed(finisher.codes, held, box.classes, settings.feeding == "plain", Group(), 0)
        for each in cell.detectors:
            targets = feed.occurrences(each.label, Fraction(1)) * finisher.weights
            own, other = targets[targets > 0].sum(), -targets[targets < 0].sum()
            if settings.feeding == "balanced" and own and other:
                targets[targets > 0] *= other / own
            targets *= inside.mean() / (abs(targets).sum() or 1)
            losses[each.label].update(_fitness_lost(each.output, targets, shuffles, finisher))
        n_firing = firings(cell, finisher).sum(axis=0)[inside]
        cells.append(
            {
                "classes": [names[label] for label in box.classes],
                "rows": int(inside.sum()),
                "strengths": {names[each.label]: each.strength for each in cell.detectors},
                "heuristic_rules": len(cell.overrides),
                "conflicts": int((n_firing > 1).sum()),
                "rejects": int((n_firing == 0).sum()),
            }
        )
    return {
        "overlap_index": dict(zip(names, plan.overlaps.tolist(), strict=True)),
        "class_order": [names[label] for label in plan.order],
        "stages": [
            {"cell": searches[int(search)][0], "class": names[searches[int(search)][1]]}
            | dict(zip(("stage", "entries", "length", "generation"), map(int, counts), strict=True))
            | {"fitness": fitness}
            for search, *counts, fitness in stages.tolist()
        ],
        "cells": cells,
        **{key: sum(cell[key] for cell in cells) for key in ("rows", "conflicts", "rejects")},
        "feature_ranking": {
            name: dict(lost.most_common()) for name, lost in zip(names, losses, strict=True)
        },
    }


def _fitness_lost(
    output: Expression,
    targets: NDArray[np.float64],
    shuffles: list[NDArray[np.int64]],
    finisher: Finisher,
) -> dict[str, float]:
    """For each column that the expression reads, when that column is shuffled."""
    sources = inputs(output)
    function = evaluator(output, sources.index)

    def hits(column: str | None, rows: Any) -> float:
        values = [finisher.values_of(s)[rows if s.column == column else ...] for s in sources]
        with np.errstate(all="ignore"):
            return float((targets * (function(values) >= 0)).sum())

    whole, columns = hits(None, None), dict.fromkeys(source.column for source in sources)
    return {c: whole - float(np.mean([hits(c, rows) for rows in shuffles])) for c in columns}
