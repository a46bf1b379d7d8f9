"""model.json: a versioned, readable file that holds data only. docs/model.md has the format."""

import json
import sys
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path
from reprlib import repr as brief
from typing import Any, TypeVar

from parallelgp.data.labels import Label
from parallelgp.errors import InputError
from parallelgp.expression.definitions import MAX_OWN, define
from parallelgp.expression.nodes import (
    Call,
    Constant,
    Equals,
    Expression,
    Input,
    Leaf,
    Missing,
    Number,
)
from parallelgp.expression.primitives import PRIMITIVES, Primitive
from parallelgp.expression.printing import primitives_in
from parallelgp.files import MODEL_FILE
from parallelgp.model.model import Model, Score
from parallelgp.model.rule import RULE

FORMAT = "parallelgp model"
VERSION = 1
MAX_BYTES = 32 << 20
MAX_DEPTH = 200

_DEFINITION: dict[str, type[Any]] = {"name": str, "arity": int, "formula": str}

T = TypeVar("T")


def model_bytes(model: Model) -> bytes:
    """The same model always gives the same bytes."""
    own = [primitive for primitive in primitives_in(model.terms) if not primitive.is_built_in]
    _require_distinct("primitive", [primitive.name for primitive in own])
    definitions = [{key: getattr(primitive, key) for key in _DEFINITION} for primitive in own]
    fields = {
        "format": _json(FORMAT),
        "version": _json(VERSION),
        "target": _json(model.target),
        "classes": _json(model.labels.tolist()),
        "columns": _json(model.columns),
        "text_columns": _json(sorted(model.text_columns)),
        "rule": _json(RULE),
        **({"primitives": _json_lines(definitions)} if own else {}),
        "terms": _json_lines(map(_stored_expression, model.terms)),
        "scores": _json_lines(map(_stored_score, model.scores)),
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
        return _model(json.loads(contents))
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


def _model(stored: Any) -> Model:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(f"it is not a {FORMAT}")
    version = _typed(stored.get("version"), int, "the version")
    if version != VERSION:
        advice = "; upgrade parallelgp" if version > VERSION else ""
        raise ValueError(f"its format is version {brief(version)}, not {VERSION}{advice}")
    lists = ("classes", "columns", "text_columns", "terms", "scores")
    primitives = _primitives(_typed(stored.pop("primitives", []), list, "primitives"))
    _require_keys(stored, "the file", ("format", "version", "target", "rule", *lists))
    classes, columns, text_columns, terms, scores = (_typed(stored[k], list, k) for k in lists)
    if stored["rule"] != RULE:
        raise ValueError(f"unknown rule {brief(stored['rule'])}")
    _require_distinct("column", [_text(name, "a column's name") for name in columns])
    _require_distinct("class", [str(_label(label)) for label in classes])
    return Model(
        classes=tuple(classes),
        target=_text(stored["target"], "the target"),
        columns=tuple(columns),
        text_columns=frozenset(_text(name, "a text column's name") for name in text_columns),
        terms=tuple(_expression(term, primitives, depth=1) for term in terms),
        scores=tuple(map(_score, scores)),
    )


def _primitives(definitions: list[Any]) -> dict[str, Primitive]:
    """The table's, and those that the file defines."""
    if len(definitions) > MAX_OWN:
        raise ValueError(f"it defines more than {MAX_OWN} primitives")
    own = []
    for stored in definitions:
        _require_keys(_typed(stored, dict, "a primitive"), "a primitive", _DEFINITION)
        parts = {
            k: _typed(stored[k], kind, f"a primitive's {k}") for k, kind in _DEFINITION.items()
        }
        own.append(define(**parts))
    _require_distinct("primitive", [primitive.name for primitive in own])
    return PRIMITIVES | {primitive.name: primitive for primitive in own}


def _score(stored: Any) -> Score:
    _require_keys(_typed(stored, dict, "a score"), "a score", ("bias", "weights"))
    weights = []
    for pair in _typed(stored["weights"], list, "weights"):
        if not isinstance(pair, list) or len(pair) != 2:
            raise ValueError(f"a weight must be [term index, number], not {brief(pair)}")
        weights.append((_typed(pair[0], int, "a term index"), _number(pair[1], "a weight")))
    return Score(_number(stored["bias"], "a bias"), tuple(weights))


def _expression(stored: Any, primitives: dict[str, Primitive], depth: int) -> Expression:
    if depth > MAX_DEPTH:
        raise RecursionError
    if isinstance(stored, dict):
        return _leaf(stored)
    if not isinstance(stored, list):
        return Constant(_number(stored, "a constant"))
    name, *arguments = stored or [None]
    if not isinstance(name, str) or name not in primitives:
        raise ValueError(f"unknown primitive {brief(name)}")
    if len(arguments) != (arity := primitives[name].arity):
        raise ValueError(f"{name} takes {arity} argument{'s' * (arity != 1)}, not {len(arguments)}")
    parts = [_expression(argument, primitives, depth + 1) for argument in arguments]
    return Call(primitives[name], tuple(parts))


def _leaf(stored: dict[str, Any]) -> Leaf:
    source: Input
    match stored:
        case {"number": column, "fill": fill, **rest}:
            source = Number(_text(column, "a column's name"), _number(fill, "a fill-in"))
        case {"text": column, "equals": category, **rest}:
            source = Equals(_text(column, "a column's name"), _text(category, "a category"))
        case {"missing": column, **rest}:
            source = Missing(_text(column, "a column's name"))
        case _:
            raise ValueError(f"unknown kind of leaf {brief(stored)}")
    units = {"scale": 1.0, "centre": 0.0} | rest
    _require_keys(units, "a leaf", ("scale", "centre"))
    return Leaf(source, _number(units["scale"], "a scale"), _number(units["centre"], "a centre"))


def _label(stored: Any) -> Label:
    if isinstance(stored, float):
        return _number(stored, "a class")
    return stored if isinstance(stored, int) else _text(stored, "a class")


def _number(stored: Any, what: str) -> float:
    if type(stored) not in (int, float) or not abs(stored) <= sys.float_info.max:
        raise ValueError(f"{what} must be a finite number, not {brief(stored)}")
    return float(stored)


def _text(stored: Any, what: str) -> str:
    return _typed(stored, str, what)


def _typed(stored: Any, kind: type[T], what: str) -> T:
    if type(stored) is not kind:  # not isinstance, to which true is a whole number
        names = {str: "text", int: "a whole number", list: "a list", dict: "an object"}
        raise ValueError(f"{what} must be {names[kind]}, not {brief(stored)}")
    return stored


def _require_keys(stored: dict[str, Any], what: str, keys: Collection[str]) -> None:
    for key in (*keys, *stored):
        if key not in stored:
            raise ValueError(f"{what} has no {key!r}")
        if key not in keys:
            raise ValueError(f"{what} has the unknown key {brief(key)}")


def _require_distinct(what: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{what} {brief(name)} is listed twice")
