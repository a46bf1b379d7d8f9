"""Each file format: read into columns, and as the input of `predict`."""

import gzip
import runpy
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from benchmarking import Row, as_frame, write_table

from features import SIZES, Step, cases
from features.inputs import Table, exported, table, trained
from features.timing import LIBRARY, OWN_CODE, command, job, output, versus

COLUMNS, CLASSES = 8, 4  # so that the model needs every column, as the peers read them all
ROWS = {"small": 300, "large": 500_000}
SLOW_ROWS = {"xlsx": 30_000, "libsvm": 200_000}  # in their large files
NAMES = [f"x{index + 1}" for index in range(COLUMNS)]  # as in the formats that have no names
LIBRARIES = {"csv": "Polars", "csv.gz": "Polars", "arff": "Polars, past the header"}
LIBRARIES |= {"xlsx": "Polars", "libsvm": "scikit-learn", "parquet": "Polars", "h5": "h5py"}


@cache
def written(data: Table, format: str) -> Path:
    path, (x, y) = data.path.with_suffix(f".copy.{format}"), data.read()
    frame = as_frame(x, y)
    match format:
        case "csv":
            frame.write_csv(path)
        case "csv.gz":
            path.write_bytes(gzip.compress(frame.write_csv().encode(), 1))
        case "arff":
            declared = "".join(f"@attribute {name} numeric\n" for name in frame.columns)
            path.write_text(
                f"@relation r\n{declared}@data\n{frame.write_csv(include_header=False)}"
            )
        case "xlsx":
            frame.write_excel(path)
        case "libsvm":
            from sklearn.datasets import dump_svmlight_file

            dump_svmlight_file(x, y, str(path), zero_based=False)
        case _:
            write_table(path, x, y)
    return path


def library_columns(path: Path, format: str) -> list[Any]:
    if format == "h5":
        import h5py

        with h5py.File(path) as file:
            return [*file["X"][...].T.copy(), file["y"][...]]  # contiguous, as Polars gives them
    if format == "libsvm":
        from sklearn.datasets import load_svmlight_file

        x, y = load_svmlight_file(path)
        return [*x.toarray().T, y]
    import polars as pl

    reader = {"xlsx": pl.read_excel, "parquet": pl.read_parquet}.get(format, pl.read_csv)
    layout = {"skip_rows": COLUMNS + 3, "has_header": False} if format == "arff" else {}
    return [column.to_numpy() for column in reader(path, **layout)]


def read(path: Path) -> Step:
    from parallelgp.data.sources import open_source

    return lambda: (source := open_source(path)).read(source.names)


def peer_read(path: Path, format: str) -> Step:
    return lambda: library_columns(path, format)


def write_predictions(classes: Any, probabilities: Any, out: Path) -> None:
    import polars as pl

    labels = pl.Series("prediction", classes[probabilities.argmax(axis=1)])
    pl.DataFrame(probabilities, orient="row").insert_column(0, labels).write_csv(out)


def peer_predict(path: Path, format: str, module: Path, out: Path) -> Step:
    predict_proba = runpy.run_path(str(module))["predict_proba"]
    columns = library_columns(path, format)
    named = dict(zip(NAMES, columns, strict=False))
    return lambda: write_predictions(np.arange(CLASSES), predict_proba(named), out)


@cases("read", LIBRARIES, ["python", "command"], SIZES)
def reading(format: str, interface: str, size: str) -> Row:
    data = table(min(ROWS[size], SLOW_ROWS.get(format, ROWS[size])), COLUMNS, CLASSES)
    path, against = written(data, format), LIBRARIES[format]
    target = OWN_CODE if format == "libsvm" else LIBRARY
    if interface == "python":
        ours, peer = job(interface, read, path), job(interface, peer_read, path, format)
        return versus(data.rows, ours, peer, against, target)
    model = trained(table(5000, COLUMNS, CLASSES))
    ours = command(interface, "predict", model, path, "--out", output("out.csv"))
    peer = job(interface, peer_predict, path, format, exported(model, "python"), output("out.csv"))
    return versus(data.rows, ours, peer, f"{against}, with the exported model", target)
