"""Checking the value of a setting, whether it comes as text or from Python or TOML."""

import math
from collections.abc import Callable
from itertools import accumulate, pairwise
from numbers import Integral, Real
from pathlib import Path
from typing import Any

Parser = Callable[[Any], Any]  # takes text or a value; a ValueError says what was expected


def whole_number(low: int, high: int) -> Parser:
    def parse(value: Any) -> int:
        if isinstance(value, str) and value.strip().isdecimal():
            value = int(value)
        if (
            isinstance(value, bool)
            or not isinstance(value, Integral)
            or not low <= int(value) <= high
        ):
            raise ValueError(f"a whole number from {low:,} to {high:,}")
        return int(value)

    return parse


def as_number(value: Any) -> float | None:
    if isinstance(value, bool) or not isinstance(value, Real | str):
        return None
    try:
        return float(value)
    except (ValueError, OverflowError):
        return None


def amount(value: Any) -> float:
    number = as_number(value)
    if number is None or not 0 <= number < math.inf:
        raise ValueError("a number, 0 or more")
    return number


def one_of(*choices: str) -> Parser:
    def parse(value: Any) -> str:
        if value not in choices:
            raise ValueError(" or ".join(choices))
        return str(value)

    return parse


def name_list(value: Any) -> tuple[str, ...]:
    names = value.split(",") if isinstance(value, str) else value
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise ValueError("names, separated by commas")
    return tuple(filter(None, map(str.strip, names)))


def primitives(value: Any) -> tuple[str, ...]:
    """Names and definitions, all as text. A comma inside parentheses separates nothing."""
    if isinstance(value, str):
        depths = accumulate((letter == "(") - (letter == ")") for letter in value)
        cuts = [at for at, depth in enumerate(depths) if value[at] == "," and depth <= 0]
        value = [value[start + 1 : end] for start, end in pairwise([-1, *cuts, len(value)])]
    elif isinstance(value, list | tuple):
        value = [getattr(each, "spelling", each) for each in value]
        if any(map(callable, value)):
            raise ValueError("a list in which each function has been through make_primitive")
    if not (names := name_list(value)):
        raise ValueError("at least one name")
    return names


def column(value: Any) -> str:
    if isinstance(value, bool) or not isinstance(value, str | Integral):
        raise ValueError("a column's name or position")
    return str(value)


def sample(value: Any) -> int | str:
    try:
        return "all" if value == "all" else whole_number(16, 2**30)(value)
    except ValueError as error:
        raise ValueError(f"'all' or {error}") from None


def file(value: Any) -> str:
    if not isinstance(value, str | Path) or not value:
        raise ValueError("a file")
    return str(Path(value).absolute())


def held_out(value: Any) -> float | str:
    number = as_number(value)
    if number is None and isinstance(value, str | Path):
        return str(Path(value).absolute())
    if number is None or not 0 <= number < 1:
        raise ValueError("a file, or a fraction from 0 to below 1")
    return number


def class_weights(value: Any) -> str | dict[str, float]:
    if isinstance(value, str) and value == "balanced":
        return value
    try:
        if isinstance(value, str):
            pairs = (pair.rsplit("=", 1) for pair in value.split(","))
            value = {label.strip(): weight for label, weight in pairs}
        return {str(label): amount(weight) for label, weight in value.items()}
    except (ValueError, AttributeError):
        raise ValueError("'balanced', or labels with weights of 0 or more, as in a=1,b=5") from None


def price(value: Any) -> float:
    if amount(value) > 1e9:
        raise ValueError("a number from 0 to 1e9")
    return amount(value)


def increment(value: Any) -> float:
    number = as_number(value)
    if number is None or not 0.01 <= number <= 1:
        raise ValueError("a fraction from 0.01 to 1")
    return number


def switch(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError("true or false")
    return value
