"""Predicting with a default model, beside default boosting that learnt from the same table."""

import pickle
from pathlib import Path

from benchmarking import Row

from features import SIZES, Step, cases
from features.inputs import SHAPES, Table, boosted, table, trained
from features.reading import write_predictions
from features.timing import command, job, output, versus, within

NEW_ROWS = {"small": 1000, "large": 100_000}
BULK_TARGET, ONE_ROW_SECONDS = 10.0, 200e-6


def predict(model: Path, data: Table, rows: int) -> Step:
    from parallelgp import load_model

    loaded, x = load_model(model), data.read()[0][:rows]
    return lambda: loaded.predict(x)


def estimator_predict(data: Table) -> Step:
    from parallelgp import GPClassifier

    x, y = data.read()
    fitted = GPClassifier().fit(x, y)
    return lambda: fitted.predict(x[:1])


def peer_predict(model: Path, data: Table, out: Path | None) -> Step:
    loaded, x = pickle.loads(model.read_bytes()), data.read()[0]
    if out:
        return lambda: write_predictions(loaded.classes_, loaded.predict_proba(x), out)
    return lambda: loaded.predict(x)


@cases("predict", ["bulk"], ["python", "command"], SIZES)
def in_bulk(_: str, interface: str, size: str) -> Row:
    known, new = table(*SHAPES[size]), table(NEW_ROWS[size], *SHAPES[size][1:])
    if interface == "python":
        ours = job(interface, predict, trained(known), new, new.rows)
        peer = job(interface, peer_predict, boosted(known), new, None)
        return versus(new.rows, ours, peer, "boosting", BULK_TARGET)
    ours = command(interface, "predict", trained(known), new.path, "--out", output("out.csv"))
    peer = job(interface, peer_predict, boosted(known), new, output("out.csv"))
    return versus(new.rows, ours, peer, "boosting")


@cases("predict", ["one-row"], ["model", "estimator"], ["python"], SIZES)
def one_row(_: str, route: str, interface: str, size: str) -> Row:
    data = table(*SHAPES[size])
    work = (predict, trained(data), data, 1) if route == "model" else (estimator_predict, data)
    return within(1, job(interface, *work), ONE_ROW_SECONDS)
