"""From a folder of images per class to a table with a row per patch.

No column but the features says anything about the class, so a model trained on the whole table
cannot learn file names: `patch` differs on every row, and each `region` has some of every class.
"""

import csv
import hashlib
import io
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.spelling import missing_words
from parallelgp.errors import InputError
from parallelgp.textures import LARGEST_PATCH, SMALLEST_PATCH
from parallelgp.textures.depth import WHITES, Range
from parallelgp.textures.patches import Patches, as_text, entries, find_images, read_alike
from parallelgp.textures.statistics import DECIMALS, NAMES, Features, PairCounter, count_pairs

PLACE, REGION = "patch", "region"
MOST_REGIONS = 8
SPLIT_NAMES = {"train", "training", "test", "testing", "val", "valid", "validation"}
_FOUR_DIGITS = np.array([b"%04d" % number for number in range(10_000)])
_NUMBER = r"-?[0-9]{1,30}(?:\.[0-9]+)?(?:e[+-][0-9]{1,2})?"
_RANGE = re.compile(rf"_({'|'.join(WHITES)})({_NUMBER})to({_NUMBER})")


def target_name(side: int, ranges: Mapping[str, Range]) -> str:
    """It tells the model how the images were read, for new ones must be read in the same way."""
    words = (f"_{kind}{low:.17g}to{high:.17g}" for kind, low, high in ranges.values())
    return f"texture_{side}px{''.join(words)}"


def parse_target(target: str) -> tuple[int, dict[str, Range]] | None:
    found = re.fullmatch(r"texture_([0-9]{1,4})px", _RANGE.sub("", target))
    ranges = {kind: Range(kind, *map(float, ends)) for kind, *ends in _RANGE.findall(target)}
    if not found or any(each.low >= each.high for each in ranges.values()):
        return None
    return (int(found[1]), ranges) if SMALLEST_PATCH <= int(found[1]) <= LARGEST_PATCH else None


class PatchTable:
    def __init__(self, folder: Path, side: int, counter: PairCounter = count_pairs) -> None:
        self.folder, self.side = folder, side
        self.strays = [path for path in entries(folder) if not path.is_dir()]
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
        is_nested = all(path.parent.parent != folder for path in labels)
        if is_nested and {name.lower() for name in names} <= SPLIT_NAMES:
            raise InputError(
                f"the folders in {folder} are parts of a split, not classes; give one of them"
            )
        self.paths = list(labels)
        self.classes: dict[str, list[Patches]] = {label: [] for label in labels.values()}
        self.images, self.ranges = read_alike(self.paths, side, counter)
        for image in self.images:
            if len(image.corners):
                self.classes[labels[image.path]].append(image)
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
        target = target_name(self.side, self.ranges)
        yield f"{','.join([PLACE, REGION, *NAMES, target])}\n".encode()
        for label, images in self.classes.items():
            regions = iter(_regions(images, self.n_regions).tolist())
            for image in images:
                name = guard(as_text(image.path.relative_to(self.folder)))
                row = _template(name, guard(as_text(label)))
                cells = zip(image.corners.tolist(), _spelt(image.features), strict=True)
                yield b"".join(row % (*corner, 1 + next(regions), text) for corner, text in cells)


def _spelt(features: Features) -> list[bytes]:
    """Each row's cells. They have a fixed width, so all are spelt at once, four digits at a go."""
    left = np.rint(features * 10.0**DECIMALS).astype(np.int64)
    cells = np.empty(features.shape, [("start", "S3"), ("decimals", "S4", (DECIMALS // 4,))])
    for place in reversed(range(DECIMALS // 4)):
        left, digits = np.divmod(left, 10_000)
        cells["decimals"][..., place] = _FOUR_DIGITS.take(digits)
    cells["start"] = np.where(left, b",1.", b",0.")
    return list(map(bytes, cells.view(np.uint8)))


def _template(name: str, label: str) -> bytes:
    """An image's rows, for the % operator. Importing Polars would take longer than most tables."""
    name, label, text = name.replace("%", "%%"), label.replace("%", "%%"), io.StringIO()
    csv.writer(text).writerow([f"{name}@%d+%d", "%d%b", label])
    return text.getvalue().removesuffix("\r\n").encode() + b"\n"


def _identity(image: Patches) -> bytes:
    """Copies of an image count as one, or they could fall on both sides of a split."""
    return hashlib.sha256(image.features.tobytes()).digest()


def _strips(image: Patches) -> NDArray[np.intp]:
    """Each patch's position along the image's longer side, or else its height."""
    axis = 1 - int(np.ptp(image.corners, axis=0)[::-1].argmax())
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
