"""The options that only `select` and `prototypes` have, each once. It imports nothing slow."""

import math
from dataclasses import Field, dataclass, fields
from typing import Any

from parallelgp.config import declare
from parallelgp.files import PROTOTYPES_FILE, SELECTION_FILE
from parallelgp.parsers import as_number, name_list, one_of, price, whole_number
from parallelgp.training.command import Command

ENGINE_DEFAULTS = {"population": 40, "migration_interval": 5, "migrants": 2}
SEARCHES = ("ga", "tabu", "recency", "frequency")

Limit = tuple[str | None, float, float]  # a class's label, and its least and greatest threshold


def _rate(value: Any) -> float:
    if (number := as_number(value)) is None or not 0 <= number <= 1:
        raise ValueError("a number from 0 to 1")
    return number


def _share(value: Any) -> float:
    if (number := as_number(value)) is None or not 0 < number <= 1:
        raise ValueError("a fraction above 0 and up to 1")
    return number


def split_limits(words: str | None) -> list[Limit]:
    limits: list[Limit] = []
    for word in [] if words is None else words.split(","):
        label, is_labelled, ends = word.rpartition("=")
        try:
            low, high = map(float, ends.split(":"))
        except ValueError:
            low = high = math.nan
        if not 0 <= low <= high <= 1e6:
            raise ValueError("ranges as [LABEL=]LOW:HIGH, rising from 0 up to 1e6")
        limits.append((label.strip() if is_labelled else None, low, high))
    return limits


def _limits(value: Any) -> str:
    split_limits(str(value))
    return str(value)


def _scorer(value: Any) -> Any:
    if not isinstance(value, str) and not (hasattr(value, "fit") and hasattr(value, "predict")):
        raise ValueError("a name, or a classifier")
    return value


@dataclass(frozen=True)
class Options:
    search: str = declare(
        "tabu",
        one_of(*SEARCHES),
        "|".join(SEARCHES),
        "the simple GA, with both tabu memories, or with one of them",
    )
    scorer: Any = declare(
        "neighbour",
        _scorer,
        "NAME",
        "neighbour, artmap, or a scikit-learn classifier such as LogisticRegression",
    )
    columns: int | None = declare(None, whole_number(1, 10**9), "N", "keep at most N columns")
    penalty: float = declare(1.0, price, "FACTOR", "scales each column's price; 0 for none")
    rows: int = declare(
        2000, whole_number(16, 10**6), "N", "the most training rows that a subset is scored on"
    )
    crossover: float = declare(0.9, _rate, "RATE", "the chance that a child has two parents")
    mutation: float | None = declare(
        None, _rate, "RATE", "the chance that a bit flips (default: 1 / columns)"
    )
    add_noise: int = declare(
        0, whole_number(0, 10_000), "N", "append N random columns, to see how many are dropped"
    )
    corrupt: tuple[str, ...] = declare(
        (), name_list, "NAMES", "add strong noise to these columns, to see how many are dropped"
    )
    positive: str | None = declare(
        None, str, "LABEL", "the class for sensitivity and specificity (default: the second of two)"
    )


@dataclass(frozen=True)
class PrototypeOptions:
    share: float | None = declare(
        None,
        _share,
        "FRACTION",
        "the most of the training rows to keep (default: half, if the limits allow)",
    )
    penalty: float = declare(0.001, _rate, "FRACTION", "the accuracy that keeping every row costs")
    limits: str | None = declare(
        None,
        _limits,
        "[LABEL=]LOW:HIGH,...",
        "the thresholds' range, on columns scaled to [0, 1] (default: from 0 to the median"
        " distance within each class)",
    )


def _by_name(options: Any) -> dict[str, Field[Any]]:
    return {option.name: option for option in fields(options)}


SELECT = Command("select", SELECTION_FILE, ENGINE_DEFAULTS, _by_name(Options))
PROTOTYPES = Command("prototypes", PROTOTYPES_FILE, ENGINE_DEFAULTS, _by_name(PrototypeOptions))
