"""Options and notes that several texture commands have."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from parallelgp.cli.wording import counted
from parallelgp.parsers import whole_number
from parallelgp.textures import LARGEST_PATCH, PATCH, SMALLEST_PATCH

if TYPE_CHECKING:
    from parallelgp.textures.patches import Patches


def whole(low: int, high: int) -> Callable[[str], int]:
    def parse(word: str) -> int:
        try:
            return int(whole_number(low, high)(word))
        except ValueError as error:
            raise argparse.ArgumentTypeError(f"must be {error}, not {word!r}") from None

    return parse


def add_images(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "images", metavar="FOLDER", type=Path, help="it has a folder of images for each class"
    )
    parser.add_argument(
        "--patch",
        metavar="PIXELS",
        type=whole(SMALLEST_PATCH, LARGEST_PATCH),
        help=f"the side of the squares that images are cut into (default: {PATCH})",
    )


def note_reading(
    images: Sequence[Patches], strays: Sequence[Path], empty: Sequence[Path] = ()
) -> None:
    small = [image.path for image in images if not len(image.corners)]
    faint = [image.path for image in images if image.is_faint]
    notes = {
        ("skipped {}", "stray file"): strays,
        ("skipped {} smaller than a patch", "image"): small,
        ("skipped {} with no image", "folder"): empty,
        ("there is too little contrast to show a texture in {}", "image"): faint,
    }
    ranges: dict[str, list[Path]] = {}
    for image in images:
        if image.range and len(image.corners):
            ranges.setdefault(str(image.range), []).append(image.path)
    notes |= {(f"black to white is {ends} in {{}}", "image"): ranges[ends] for ends in ranges}
    for (text, noun), paths in notes.items():
        if paths:
            what = text.format(counted(len(paths), noun))
            print(f"note: {what}, such as {str(paths[0])!r}", file=sys.stderr)
