"""From what a model.json holds to a model. Every fault is a ValueError that names it."""

import math
import sys
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace
from reprlib import repr as brief
from typing import Any, TypeVar

from parallelgp.data.labels import Label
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
from parallelgp.model.forms.firing import Bound, Cell, Detector, Firing, Override
from parallelgp.model.forms.fuzzy import Clause, FuzzyRules, fuzzy_model
from parallelgp.model.model import Model, Score

FORMAT = "parallelgp model"
VERSION = 1
MAX_DEPTH = 200

_RULE_KEYS = {
    "softmax": ("terms", "scores"),
    "firing": ("sharpness", "abstains", "cells"),
    "fuzzy": ("sharpness", "rules"),
}
DEFINITION: dict[str, type[Any]] = {"name": str, "arity": int, "formula": str}

T = TypeVar("T")


def parse_model(stored: Any) -> Model:
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise ValueError(f"it is not a {FORMAT}")
    version = _typed(stored.get("version"), int, "the version")
    if version != VERSION:
        advice = "; upgrade parallelgp" if version > VERSION else ""
        raise ValueError(f"its format is version {brief(version)}, not {VERSION}{advice}")
    lists = ("classes", "columns", "text_columns")
    primitives = _primitives(_typed(stored.pop("primitives", []), list, "primitives"))
    rule = stored.get("rule", "softmax")
    if not isinstance(rule, str) or rule not in _RULE_KEYS:
        raise ValueError(f"unknown rule {brief(rule)}")
    keys = ("format", "version", "target", "rule", *lists, *_RULE_KEYS[rule])
    _require_keys(stored, "the file", keys)
    classes, columns, text_columns = (_typed(stored[k], list, k) for k in lists)
    require_distinct("column", [_text(name, "a column's name") for name in columns])
    require_distinct("class", [str(_label(label)) for label in classes])
    blank = Model(
        classes=tuple(classes),
        target=_text(stored["target"], "the target"),
        columns=tuple(columns),
        text_columns=frozenset(_text(name, "a text column's name") for name in text_columns),
        terms=(),
        scores=(Score(0.0),) * len(classes),
    )
    if rule == "softmax":
        terms = _each(stored["terms"], "terms", lambda term: _expression(term, primitives, 1))
        return replace(blank, terms=terms, scores=_each(stored["scores"], "scores", _score))
    sharpness = _number(stored["sharpness"], "the sharpness")
    if rule == "fuzzy":
        rules = _each(stored["rules"], "rules", lambda own: _each(own, "a class's rules", _rule))
        return fuzzy_model(blank, FuzzyRules(rules, sharpness))
    cells = _each(stored["cells"], "cells", lambda cell: _cell(cell, primitives))
    firing = Firing(cells, _typed(stored["abstains"], bool, "abstains"), sharpness)
    return replace(blank, terms=firing.terms, scores=(), form=firing)


def _cell(stored: Any, primitives: dict[str, Primitive]) -> Cell:
    def detector(stored: Any) -> Detector:
        label, output, strength = _values(stored, "a detector", "class", "output", "strength")
        expression = _expression(output, primitives, depth=1)
        return Detector(_position(label), expression, _number(strength, "a strength"))

    detectors, overrides, bounds = _values(stored, "a cell", "detectors", "overrides", "bounds")
    return Cell(
        _each(detectors, "detectors", detector),
        _each(overrides, "overrides", _override),
        _each(bounds, "bounds", _bound),
    )


def _override(stored: Any) -> Override:
    fired, label = _values(stored, "an override", "fired", "class")
    return Override(_each(fired, "fired", _position), _position(label))


def _bound(stored: Any) -> Bound:
    source, low, high = _values(stored, "a bound", "input", "low", "high")
    return Bound(
        _input(source),
        -math.inf if low is None else _number(low, "a bound"),
        math.inf if high is None else _number(high, "a bound"),
    )


def _rule(stored: Any) -> tuple[Clause, ...]:
    return _each(stored, "a rule", _clause)


def _clause(stored: Any) -> Clause:
    source, centre, width = _values(stored, "a clause", "input", "centre", "width")
    return Clause(_input(source), _number(centre, "a centre"), _number(width, "a width"))


def _input(stored: Any) -> Input:
    leaf = _leaf(_typed(stored, dict, "an input"))
    if leaf != Leaf(leaf.input):
        raise ValueError("an input cannot have a scale or a centre of its own")
    return leaf.input


def _position(stored: Any) -> int:
    return _typed(stored, int, "a class's position")


def _each(stored: Any, what: str, read: Callable[[Any], T]) -> tuple[T, ...]:
    return tuple(map(read, _typed(stored, list, what)))


def _values(stored: Any, what: str, *keys: str) -> list[Any]:
    _require_keys(_typed(stored, dict, what), what, keys)
    return [stored[key] for key in keys]


def _primitives(definitions: list[Any]) -> dict[str, Primitive]:
    """The table's, and those that the file defines."""
    if len(definitions) > MAX_OWN:
        raise ValueError(f"it defines more than {MAX_OWN} primitives")
    own = []
    for stored in definitions:
        _require_keys(_typed(stored, dict, "a primitive"), "a primitive", DEFINITION)
        parts = {k: _typed(stored[k], kind, f"a primitive's {k}") for k, kind in DEFINITION.items()}
        own.append(define(**parts))
    require_distinct("primitive", [primitive.name for primitive in own])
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
        raise ValueError(f"{what} must be {names.get(kind, 'true or false')}, not {brief(stored)}")
    return stored


def _require_keys(stored: dict[str, Any], what: str, keys: Collection[str]) -> None:
    for key in (*keys, *stored):
        if key not in stored:
            raise ValueError(f"{what} has no {key!r}")
        if key not in keys:
            raise ValueError(f"{what} has the unknown key {brief(key)}")


def require_distinct(what: str, names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{what} {brief(name)} is listed twice")
