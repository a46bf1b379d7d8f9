"""Seeded tables, and models of them. Each is made when a row first needs it."""

import pickle
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from benchmarking import synthetic_table, write_table
from processes import cost_of, python_on

from features import options, scaled

SEED = 8101  # not one that the defaults or the other benchmarks were settled on
SHAPES = {"small": (300, 10, 3), "large": (30_000, 20, 6)}


class Table(NamedTuple):
    path: Path
    rows: int
    columns: int
    classes: int

    def read(self) -> tuple[Any, Any]:
        """As a script would, from the file that our command reads."""
        import polars as pl

        frame = pl.read_parquet(self.path)
        return frame.drop("label").to_numpy(order="c"), frame["label"].to_numpy()


def table(rows: int, columns: int, classes: int, scale: bool = True) -> Table:
    return _table(scaled(rows, least=300) if scale else rows, columns, classes)


@cache
def _table(rows: int, columns: int, classes: int) -> Table:
    x, y = synthetic_table(rows, columns, classes, SEED)
    path = options.folder / f"{rows}x{columns}x{classes}.parquet"
    return Table(write_table(path, x.astype(float).round(4), y), rows, columns, classes)


def run_ours(*words: object) -> None:
    cost_of([*python_on(1), "-m", "parallelgp", *words])


@cache
def trained(data: Table) -> Path:
    """The folder of a default run."""
    run_ours("train", data.path, "--out", folder := data.path.with_suffix(".run"))
    return folder


@cache
def exported(model: Path, format: str) -> Path:
    path = model.with_name(f"{model.stem}_{format}.py")
    run_ours("export", model, "--format", format, "--out", path)
    return path


@cache
def boosted(data: Table) -> Path:
    """A pickle of default boosting."""
    from sklearn.ensemble import HistGradientBoostingClassifier
    from threadpoolctl import threadpool_limits

    with threadpool_limits(1):
        model = HistGradientBoostingClassifier(random_state=0).fit(*data.read())
    (path := data.path.with_suffix(".pickle")).write_bytes(pickle.dumps(model))
    return path
