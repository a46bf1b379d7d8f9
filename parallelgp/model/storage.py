"""model.json: a versioned, readable file that holds data only. docs/model.md has the format."""

import json
import math
from collections.abc import Iterable
from pathlib import Path

from parallelgp.errors import InputError
from parallelgp.expression.nodes import (
    Call,
    Constant,
    Equals,
    Expression,
    Leaf,
    Missing,
    Number,
)
from parallelgp.expression.printing import primitives_in
from parallelgp.files import MODEL_FILE
from parallelgp.model.forms.firing import Bound, Cell, Firing
from parallelgp.model.forms.fuzzy import Clause
from parallelgp.model.model import Model, Score
from parallelgp.model.parsing import (
    DEFINITION,
    FORMAT,
    MAX_DEPTH,
    VERSION,
    parse_model,
    require_distinct,
)

MAX_BYTES = 32 << 20


def model_bytes(model: Model) -> bytes:
    """The same model always gives the same bytes."""
    own = [primitive for primitive in primitives_in(model.terms) if not primitive.is_built_in]
    require_distinct("primitive", [primitive.name for primitive in own])
    definitions = [{key: getattr(primitive, key) for key in DEFINITION} for primitive in own]
    fields = {
        "format": _json(FORMAT),
        "version": _json(VERSION),
        "target": _json(model.target),
        "classes": _json(model.labels.tolist()),
        "columns": _json(model.columns),
        "text_columns": _json(sorted(model.text_columns)),
        "rule": _json("firing" if model.firing else "fuzzy" if model.form else "softmax"),
        **({"primitives": _json_lines(definitions)} if own else {}),
        **_stored_rule(model),
    }
    body = ",\n".join(f'  "{key}": {value}' for key, value in fields.items())
    return f"{{\n{body}\n}}\n".encode(errors="backslashreplace")


def model_file(path: str | Path) -> Path:
    """`path` itself, or the model in it if it is a run's folder."""
    path = Path(path)
    return path / MODEL_FILE if path.is_dir() else path


def load_model(path: str | Path) -> Model:
    """Read a model.json, or the one in a run's folder. Nothing in the file is run as code."""
    try:
        path = model_file(path)
        with path.open("rb") as file:
            contents = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror}") from None
    try:
        if len(contents) > MAX_BYTES:
            raise ValueError(f"it is larger than the limit of {MAX_BYTES >> 20} MiB")
        return parse_model(json.loads(contents))
    except json.JSONDecodeError as error:
        reason = f"it is cut short or is not JSON (line {error.lineno}, column {error.colno})"
    except UnicodeDecodeError:
        reason = "it is cut short or is not JSON"
    except RecursionError:
        reason = f"it is nested more than {MAX_DEPTH} deep"
    except ValueError as error:
        reason = str(error)
    raise InputError(f"cannot load the model {path}: {reason}")


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _json_lines(items: Iterable[object]) -> str:
    lines = ",\n".join(f"    {_json(item)}" for item in items)
    return f"[\n{lines}\n  ]" if lines else "[]"


def _stored_rule(model: Model) -> dict[str, str]:
    form = model.form
    if form is None:
        return {
            "terms": _json_lines(map(_stored_expression, model.terms)),
            "scores": _json_lines(map(_stored_score, model.scores)),
        }
    fields = {"sharpness": _json(float(form.sharpness))}
    if isinstance(form, Firing):
        cells = _json_lines(map(_stored_cell, form.cells))
        return fields | {"abstains": _json(bool(form.abstains)), "cells": cells}
    rules = ([[*map(_stored_clause, rule)] for rule in own] for own in form.by_class)
    return fields | {"rules": _json_lines(rules)}


def _stored_cell(cell: Cell) -> object:
    return {
        "bounds": [*map(_stored_bound, cell.bounds)],
        "detectors": [
            {"class": d.label, "strength": d.strength, "output": _stored_expression(d.output)}
            for d in cell.detectors
        ],
        "overrides": [{"fired": each.fired, "class": each.label} for each in cell.overrides],
    }


def _stored_bound(bound: Bound) -> object:
    low, high = (float(x) if math.isfinite(x) else None for x in (bound.low, bound.high))
    return {"input": _stored_expression(Leaf(bound.input)), "low": low, "high": high}


def _stored_clause(clause: Clause) -> object:
    source = _stored_expression(Leaf(clause.input))
    return {"input": source, "centre": float(clause.centre), "width": float(clause.width)}


def _stored_score(score: Score) -> object:
    weights = [[int(term), float(weight)] for term, weight in score.weights]
    return {"bias": float(score.bias), "weights": weights}


def _stored_expression(expression: Expression) -> object:
    if isinstance(expression, Constant):
        return float(expression.value)
    if isinstance(expression, Call):
        return [expression.primitive.name, *map(_stored_expression, expression.arguments)]
    stored: dict[str, object]
    match expression.input:
        case Number(column, fill):
            stored = {"number": column, "fill": float(fill)}
        case Equals(column, category):
            stored = {"text": column, "equals": category}
        case Missing(column):
            stored = {"missing": column}
    if expression.scale != 1:
        stored["scale"] = float(expression.scale)
    if expression.centre != 0:
        stored["centre"] = float(expression.centre)
    return stored
