"""From a folder of images per class to a table with a row per patch.

No column but the features says anything about the class, so a model trained on the whole table
cannot learn file names: `patch` differs on every row, and each `region` has some of every class.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import polars as pl
from numpy.typing import NDArray

from parallelgp.data.spelling import missing_words
from parallelgp.errors import InputError
from parallelgp.textures import LARGEST_PATCH, SMALLEST_PATCH
from parallelgp.textures.patches import (
    Patches,
    as_text,
    entries,
    find_images,
    read_patches,
)
from parallelgp.textures.statistics import NAMES

PLACE, REGION = "patch", "region"
MOST_REGIONS = 8


def target_name(side: int) -> str:
    """It carries the patch size into the model, which is of no use on patches of another size."""
    return f"texture_{side}px"


def side_of(target: str) -> int | None:
    found = re.fullmatch(r"texture_([0-9]{1,4})px", target)
    return int(found[1]) if found and SMALLEST_PATCH <= int(found[1]) <= LARGEST_PATCH else None


class PatchTable:
    def __init__(self, folder: Path, side: int) -> None:
        self.folder, self.side = folder, side
        self.strays = [path for path in entries(folder) if not path.is_dir()]
        self.small: list[Path] = []
        self.empty: list[Path] = []
        labels: dict[Path, str] = {}
        for subfolder in filter(Path.is_dir, entries(folder)):
            found = list(find_images(subfolder, self.strays))
            self.empty += [] if found else [subfolder]
            labels |= dict.fromkeys(found, subfolder.name)
        if not labels:
            raise InputError(f"{folder} has no folders of images; make one in it for each class")
        names = set(labels.values())
        if lost := missing_words(names) | {name for name in names if name != name.strip()}:
            raise InputError(
                f"rename the folder {str(folder / min(lost))!r}: in a table, that label would be"
                " read as missing, or lose its outer spaces"
            )
        self.paths = list(labels)
        self.classes: dict[str, list[Patches]] = {label: [] for label in labels.values()}
        for image in read_patches(self.paths, side):
            if len(image.corners):
                self.classes[labels[image.path]].append(image)
            else:
                self.small.append(image.path)
        for label, images in self.classes.items():
            if not images:
                raise InputError(
                    f"no image in {folder / label} is {side} by {side} pixels or more;"
                    " give a smaller --patch"
                )
        self.room = {label: _room(images) for label, images in self.classes.items()}
        """The most regions that each class could be divided into."""
        self.n_regions = min(MOST_REGIONS, *self.room.values())

    def __str__(self) -> str:
        images = [image for images in self.classes.values() for image in images]
        return (
            f"Classes: {len(self.classes):,}; images: {len(images):,}; patches of {self.side} by"
            f" {self.side}: {sum(len(image.corners) for image in images):,};"
            f" separate regions: {self.n_regions}"
        )

    def csv_chunks(self, guard: Callable[[str], str]) -> Iterator[bytes]:
        """`guard` makes a cell safe for a spreadsheet."""
        yield f"{','.join([PLACE, REGION, *NAMES, target_name(self.side)])}\n".encode()
        for label, images in self.classes.items():
            names = [guard(as_text(image.path.relative_to(self.folder))) for image in images]
            places = [
                f"{name}@{left}+{top}"
                for name, image in zip(names, images, strict=True)
                for left, top in image.corners.tolist()
            ]
            features = np.concatenate([image.features for image in images])
            frame = pl.DataFrame(
                {PLACE: places, REGION: 1 + _regions(images, self.n_regions)}
                | dict(zip(NAMES, features.T, strict=True))
            ).with_columns(label=pl.lit(guard(as_text(label))))
            for rows in frame.iter_slices():
                yield rows.write_csv(include_header=False).encode()


def _identity(image: Patches) -> bytes:
    """Copies of an image count as one, or they could fall on both sides of a split."""
    return hashlib.sha256(image.features.tobytes()).digest()


def _strips(image: Patches) -> NDArray[np.intp]:
    """Each patch's position along the image's longer side, or else its height."""
    axis = 1 - int(image.corners[-1, ::-1].argmax())
    return np.unique(image.corners[:, axis], return_inverse=True)[1]


def _room(images: list[Patches]) -> int:
    distinct = len(set(map(_identity, images)))
    return distinct if distinct > 1 else int(_strips(images[0]).max()) + 1


def _regions(images: list[Patches], count: int) -> NDArray[np.intp]:
    """Strips of a class's only image; or whole images, the largest first to the emptiest region."""
    identities = list(map(_identity, images))
    sizes = {key: len(image.corners) for key, image in zip(identities, images, strict=True)}
    if len(sizes) == 1:
        return np.tile(_strips(images[0]) * count // _room(images), len(images))
    filled, homes = np.zeros(count, int), {}
    for identity in sorted(sizes, key=lambda each: -sizes[each]):
        homes[identity] = filled.argmin()
        filled[homes[identity]] += sizes[identity]
    return np.repeat([homes[each] for each in identities], [sizes[each] for each in identities])
