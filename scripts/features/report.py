"""The report, beside scikit-learn and Matplotlib drawing its main figures for the same model."""

from pathlib import Path
from typing import Any

import numpy as np
from benchmarking import Row

from features import SIZES, Step, cases
from features.inputs import SHAPES, Table, table, trained
from features.timing import LIBRARY, command, job, output, versus

SHUFFLED_ROWS, MOST_SHUFFLES, AVERAGED_ROWS, GRID_POINTS = 10_000, 30, 400, 25  # as in the report


def draw(run: Path, data: Table, out: Path) -> Step:
    """Confusion, ROC, calibration, importance and effects, on a quarter of the rows."""
    from matplotlib.figure import Figure
    from sklearn import base, calibration, inspection, metrics

    from parallelgp import load_model

    model, (x, y) = load_model(run), (array[: data.rows // 4] for array in data.read())
    used = [int(name.removeprefix("x")) - 1 for name in model.used_columns]

    class Fitted(base.ClassifierMixin, base.BaseEstimator):
        """Of the used columns, so that no others are shuffled."""

        def fit(self, *_: Any) -> "Fitted":
            self.classes_ = np.arange(data.classes)
            return self

        def predict_proba(self, x: Any) -> Any:
            return model.predict_proba(dict(zip(model.used_columns, x.T, strict=True)))

    def step() -> None:
        fitted, cells, figure = Fitted().fit(), x[:, used], Figure()
        confusion, roc, calibrated, importance, *effects = figure.subplots(4 + len(used))
        shares = fitted.predict_proba(cells)
        confusion.imshow(metrics.confusion_matrix(y, shares.argmax(axis=1)))
        for label, share in enumerate(shares.T):
            roc.plot(*metrics.roc_curve(y == label, share)[:2])
        right = shares.argmax(axis=1) == y
        calibrated.plot(*calibration.calibration_curve(right, shares.max(axis=1), n_bins=10))
        repeats = min(MOST_SHUFFLES, max(1, SHUFFLED_ROWS // len(y)))
        rises = inspection.permutation_importance(
            fitted, cells, y, scoring="neg_log_loss", n_repeats=repeats
        )
        importance.barh(model.used_columns, rises.importances_mean)
        for column, axes in enumerate(effects):
            effect = inspection.partial_dependence(
                fitted, cells[:AVERAGED_ROWS], [column], grid_resolution=GRID_POINTS
            )
            axes.plot(effect.grid_values[0], effect.average[:4].T)
        figure.savefig(out)

    return step


@cases("report", ["command"], SIZES)
def reporting(interface: str, size: str) -> Row:
    run = trained(data := table(*SHAPES[size]))
    ours = command(interface, "report", run, "--out", output("report.html"))
    peer = job(interface, draw, run, data, output("report.svg"))
    return versus(data.rows, ours, peer, "baseline: scikit-learn and Matplotlib", LIBRARY)
