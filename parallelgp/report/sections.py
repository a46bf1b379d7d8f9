"""The figures and charts of each section of the page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from parallelgp.engine.convergence import recorded_generations
from parallelgp.metrics import Counts
from parallelgp.model.model import Model
from parallelgp.report import plots
from parallelgp.report.curves import calibration, roc, share
from parallelgp.report.influence import effect, importances
from parallelgp.report.rows import Rows, Sample
from parallelgp.report.run import Run

Section = dict[str, Any]

LARGEST_MATRIX, LISTED_MISTAKES = 40, 25
MOST_EFFECTS, CLASSES_PER_EFFECT = 120, 4
FAINT_CURVES, WEAKEST_CURVES, DRAWN_ISLANDS = 50, 4, 16
ROWS_FOR_TEN_BINS = 400


def scores(rows: Rows) -> Section:
    counts, total = rows.counts, rows.counts.sum()
    hits, actual, called = counts.diagonal()[:-1], counts.sum(axis=1), counts.sum(axis=0)
    classes = [
        {
            "recall": share(hit, n_actual),
            "precision": share(hit, n_called),
            "specificity": share(total - n_actual - n_called + hit, total - n_actual),
        }
        for hit, n_actual, n_called in zip(hits, actual[:-1], called[:-1], strict=True)
    ]
    return {
        "accuracy": share(hits.sum(), total),
        "majority": share(actual[rows.commonest], total),
        "balanced": np.mean([c["recall"].value for c in classes if c["recall"].rows] or np.nan),
        "classes": classes,
        "unseen": int(actual[-1]),
        "unanswered": int(called[-1]),
    }


def confusions(counts: Counts) -> Section:
    """The matrix or, if nobody could read it, its largest cells off the diagonal."""
    n_classes = len(counts) - 1
    if n_classes <= LARGEST_MATRIX:
        height, width = n_classes + counts[-1].any(), n_classes + counts[:, -1].any()
        return {"matrix": counts[:height, :width].tolist(), "mistakes": []}
    wrong = counts[:-1, :-1] * ~np.eye(n_classes, dtype=bool)
    largest = np.argsort(-wrong, axis=None, kind="stable")[:LISTED_MISTAKES].tolist()
    cells = [(*divmod(cell, n_classes), int(wrong.flat[cell])) for cell in largest]
    return {"matrix": [], "mistakes": [cell for cell in cells if cell[-1]]}


def curves(model: Model, sample: Sample) -> Section:
    probabilities, codes = model.predict_proba(sample.table), sample.codes
    n_classes = len(model.classes)
    rocs = {
        code: curve
        for code in range(n_classes)
        if (curve := roc(codes == code, probabilities[:, code]))
    }
    named, faint = [code for code in rocs if code or n_classes > 2], []
    if n_classes > len(plots.PALETTE):
        weakest = sorted(rocs, key=lambda code: rocs[code].area)
        named, faint = weakest[:WEAKEST_CURVES], weakest[WEAKEST_CURVES:][:FAINT_CURVES]
    legend = _coloured(named, n_classes)
    drawn = [(code, plots.FAINT) for code in faint] + legend
    forecast = np.ones_like(codes) if n_classes == 2 else probabilities.argmax(axis=1)
    chances = probabilities[np.arange(len(codes)), forecast]
    bins = calibration(codes == forecast, chances, 10 if len(codes) >= ROWS_FOR_TEN_BINS else 5)
    return {
        "areas": {code: curve.area for code, curve in rocs.items()},
        "roc": drawn and plots.roc_plot([(rocs[code], colour) for code, colour in drawn]),
        "legend": legend,
        "has_faint": bool(faint),
        "calibration": plots.calibration_plot(bins),
    }


def columns(model: Model, sample: Sample) -> Section:
    ranking, n_classes = importances(model, sample), len(model.classes)
    effects = [effect(model, sample, each.column) for each in ranking[:MOST_EFFECTS]]
    shown = [
        [1] if n_classes == 2 else sorted(np.argsort(-each.swings())[:CLASSES_PER_EFFECT].tolist())
        for each in effects
    ]
    pairs = list(zip(effects, shown, strict=True))
    top = max([0.05, *(each.curves[:, codes].max(initial=0) for each, codes in pairs)])
    panels = []
    for number, (each, codes) in enumerate(pairs, 1):
        legend = _coloured(codes, n_classes)
        lines = [(each.curves[:, code], colour) for code, colour in legend]
        chart = len(each.grid) and plots.effect_plot(number, each.grid, lines, top)
        panels.append(
            {"column": each.column, "legend": legend, "chart": chart, "cases": each.cases}
        )
    largest = max([1e-12, *(each.log_loss_gained for each in ranking)])
    return {"ranking": ranking, "largest": largest, "effects": panels}


def front(run: Run, models: Sequence[Model], rows: Rows) -> Section:
    members, sample = run.summary.get("front") or [], rows.sample
    known = sample.codes < len(run.model.classes)
    held_out = [
        float(np.mean(known & (model.class_indices(sample.table) == sample.codes)))
        for model in models
        if rows.are_held_out
    ]
    sizes, training = ([member[key] for member in members] for key in ("size", "accuracy"))
    chart = len(members) > 1 and plots.front_plot(sizes, training, held_out, run.model.size)
    return {"members": members, "held_out": held_out, "chart": chart}


def search(run: Run) -> Section:
    state = run.checkpoint.state
    n_islands = len(state.convergence)
    generations = [
        g for g in recorded_generations(state.generation, n_islands) if g <= run.generation
    ]
    drawn = state.convergence[:: -(-n_islands // DRAWN_ISLANDS), : len(generations)]
    history = state.shared.get("history", np.empty(0))  # a method need not keep one
    if history.shape[1:] == (3,):
        history = history[history[:, 0] <= run.generation]
    return {
        "islands": n_islands,
        "drawn": len(drawn),
        "convergence": plots.convergence_plot(generations, drawn),
        "history": history.shape[1:] == (3,) and len(history) > 1 and plots.history_plot(history),
    }


def _coloured(codes: Sequence[int], n_classes: int) -> list[tuple[int, str]]:
    """A class keeps its colour from chart to chart, if there are enough to go round."""
    is_fixed = 2 < n_classes <= len(plots.PALETTE)
    return [(code, plots.PALETTE[code if is_fixed else place]) for place, code in enumerate(codes)]
