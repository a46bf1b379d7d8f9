"""What settings are declared with, here and in each method's `settings.py`."""

from dataclasses import field
from typing import Any

from parallelgp.parsers import Parser

# Defaults that the published methods share.
CLASSIC: dict[str, Any] = {"population": 500, "migration_interval": 5, "migrants": 25}
ARITHMETIC = ("add", "sub", "mul", "div")


def declare(default: Any, parse: Parser, placeholder: str, text: str, launch: bool = False) -> Any:
    """A `launch` setting cannot change the model at any generation, and lasts for one launch.

    A switch has no placeholder.
    """
    details = {"parse": parse, "placeholder": placeholder, "help": text, "launch": launch}
    return field(default=default, metadata=details | {"only": []})
