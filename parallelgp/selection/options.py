"""The options that only column selection has, each once. It imports nothing slow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from parallelgp.config import declare, flag
from parallelgp.errors import InputError
from parallelgp.parsers import amount, as_number, name_list, one_of, whole_number

ENGINE_DEFAULTS = {"population": 40, "migration_interval": 5, "migrants": 2}
SEARCHES = ("ga", "tabu", "recency", "frequency")


def _rate(value: Any) -> float:
    if (number := as_number(value)) is None or not 0 <= number <= 1:
        raise ValueError("a number from 0 to 1")
    return number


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
    penalty: float = declare(1.0, amount, "FACTOR", "scales each column's price; 0 for none")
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


OPTIONS = {option.name: option for option in fields(Options)}


def parse_options(given: Mapping[str, Any], spell: Callable[[str], str] = flag) -> dict[str, Any]:
    """Checked values for the options among `given`; None means not given."""
    parsed = {}
    for name in (name for name in OPTIONS if given.get(name) is not None):
        try:
            parsed[name] = OPTIONS[name].metadata["parse"](given[name])
        except ValueError as error:
            raise InputError(f"{spell(name)} must be {error}, not {given[name]!r}") from None
    return parsed
