"""Each setting once. The flags, the TOML keys and the reference page all come from here."""

from parallelgp.config.declaring import declare
from parallelgp.config.methods import METHODS
from parallelgp.config.reading import parse_settings, read_config, settings_for
from parallelgp.config.settings import SETTINGS, Settings, is_launch_setting
from parallelgp.config.wording import as_typed, describe, flag

__all__ = [
    "METHODS",
    "SETTINGS",
    "Settings",
    "as_typed",
    "declare",
    "describe",
    "flag",
    "is_launch_setting",
    "parse_settings",
    "read_config",
    "settings_for",
]
