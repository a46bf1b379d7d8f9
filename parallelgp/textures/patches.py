"""Finding images, and describing each by its disjoint square patches."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.errors import InputError
from parallelgp.textures.depth import Range, extent_of, range_for, shared_ranges
from parallelgp.textures.images import SUFFIXES, check_image, read_picture
from parallelgp.textures.statistics import (
    BATCH_PIXELS,
    NAMES,
    Features,
    Greys,
    PairCounter,
    count_pairs,
    features_of,
)

MOST_CLIPPED = 0.1  # of an image's pixels, by a range that was set without it
FAINT = 4 / 127.5  # a standard deviation of a quarter of a level


class Patches(NamedTuple):
    path: Path
    corners: NDArray[np.intp]
    """The left and top of each, in pixels."""
    extent: Range | None
    """Of the image's values, if they have over 8 bits."""
    range: Range | None
    """What was then taken for black and white."""
    features: Features = np.empty((0, len(NAMES)))

    @property
    def is_faint(self) -> bool:
        return bool(0 < self.features[:, NAMES.index("sd")].max(initial=0) < FAINT)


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


def read_alike(
    paths: Sequence[Path], side: int, counter: PairCounter = count_pairs
) -> tuple[list[Patches], dict[str, Range]]:
    """With ranges that all share. An image is read again only if its own range was another."""
    images = list(read_patches(paths, side, {}, counter))
    ranges = shared_ranges(image.extent for image in images if len(image.corners))
    stale = [
        image.path
        for image in images
        if len(image.corners) and image.range and image.range != ranges[image.range.kind]
    ]
    again = {image.path: image for image in read_patches(stale, side, ranges, counter)}
    return [again.get(image.path, image) for image in images], ranges


def read_patches(
    paths: Sequence[Path],
    side: int,
    ranges: Mapping[str, Range],
    counter: PairCounter = count_pairs,
) -> Iterator[Patches]:
    """A deep image of a kind that `ranges` lacks gets its own. A small image has no patches."""
    waiting: list[tuple[Patches, Greys]] = []  # small images are described many at a time
    n_pixels, is_checked = 0, False
    for index, path in enumerate(paths):
        waiting.append(_cut_up(path, side, ranges))
        n_pixels += waiting[-1][1].size
        if not is_checked and waiting[-1][1].size > 4 * BATCH_PIXELS:
            is_checked = True  # decoding these is slow, so most bad files are refused first
            for later in paths[index + 1 :]:
                check_image(later)
        if n_pixels >= BATCH_PIXELS or index == len(paths) - 1:
            features = features_of(np.concatenate([tiles for _, tiles in waiting]), counter)
            start = 0
            for image, tiles in waiting:
                yield image._replace(features=features[start : start + len(tiles)])
                start += len(tiles)
            waiting, n_pixels = [], 0


def _cut_up(path: Path, side: int, ranges: Mapping[str, Range]) -> tuple[Patches, Greys]:
    """Row by row from the top left. What is left over at the right and bottom is not used."""
    values, clear = read_picture(path)
    extent = chosen = None
    if values.dtype != np.uint8:
        extent = extent_of(values)
        chosen = ranges.get(extent.kind) or range_for(extent, may_zoom=False)
        if chosen.admits(values).mean() < 1 - MOST_CLIPPED and min(values.shape) >= side:
            raise InputError(
                f"{path} has values from {extent}, but the training images' black and white were"
                f" {chosen}; save it as they were, or with 8 bits"
            )
        values = chosen.greys(values)
    tiles, across = _tiles(values, side), max(1, values.shape[1] // side)
    kept = np.arange(len(tiles))
    if clear is not None and (is_seen := ~_tiles(clear, side).all(axis=(1, 2))).any():
        kept, tiles = kept[is_seen], tiles[is_seen]
    corners = side * np.array([kept % across, kept // across]).T
    return Patches(path, corners, extent, chosen), tiles


def _tiles(pixels: NDArray[Any], side: int) -> NDArray[Any]:
    down, across = (length // side for length in pixels.shape)
    grid = pixels[: down * side, : across * side].reshape(down, side, across, side)
    return grid.swapaxes(1, 2).reshape(-1, side, side)


def as_text(path: Path | str) -> str:
    """A file's name need not be valid UTF-8, but a table's cell must."""
    return os.fsencode(path).decode(errors="backslashreplace")
