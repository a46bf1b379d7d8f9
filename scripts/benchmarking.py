"""What the benchmarks share: timing, test data, whole commands and the table of results."""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from processes import python_on

Row = dict[str, Any]


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    return parser


def best_cpu_seconds(job: Callable[[], object], repeats: int = 5) -> float:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        job()
        times.append(time.process_time() - start)
    return min(times)


def synthetic_table(
    n_rows: int, n_columns: int, n_classes: int = 2, seed: int = 0
) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
    """Normal columns, and labels from noisy nonlinear scores of a few of them."""
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n_rows, n_columns), np.float32)
    scores = rng.gumbel(size=(n_classes, n_rows)).astype(np.float32) * 0.5
    for score in scores:
        a, b, c, d, e = (x[:, column] for column in rng.choice(n_columns, 5, replace=False))
        score += a * b + np.abs(c) - np.maximum(d, e)
    return x, scores.argmax(axis=0)


def as_frame(x: NDArray[Any], y: NDArray[Any]) -> Any:
    import polars as pl

    names = [f"x{index + 1}" for index in range(x.shape[1])]  # as an HDF5 array's are read
    return pl.DataFrame(x, names, orient="row").with_columns(label=y)


def write_table(path: Path, x: NDArray[Any], y: NDArray[Any]) -> Path:
    """HDF5 if the name ends in .h5, and otherwise Parquet."""
    if path.suffix == ".h5":
        import h5py

        with h5py.File(path, "w", locking=False) as file:
            file["X"], file["y"] = x, y
    else:
        as_frame(x, y).write_parquet(path)
    return path


def run_training(ranks: int, *arguments: object) -> Row:
    """The summary of a whole command, with its `wall_seconds` and its `model` file."""
    with tempfile.TemporaryDirectory() as folder:
        command = [*python_on(ranks), "-m", "parallelgp.run", *map(str, arguments)]
        start = time.perf_counter()
        subprocess.run([*command, "--out", folder], check=True, stdout=subprocess.DEVNULL)
        extra = {"wall_seconds": time.perf_counter() - start}
        summary: Row = json.loads(Path(folder, "summary.json").read_text())
        return summary | extra | {"model": Path(folder, "model.json").read_text()}


def comparison(
    case: str, rows: int, ours: float, peer: float | None, target: float | None, **more: Any
) -> Row:
    """For figures in which more is better."""
    ratio = ours / peer if peer else None
    return dict(case=case, rows=rows, ours=ours, peer=peer, ratio=ratio, target=target, **more)


def show(rows: Sequence[Row], title: str, as_json: bool) -> None:
    if as_json:
        print(json.dumps(rows, indent=2))
        return
    keys = list(dict.fromkeys(key for row in rows for key in row))
    lines = [keys, *([cell(row.get(key)) for key in keys] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    print(title)
    for first, *others in lines:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="  ")


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "-" if value is None else f"{value:,}" if type(value) is int else str(value)
