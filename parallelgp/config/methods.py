"""Finding the methods: each is a folder of `methods/` with a `settings.py`, which may define

DEFAULTS  its defaults for common settings, where they differ
USES      those that it reads of the common settings that only some methods have
OWN       by name, the settings that it alone has

Every command loads these files, so they import only `config.declaring` and `parsers`.
"""

from importlib import import_module
from pathlib import Path
from typing import Any

DEFAULT_METHOD = "terms"

_FILES = (Path(__file__).parents[1] / "methods").glob("*/settings.py")
_NAMES = sorted((file.parent.name for file in _FILES), key=lambda n: (n != DEFAULT_METHOD, n))
_DECLARED = {name: vars(import_module(f"parallelgp.methods.{name}.settings")) for name in _NAMES}

METHODS: dict[str, dict[str, Any]] = {
    name: declared.get("DEFAULTS", {}) for name, declared in _DECLARED.items()
}
OWN_SETTINGS = [each for declared in _DECLARED.values() for each in declared.get("OWN", {}).items()]


def methods_with(setting: str) -> list[str]:
    """Those that use it or own it."""
    return [
        name
        for name, declared in _DECLARED.items()
        if setting in (*declared.get("USES", ()), *declared.get("OWN", ()))
    ]
