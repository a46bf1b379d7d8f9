"""A run's files, read so that they belong together even while a job is replacing them."""

import hashlib
import os
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from parallelgp.engine.checkpoint import Checkpoint, read_checkpoint
from parallelgp.errors import InputError
from parallelgp.files import CHECKPOINT_FILE, FRONT_FOLDER, MODEL_FILE
from parallelgp.model.model import Model
from parallelgp.model.storage import load_model, model_bytes
from parallelgp.training.standing import read_standing

PATIENCE_SECONDS, RETRY_SECONDS = 30.0, 0.02


@dataclass(frozen=True)
class Run:
    folder: Path
    state: str
    """As `parallelgp status` names it."""
    model: Model
    model_sha256: str
    generation: int
    """The model's. The checkpoint may be a later one."""
    summary: dict[str, Any]
    """Empty if the job was killed before it wrote this model's."""
    checkpoint: Checkpoint

    def front_models(self) -> list[Model]:
        """One for each entry of the summary's front, or none if their files are gone."""
        sizes = [member["size"] for member in self.summary.get("front") or ()]
        paths = [self.folder / FRONT_FOLDER / f"size-{size}.json" for size in sizes]
        return [*map(load_model, paths)] if all(map(os.path.isfile, paths)) else []


def read_run(folder: Path) -> Run:
    """A save writes the checkpoint, the model and then the summary; they are read in reverse."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        standing = read_standing(folder)
        if not (folder / MODEL_FILE).exists():
            raise InputError(f"{folder} has no model yet")
        model, checkpoint = load_model(folder), read_checkpoint(folder / CHECKPOINT_FILE)
        digest, summary = hashlib.sha256(model_bytes(model)).hexdigest(), standing.summary
        if summary.get("model_sha256") == digest:
            generation = summary["generations"]
            return Run(folder, standing.state, model, digest, generation, summary, checkpoint)
        generation = checkpoint.state.generation
        if not standing.holder and summary.get("generations") != generation:
            return Run(folder, "killed", model, digest, generation, {}, checkpoint)
        if not standing.holder or time.monotonic() > deadline:
            raise InputError(f"{folder / MODEL_FILE} is not the model that this run wrote")
        time.sleep(RETRY_SECONDS)
