"""What sets apart the commands whose searches live in a folder. It imports nothing slow."""

from collections.abc import Mapping
from dataclasses import Field, dataclass
from typing import Any

from parallelgp.files import SUMMARY_FILE


@dataclass(frozen=True)
class Command:
    name: str
    result_file: str
    """Written last, so a finished one vouches for the folder's other files."""
    defaults: Mapping[str, Any]
    """Of the settings, where they differ from a training run's."""
    options: Mapping[str, Field[Any]]
    """Those that only it has. They decide its result, and their values fit in JSON."""


TRAIN = Command("train", SUMMARY_FILE, {}, {})
