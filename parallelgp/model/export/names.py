"""Users' names and labels, as far as other languages can hold them."""

import re
from collections.abc import Iterable
from typing import Any

from parallelgp.errors import InputError
from parallelgp.expression.nodes import Equals, Input, Missing
from parallelgp.model.model import Model

LONGEST_IDENTIFIER = 40  # before its number; C99 tells 63 characters apart


class Names:
    """Hands out names that differ from each other and from those `taken`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._copies = dict.fromkeys(taken, 1)

    def new(self, wanted: str) -> str:
        name = wanted
        while name in self._copies:
            self._copies[wanted] += 1
            name = f"{wanted}_{self._copies[wanted]}"
        self._copies[name] = 1
        return name

    def identifier(self, hint: str) -> str:
        """In ASCII. `hint` must start with a prefix that keeps it from being a reserved word."""
        return self.new(re.sub(r"\W+", "_", hint, flags=re.ASCII)[:LONGEST_IDENTIFIER].rstrip("_"))


def input_hint(source: Input) -> str:
    if isinstance(source, Equals):
        return f"x_{source.column}_is_{source.category}"
    return f"x_{source.column}_missing" if isinstance(source, Missing) else f"x_{source.column}"


def labels_of_one_type(model: Model) -> list[Any]:
    """The labels if all are integers, all floats or all booleans, and otherwise their text."""
    labels = model.labels.tolist()
    return [*map(str, labels)] if model.labels.dtype == object else labels


def require_plain_strings(model: Model, language: str) -> None:
    """Refuse a NUL, which would cut a string short, and what is not valid Unicode."""
    categories = [source.category for source in model.inputs if isinstance(source, Equals)]
    for text in map(str, (*model.used_columns, *categories, *model.classes)):
        if found := re.search("[\0\ud800-\udfff]", text):
            raise InputError(f"{language} cannot hold the character {found[0]!r} in {text!r}")
