"""Options and notes that several texture commands have."""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from parallelgp.cli.wording import counted
from parallelgp.parsers import whole_number
from parallelgp.textures import LARGEST_PATCH, PATCH, SMALLEST_PATCH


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


def note_skipped(strays: Sequence[Path], small: Sequence[Path], empty: Sequence[Path] = ()) -> None:
    for paths, noun, reason in (
        (strays, "stray file", ""),
        (small, "image", " smaller than a patch"),
        (empty, "folder", " with no image"),
    ):
        if paths:
            what = f"{counted(len(paths), noun)}{reason}, such as {str(paths[0])!r}"
            print(f"note: skipped {what}", file=sys.stderr)
