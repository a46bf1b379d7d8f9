"""Image files, as arrays of 8-bit greys."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from PIL.PngImagePlugin import PngInfo

from parallelgp.errors import InputError
from parallelgp.textures.statistics import Greys

# Pillow knows more, but hands some, such as PostScript, to a program that runs them.
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp"}
SUFFIXES |= {".pbm", ".pgm", ".ppm", ".pnm"}
MOST_PIXELS = 100_000_000


def check_image(path: Path) -> None:
    """Only its header is read."""
    with _opened(path):
        pass


def read_greys(path: Path) -> Greys:
    """The first frame, upright. Greys are never stretched, as brightness is a feature."""
    with _opened(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode[0] not in "IF":
            return np.asarray(image.getchannel("L") if image.mode == "LAB" else image.convert("L"))
        values, white = np.asarray(image), 1 if image.mode == "F" else 65535
    if not 0 <= values.min() <= values.max() <= white:
        raise InputError(f"{path} has values outside 0 to {white}; save it with 8 or 16 bits")
    return np.rint(values.astype(np.float32) * (255 / white)).astype(np.uint8)


def png_bytes(greys: Greys, description: str = "") -> bytes:
    file, notes = io.BytesIO(), PngInfo()
    if description:
        notes.add_text("Description", description)
    Image.fromarray(greys).save(file, "PNG", pnginfo=notes, compress_level=3)
    return file.getvalue()


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise InputError(f"{path} has over {MOST_PIXELS:,} pixels; cut it into parts") from None
    except UnidentifiedImageError:
        raise InputError(f"{path} is damaged, or is not one of {', '.join(FORMATS)}") from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on a damaged file
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}") from None
