"""A run's folder: whether it may be used, and the settings that a resumed run must keep."""

import errno
import json
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from parallelgp.config import as_typed, flag, is_launch_setting, parse_settings
from parallelgp.data.sources import file_of
from parallelgp.engine.checkpoint import Checkpoint, read_checkpoint
from parallelgp.errors import InputError
from parallelgp.files import (
    CHECKPOINT_FILE,
    DRAFT_SUFFIX,
    RUN_FILES,
    write_atomically,
)
from parallelgp.model.front import Front
from parallelgp.model.storage import model_bytes
from parallelgp.training.claim import Claim
from parallelgp.training.command import TRAIN, Command

RUNS = Path("runs")


def find_checkpoint(
    folder: Path | None, resume: bool, command: Command = TRAIN
) -> Checkpoint | None:
    """None if the run starts afresh, which it may only where no other has been."""
    if folder is None:
        if resume:
            raise InputError("--resume needs --out, the folder of the run")
        return None
    try:
        used = [name for name in (*RUN_FILES, command.result_file) if (folder / name).exists()]
    except OSError as error:
        raise InputError(f"cannot use the folder {folder}: {error.strerror}") from None
    if not used:
        return None
    if CHECKPOINT_FILE not in used:
        raise InputError(f"{folder} has a {used[0]} but no checkpoint; choose another --out")
    if not resume:
        raise InputError(f"{folder} already holds a run; add --resume, or choose another --out")
    checkpoint = read_checkpoint(folder / CHECKPOINT_FILE)
    if (owner := _command_of(checkpoint)) != command.name:
        raise InputError(
            f"{folder} holds a run of `parallelgp {owner}`, not of {command.name}; resume it with"
            " that command, or choose another --out"
        )
    return checkpoint


def _command_of(checkpoint: Checkpoint) -> str:
    """A run's settings name no command, and those of a texture's search not even a method."""
    unnamed = TRAIN.name if "method" in checkpoint.settings else "texture generate"
    return str(checkpoint.settings.get("command", unnamed))


def resumed_settings(
    given: dict[str, Any], checkpoint: Checkpoint, command: Command
) -> dict[str, Any]:
    """With the command's options."""
    settings = {name: value for name, value in checkpoint.settings.items() if name != "command"}
    stored = parse_settings(settings.pop("options", {}), declared=command.options)
    stored |= parse_settings(settings)
    require_unchanged(given, stored, command)
    return stored | given


def require_unchanged(
    given: Mapping[str, Any], stored: Mapping[str, Any], command: Command = TRAIN
) -> None:
    for name, value in given.items():
        # The fingerprint covers the labels, however they are named. No test file decides a model.
        another_file = name in ("test", "labels") and type(value) is type(stored.get(name)) is str
        is_launch = name not in command.options and is_launch_setting(name)
        if is_launch or name == "target" or another_file:
            continue
        is_set = name in ("ignore", "keep", "corrupt")
        is_reordered = is_set and set(value) == set(stored.get(name, ()))
        if value != stored.get(name) and not is_reordered:
            now, was = _spell(name, value), _spell(name, stored.get(name))
            raise InputError(f"cannot resume with {now}: the run began with {was}")


def stored_table(checkpoint: Checkpoint) -> Path | None:
    """None stands for the bundled example."""
    if checkpoint.data and not os.path.lexists(file_of(Path(checkpoint.data))):
        raise InputError(f"the run's table is no longer at {checkpoint.data}; give its new path")
    return Path(checkpoint.data) if checkpoint.data else None


def claim_if_present(folder: Path | None, claim: Claim, command: Command = TRAIN) -> None:
    """Before anything is read from it. A finished run is only read, so it needs no claim."""
    if folder and os.path.isdir(folder) and not is_complete(folder, command):  # noqa: PTH112 (never raises)
        with _writing_in(folder):
            claim.take(folder)


def make_folder(folder: Path | None, data: Path, claim: Claim, command: Command = TRAIN) -> Path:
    """By default, a new one under runs/. Drafts that a killed run left behind are removed."""
    with _writing_in(folder or RUNS):
        stem = f"{data.name.partition('.')[0]}-{time.strftime('%Y%m%d-%H%M%S')}"
        folder = folder or _new_folder(stem)
        if not claim.is_taken:
            folder.mkdir(parents=True, exist_ok=True)
            claim.take(folder)
            find_checkpoint(folder, False, command)  # a run may have come and gone in the meantime
        for name in (*RUN_FILES, command.result_file):
            for draft in folder.glob(f".{name}.*{DRAFT_SUFFIX}"):
                draft.unlink()
        return folder


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):  # no fault of the input
            raise OSError(error.errno, error.strerror, str(folder)) from None
        reason = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"cannot write in {folder}: {reason}") from None


def write_front(folder: Path, front: Front) -> None:
    """A model file for each member, in place of those from an earlier stop."""
    folder.mkdir(exist_ok=True)
    members = {folder / f"size-{member.size}.json": member for member in front}
    for path, member in members.items():
        write_atomically(path, model_bytes(member.model))
    for stale in {*folder.glob("size-*.json"), *folder.glob(f".size-*{DRAFT_SUFFIX}")} - set(
        members
    ):
        stale.unlink()


def is_complete(folder: Path, command: Command) -> bool:
    try:
        finished = json.loads((folder / command.result_file).read_bytes())["finished"]
    except (OSError, ValueError, KeyError, TypeError):
        return False
    others = RUN_FILES if command is TRAIN else [CHECKPOINT_FILE]
    return finished is True and all((folder / name).exists() for name in others)


def _new_folder(stem: str) -> Path:
    RUNS.mkdir(exist_ok=True)
    folder, attempt = RUNS / stem, 1
    while True:
        try:
            folder.mkdir()
            return folder
        except FileExistsError:
            attempt += 1
            folder = RUNS / f"{stem}-{attempt}"


def _spell(name: str, value: Any) -> str:
    return f"no {flag(name)}" if value in (None, ()) else f"{flag(name)} {as_typed(value)}"
