"""What both ways of generating textures share: their settings and their folder."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from parallelgp.config import Settings, flag, is_launch_setting
from parallelgp.errors import InputError
from parallelgp.files import RUN_FILES, write_atomically
from parallelgp.textures.drawing import Texture
from parallelgp.textures.images import png_bytes
from parallelgp.training.claim import Claim
from parallelgp.training.folder import claim_if_present, make_folder

GRADES_FILE = "grades.json"


class Rated(NamedTuple):
    texture: Texture
    rating: float


def chosen_settings(
    defaults: Mapping[str, Any], stored: Mapping[str, Any], given: Mapping[str, Any]
) -> dict[str, Any]:
    """Nothing depends on the number of generations, so a resumed run may change it."""
    for name in stored.keys() & given.keys() - {"generations"}:
        if given[name] != stored[name]:
            raise InputError(
                f"cannot resume with {flag(name)} {given[name]}: the run began with {stored[name]}"
            )
    return {**defaults, **stored, **given}


def to_store(chosen: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in chosen.items() if not is_launch_setting(name)}


def for_the_engine(chosen: Mapping[str, Any]) -> Settings:
    """The engine would treat the last of a planned number of generations differently."""
    last = min(chosen["generations"], chosen.get("stop_after", chosen["generations"]))
    return replace(Settings(**chosen), generations=None, stop_after=last)


def has_earlier_run(folder: Path | None, own_file: str, resume: bool, claim: Claim) -> bool:
    """Claims the folder if it exists. `own_file` is the one that this kind of run resumes from."""
    if folder is None:
        if resume:
            raise InputError("--resume needs --out, the run's folder")
        return False
    claim_if_present(folder, claim)
    used = {path.name for name in (GRADES_FILE, *RUN_FILES) for path in folder.glob(name)}
    if not used:
        used = {path.name for path in _saved_files(folder)}
    if others := used - {own_file}:
        raise InputError(f"{folder} has a {min(others)} of another kind of run; change --out")
    if used and not resume:
        raise InputError(f"{folder} holds a run already; add --resume, or choose another --out")
    return bool(used)


def open_folder(folder: Path | None, claim: Claim) -> Path:
    return make_folder(folder, Path("textures"), claim)


def save_textures(folder: Path, textures: Sequence[Rated], size: tuple[int, int]) -> list[Path]:
    """In place of those from an earlier stop. Returns the images."""
    images = [folder / f"texture-{place}.png" for place in range(1, len(textures) + 1)]
    for image, (texture, _) in zip(images, textures, strict=True):
        contents = png_bytes(texture.draw(*size), texture.description)
        image.with_suffix(".txt").unlink(missing_ok=True)  # never another image's formula
        write_atomically(image, contents)
        write_atomically(image.with_suffix(".txt"), texture.description.encode())
    for path in _saved_files(folder):
        if path.with_suffix(".png") not in images:
            path.unlink()
    return images


def _saved_files(folder: Path) -> list[Path]:
    return [
        path
        for path in folder.glob("texture-*")
        if path.stem.removeprefix("texture-").isdecimal() and path.suffix in (".png", ".txt")
    ]
