"""From flags, parameters or a TOML file to checked settings."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from parallelgp.config.methods import METHODS
from parallelgp.config.settings import SETTINGS, Settings
from parallelgp.config.wording import flag
from parallelgp.errors import InputError, suggestion


def settings_for(given: Mapping[str, Any], spell: Callable[[str], str] = flag) -> Settings:
    """Parsed settings on top of their method's defaults."""
    method = given.get("method", Settings.method)
    defaults = Settings(**METHODS[method])
    for name, value in given.items():
        only = SETTINGS[name].metadata["only"]
        if only and method not in only and value != getattr(defaults, name):
            raise InputError(f"{spell(name)} is for {' and '.join(only)}, not {method}")
    if "migrants" in METHODS[method]:  # they keep their share of a population that is given
        migrants = defaults.migrants * given.get("population", defaults.population)
        defaults = replace(defaults, migrants=max(1, migrants // defaults.population))
    return replace(defaults, **given)


def parse_settings(
    given: Mapping[str, Any],
    spell: Callable[[str], str] = flag,
    declared: Mapping[str, Any] = SETTINGS,
) -> dict[str, Any]:
    """Checked values for the settings that were given; None means not given."""
    parsed = {}
    for name, value in given.items():
        if name not in declared:
            raise InputError(f"there is no setting {name!r}; {suggestion(name, declared)}")
        try:
            if value is not None:
                parsed[name] = declared[name].metadata["parse"](value)
        except ValueError as error:
            raise InputError(f"{spell(name)} must be {error}, not {value!r}") from None
    return parsed


def read_config(path: Path, declared: Mapping[str, Any] = SETTINGS) -> dict[str, Any]:
    import tomllib  # few runs have a file, and every command would pay for it

    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    given = {key.replace("-", "_"): value for key, value in table.items()}
    return parse_settings(given, lambda name: f"{name} in {path}", declared)
