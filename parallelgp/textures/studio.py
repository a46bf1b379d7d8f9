"""What both ways of generating textures share: their settings and their folder."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from parallelgp.config import Settings, is_launch_setting
from parallelgp.errors import InputError
from parallelgp.files import RUN_FILES, write_atomically
from parallelgp.textures.drawing import Texture
from parallelgp.textures.images import png_bytes
from parallelgp.training.claim import Claim
from parallelgp.training.folder import (
    claim_if_present,
    find_checkpoint,
    make_folder,
    require_unchanged,
)

GRADES_FILE = "grades.json"


class Rated(NamedTuple):
    texture: Texture
    rating: float


@dataclass(frozen=True)
class Plan:
    """A run's settings."""

    chosen: Mapping[str, Any]

    @property
    def generations(self) -> int:
        return int(self.chosen["generations"])

    def to_store(self) -> dict[str, Any]:
        return {name: value for name, value in self.chosen.items() if not is_launch_setting(name)}

    def for_the_engine(self) -> Settings:
        """The engine would treat the last of a planned number of generations differently."""
        last = min(self.generations, self.chosen.get("stop_after", self.generations))
        return replace(Settings(**self.chosen), generations=None, stop_after=last)


@dataclass
class Studio:
    """A run's folder, and what the command asks of it. Only the root may use the methods."""

    wanted: Path | None
    resume: bool
    given: Mapping[str, Any]
    claim: Claim
    folder: Path = Path()
    """Known after `open`."""

    def earlier_file(self, name: str) -> Path | None:
        """The one that this kind of run resumes from. It claims the folder if that exists."""
        if (folder := self.wanted) is None:
            find_checkpoint(None, self.resume)  # refuses to resume
            return None
        claim_if_present(folder, self.claim)
        used = {path.name for each in (GRADES_FILE, *RUN_FILES) for path in folder.glob(each)}
        used = used or {path.name for path in _saved_files(folder)}
        if others := used - {name}:
            raise InputError(f"{folder} has a {min(others)} of another kind of run; change --out")
        if used and not self.resume:
            raise InputError(f"{folder} holds a run already; add --resume, or choose another --out")
        return folder / name if used else None

    def plan(self, defaults: Mapping[str, Any], stored: Mapping[str, Any]) -> Plan:
        """Nothing depends on the number of generations, so a resumed run may change it."""
        fixed = stored.keys() & self.given.keys() - {"generations"}
        require_unchanged({name: self.given[name] for name in fixed}, stored)
        return Plan({**defaults, **stored, **self.given})

    def open(self) -> None:
        self.folder = make_folder(self.wanted, Path("textures"), self.claim)

    def path_to_write(self, name: str) -> Path:
        self.claim.check()
        return self.folder / name

    def save(self, textures: Sequence[Rated], size: tuple[int, int]) -> list[Path]:
        """In place of those from an earlier stop. Returns the images."""
        images = []
        for place, (texture, _) in enumerate(textures, 1):
            contents = png_bytes(texture.draw(*size), texture.description)
            images.append(image := self.path_to_write(f"texture-{place}.png"))
            image.with_suffix(".txt").unlink(missing_ok=True)  # never another image's formula
            write_atomically(image, contents)
            write_atomically(image.with_suffix(".txt"), texture.description.encode())
        for path in _saved_files(self.folder):
            if path.with_suffix(".png") not in images:
                self.path_to_write(path.name).unlink()
        return images


def _saved_files(folder: Path) -> list[Path]:
    return [
        path
        for path in folder.glob("texture-*")
        if path.stem.removeprefix("texture-").isdecimal() and path.suffix in (".png", ".txt")
    ]
