"""Three whole commands, each with a limit in seconds."""

from functools import cache
from pathlib import Path

from benchmarking import Row, as_frame

from features import cases, options
from features.inputs import run_ours
from features.timing import command, output, within

IRIS_ROWS = 150


@cache
def iris() -> Path:
    from sklearn.datasets import load_iris

    as_frame(*load_iris(return_X_y=True)).write_csv(path := options.folder / "iris.csv")
    return path


@cases("start-up", ["help"])
def showing_help(_: str) -> Row:
    return within(0, command("command", "--help"), 0.2)


@cases("start-up", ["train"])
def training(_: str) -> Row:
    return within(IRIS_ROWS, command("command", "train", iris(), "--out", output()), 3.0)


@cases("start-up", ["predict"])
def predicting(_: str) -> Row:
    run_ours("train", iris(), "--out", model := options.folder / "iris")
    return within(IRIS_ROWS, command("command", "predict", model, iris()), 0.7)
