"""Settings as users read and type them."""

from typing import Any

from parallelgp.config.methods import METHODS
from parallelgp.config.settings import SETTINGS


def flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"


def as_typed(value: Any) -> str:
    """A setting's value, as it is written after its flag."""
    if isinstance(value, dict):
        return ",".join(f"{label}={weight!r}".removesuffix(".0") for label, weight in value.items())
    return ",".join(value) if isinstance(value, tuple) else str(value)


def describe(name: str) -> str:
    """A setting's help, with its default."""
    text, default = SETTINGS[name].metadata["help"], SETTINGS[name].default
    if only := SETTINGS[name].metadata["only"]:
        text = f"{', '.join(only)}: {text}"
    if default in (None, ()) or default is False:
        return str(text)
    others: dict[str, list[str]] = {}
    for method, defaults in METHODS.items():
        if name in defaults:
            others.setdefault(as_typed(defaults[name]), []).append(method)
    exceptions = "".join(f"; {value} for {', '.join(methods)}" for value, methods in others.items())
    return f"{text} (default: {as_typed(default)}{exceptions})"
