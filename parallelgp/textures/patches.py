"""Finding images, and describing each by its disjoint square patches."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.errors import InputError
from parallelgp.textures.images import SUFFIXES, check_image, read_greys
from parallelgp.textures.statistics import Features, Greys, features_of


class Patches(NamedTuple):
    path: Path
    corners: NDArray[np.intp]
    """The left and top of each, in pixels."""
    features: Features


def find_images(folder: Path, strays: list[Path]) -> Iterator[Path]:
    """At any depth, in order. Other files go to `strays`, and hidden ones nowhere."""
    for path in entries(folder):
        if path.is_dir() and not path.is_symlink():  # a link could lead round in a circle
            yield from find_images(path, strays)
        elif path.suffix.lower() in SUFFIXES and path.is_file():
            yield path
        else:
            strays.append(path)


def entries(folder: Path) -> list[Path]:
    try:
        return sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    except OSError as error:
        raise InputError(f"cannot read the folder {folder}: {error.strerror}") from None


def read_patches(paths: Sequence[Path], side: int) -> Iterator[Patches]:
    """Most bad files are refused before any is decoded. A small image has no patches."""
    for path in paths:
        check_image(path)
    for path in paths:
        yield Patches(path, *cut_up(read_greys(path), side))


def cut_up(greys: Greys, side: int) -> tuple[NDArray[np.intp], Features]:
    """Row by row from the top left. What is left over at the right and bottom is not used."""
    down, across = (length // side for length in greys.shape)
    tops, lefts = np.indices((down, across)).reshape(2, -1) * side
    grid = greys[: down * side, : across * side].reshape(down, side, across, side).swapaxes(1, 2)
    features = features_of(grid.reshape(-1, side, side)) if grid.size else np.empty((0, 0))
    return np.stack([lefts, tops], axis=1), features


def as_text(path: Path | str) -> str:
    """A file's name need not be valid UTF-8, but a table's cell must."""
    return os.fsencode(path).decode(errors="backslashreplace")
