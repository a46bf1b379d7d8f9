"""All settings as one class: the common ones, and each method's own."""

from dataclasses import dataclass, fields, make_dataclass
from typing import Any

from parallelgp.config.common import CommonSettings
from parallelgp.config.methods import OWN_SETTINGS, methods_with

_OwnSettings: Any = make_dataclass(
    "_OwnSettings",
    [(name, Any, setting) for name, setting in OWN_SETTINGS],
    frozen=True,
    init=False,
    repr=False,
    eq=False,
)


@dataclass(frozen=True)
class Settings(_OwnSettings, CommonSettings):
    def deciding(self) -> dict[str, Any]:
        """The settings that decide the model, which a checkpoint stores."""
        return {name: getattr(self, name) for name in SETTINGS if not is_launch_setting(name)}


SETTINGS = {
    setting.name: setting
    for setting in sorted(fields(Settings), key=lambda setting: setting.metadata["launch"])
}
for _name, _setting in SETTINGS.items():  # "only" stays empty if every method has the setting
    _setting.metadata["only"].extend(methods_with(_name))


def is_launch_setting(name: str) -> bool:
    return bool(SETTINGS[name].metadata["launch"])
