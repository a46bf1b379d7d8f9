"""The shell command that gives a run's model again."""

import json
import shlex
from typing import Any

from parallelgp.config import Settings, as_typed, flag, parse_settings, settings_for
from parallelgp.data.example import EXAMPLE
from parallelgp.errors import InputError
from parallelgp.report.rows import Origin
from parallelgp.report.run import Run


def reproducing_command(run: Run, origin: Origin) -> list[str]:
    """Its phrases, each quoted for a POSIX shell."""
    method, population = origin.settings.method, origin.settings.population
    migrants = settings_for({"method": method, "population": population}).migrants
    defaults = settings_for({"method": method, "migrants": migrants})
    settings = {
        name: value
        for name, value in origin.settings.deciding().items()
        if name == "seed" or value != getattr(Settings if name == "method" else defaults, name)
    }
    if run.state != "finished":
        settings["stop_after"] = run.generation
    phrases = ["parallelgp train"]
    if origin.data != EXAMPLE:
        phrases.append(shlex.quote(str(origin.data.absolute())))
    toml = []
    for name, value in settings.items():
        if value is True:
            phrases.append(flag(name))
        elif _fits_a_flag(name, value):
            text = as_typed(value)
            phrases.append(f"{flag(name)}{'=' if text.startswith('-') else ' '}{shlex.quote(text)}")
        else:
            toml.append(shlex.quote(f"{name} = {_toml(value)}"))
    return [r"printf '%s\n'", *toml, "|", *phrases, "--config /dev/stdin"] if toml else phrases


def _fits_a_flag(name: str, value: Any) -> bool:
    """A name with a comma does not, for example, though a file of settings can hold one."""
    text = as_typed(value)
    try:
        return text.isprintable() and parse_settings({name: text})[name] == value
    except InputError:
        return False


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        return f"{{{', '.join(f'{_toml(key)} = {each!r}' for key, each in value.items())}}}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", r"\u007f")
