"""Each export, run as its user would. A runner gives the rows' labels and probabilities."""

import contextlib
import ctypes
import sqlite3
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import duckdb
import numpy as np
import onnx.reference
import onnxruntime

from tests.formula_reader import predict_from_text
from tests.model.examples import exported
from tests.rule_reader import labels_from_rules
from tests.tools import program

STRICT = ["-Wall", "-Wextra", "-Werror", "-pedantic"]
# Of ONNX's operators that a primitive may call, those that onnxruntime lacks for float64.
FLOAT32_ONLY = {"Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "Cosh", "Sinh", "Tan"}


def rows_of(columns):
    return list(zip(*columns.values(), strict=True))


def run_text(model, columns):
    read = labels_from_rules if model.form else predict_from_text
    return read(model.export("text"), columns), None


def run_python(model, columns, format="python"):
    module = exported(model, format)
    return module["predict"](columns).tolist(), module["predict_proba"](columns)


def run_sympy(model, columns):
    return run_python(model, columns, "sympy")


def run_c(model, columns, flags=("-std=c99",)):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.c").write_text(model.export("c") + "\n", encoding="ascii")
        words = [program("gcc"), *STRICT, *flags, "-shared", "-fPIC", "model.c", "-lm"]
        subprocess.run(words, cwd=folder, check=True, timeout=120)
        library = ctypes.CDLL(f"{folder}/a.out")

    def strings(name):
        first = ctypes.pointer(ctypes.c_char_p.in_dll(library, name))
        found = []
        while (text := first[len(found)]) is not None:
            found.append(text.decode())
        return found

    numeric, text, classes = map(
        strings, ("model_number_columns", "model_text_columns", "model_labels")
    )
    labels, probabilities = [], []
    for row in range(len(rows_of(columns))):
        numbers = np.array([columns[name][row] for name in numeric], dtype=np.float64)
        cells = [columns[name][row] for name in text]
        probabilities.append(np.empty(len(classes)))
        texts = (ctypes.c_char_p * len(cells))(*[None if c is None else c.encode() for c in cells])
        position = library.model_predict(numbers.ctypes, texts, probabilities[-1].ctypes)
        labels.append(None if position == -1 else classes[position])
    return labels, probabilities


@cache
def _duckdb():
    return duckdb.connect(config={"threads": 2})


@contextlib.contextmanager
def database(engine, columns, types):
    """A connection in which the table `data` holds `columns`."""
    connection = sqlite3.connect(":memory:") if engine == "sqlite" else _duckdb().cursor()
    with contextlib.closing(connection):
        quoted = [name.replace('"', '""') for name in columns]
        fields = ", ".join(f'"{name}" {kind}' for name, kind in zip(quoted, types, strict=True))
        connection.execute(f"CREATE TEMP TABLE data ({fields})")
        if engine == "sqlite":
            marks = ", ".join("?" * len(columns))
            connection.executemany(f"INSERT INTO data VALUES ({marks})", rows_of(columns))
        else:
            lists = ", ".join(f"unnest(?::{kind}[])" for kind in types)
            connection.execute(f"INSERT INTO data SELECT {lists}", [*map(list, columns.values())])
        yield connection


def query_results(engine, model, columns, types=None):
    types = types or ["TEXT" if name in model.text_columns else "DOUBLE" for name in columns]
    with database(engine, columns, types) as connection:
        rows = connection.execute(model.export("sql")).fetchall()
    if engine == "sqlite" and model.labels.dtype == bool:  # its TRUE is 1
        rows = [(bool(row[0]), *row[1:]) for row in rows]
    return [row[0] for row in rows], [row[1:] for row in rows]


def run_sqlite(model, columns):
    return query_results("sqlite", model, columns)


def run_duckdb(model, columns):
    return query_results("duckdb", model, columns)


@np.errstate(all="ignore")  # the reference evaluator computes with NumPy
def run_onnx(model, columns):
    contents, options = model.export("onnx"), onnxruntime.SessionOptions()
    onnx.checker.check_model(contents, full_check=True)
    options.intra_op_num_threads = 1
    graph = onnx.load_from_string(contents).graph
    if any(node.op_type in FLOAT32_ONLY for node in graph.node):
        session = onnx.reference.ReferenceEvaluator(contents)
    else:
        session = onnxruntime.InferenceSession(contents, options)
    feeds = {
        each.name: np.array([cell or "" for cell in columns[each.name]], dtype=object)
        if each.type.tensor_type.elem_type == onnx.TensorProto.STRING
        else np.array(columns[each.name], dtype=np.float64)
        for each in graph.input
    }
    labels, probabilities = session.run(None, feeds)
    return [None if label == "" else label for label in labels.tolist()], probabilities


RUNNERS = {
    name.removeprefix("run_"): run for name, run in globals().items() if name.startswith("run_")
}


def assert_agrees(run, model, columns):
    labels, probabilities = run(model, columns)
    np.testing.assert_equal([*map(str, labels)], [*map(str, model.predict(columns).tolist())])
    if probabilities is not None:
        np.testing.assert_allclose(probabilities, model.predict_proba(columns), atol=1e-9)
