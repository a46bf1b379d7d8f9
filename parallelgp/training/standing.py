"""How a run stands, from its files alone. It only reads, and needs neither Numba nor MPI."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from parallelgp.errors import InputError
from parallelgp.files import (
    CHECKPOINT_FILE,
    CLAIM_FILE,
    PROTOTYPES_FILE,
    SELECTION_FILE,
    SUMMARY_FILE,
)
from parallelgp.parallel.meter import ACTIVITIES
from parallelgp.training.claim import Holder, living_holder

_NUMBERS = ("generations", "evaluations", "search_seconds", "size", "ranks")


@dataclass(frozen=True)
class Standing:
    folder: Path
    holder: Holder | None
    summary: dict[str, Any]
    """Empty until the first save."""

    @property
    def state(self) -> str:
        if self.summary.get("finished"):
            return "finished"
        if self.holder:
            return "starting" if self.holder.generation is None else "running"
        return "stopped" if self.summary.get("ending") else "killed"

    @property
    def generation(self) -> int:
        """A job that is running is ahead of its last save."""
        live = self.holder.generation if self.holder else None
        return max(live or 0, self.summary.get("generations", 0))

    def seconds_by_phase(self) -> dict[str, list[float]]:
        """Computing, communicating and waiting in the last launch, as means over ranks."""
        phases = self.summary.get("phases") or {}
        return {
            name: [views["mean"][each] for each in ACTIVITIES] for name, views in phases.items()
        }


def read_standing(folder: Path) -> Standing:
    path = folder / SUMMARY_FILE
    try:
        holder = living_holder(folder)  # first, or a job that ends just now would look killed
        standing = Standing(folder, holder, json.loads(path.read_bytes()))
        standing.seconds_by_phase()
        numbers = [standing.summary[key] for key in _NUMBERS]
        if all(isinstance(each, int | float) for each in numbers) and standing.summary["settings"]:
            return standing
    except (FileNotFoundError, NotADirectoryError):
        for name in SELECTION_FILE, PROTOTYPES_FILE, "texture-1.png":
            if os.path.lexists(folder / name):
                raise InputError(f"{folder} is not a training run; its result is {name}") from None
        if any(os.path.lexists(folder / name) for name in (CLAIM_FILE, CHECKPOINT_FILE)):
            return Standing(folder, holder, {})
        raise InputError(f"{folder} is not a run's folder, or its search has not begun") from None
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise InputError(f"{path} is damaged or is not a run's summary")
