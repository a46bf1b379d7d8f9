"""Image files, as arrays of brightness."""

import io
import re
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFile, ImageOps, TiffImagePlugin, UnidentifiedImageError
from PIL.PngImagePlugin import PngInfo

from parallelgp.data.sources import is_tiff
from parallelgp.errors import InputError
from parallelgp.textures.statistics import Greys

# Pillow knows more, but hands some, such as PostScript, to a program that runs them.
FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
SUFFIXES = {".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp"}
SUFFIXES |= {".jfif", ".jpe", ".pbm", ".pgm", ".ppm", ".pnm"}
MOST_PIXELS = 100_000_000
LUMA = np.array([0.299, 0.587, 0.114], np.float32)
WIDENED = 257  # 8 bits saved as 16 are multiples of it
# Pillow keeps only the high bytes of 16-bit colour. Told the other byte order, it keeps the low.
_DEEP_COLOUR = re.compile(r"(RGB[AX]?|[RGBA]|LA);16[BLN]")
_OTHER_ORDER = {"B": "L", "L": "B", "N": "B" if sys.byteorder == "little" else "L"}
_WHITE_IS_ZERO, _IN_PLANES = (262, 0), (284, 2)  # TIFF tags, with their values
# NumPy's floats have 64 bits. Pillow can unpack them, but its table of TIFF layouts lacks them.
TiffImagePlugin.OPEN_INFO.setdefault((b"II", 1, (3,), 1, (64,), ()), ("F", "F;64F"))


class Picture(NamedTuple):
    values: NDArray[Any]
    """Bytes are greys already. Any other type needs a range: see `depth.py`."""
    clear: NDArray[np.bool_] | None
    """The pixels that are wholly transparent."""


def check_image(path: Path) -> None:
    """Only its header is read."""
    with _opened(path):
        pass


def read_picture(path: Path) -> Picture:
    """The first frame, upright."""
    with _opened(path) as image:
        layouts = [_layout(tile.args) for tile in image.tile]
        tags = getattr(image, "tag_v2", {})
        is_negative, in_planes = (tags.get(tag) == on for tag, on in (_WHITE_IS_ZERO, _IN_PLANES))
        ImageOps.exif_transpose(image, in_place=True)
        if layouts and all(map(_DEEP_COLOUR.fullmatch, layouts)):
            colours = np.asarray(image)[..., :3].astype(np.uint16) << 8 | _low_bytes(path)
            if _is_widened(colours) and not in_planes:  # packed planes repeat the high bytes
                values = np.asarray(image.convert("L"))
            else:
                values = np.rint(colours @ LUMA).astype(np.uint16)
        elif image.mode[0] in "IF":
            values = np.asarray(image)
            if values.dtype.kind == "u" and is_negative:  # Pillow inverts only up to 8 bits
                values = ~values
            if _is_widened(values):
                values = (values // WIDENED).astype(np.uint8)
        else:
            values = np.asarray(image.getchannel(0) if image.mode == "LAB" else image.convert("L"))
        has_alpha = image.has_transparency_data and image.mode[0] not in "IF"
        clear = np.asarray(image.convert("RGBA").getchannel("A")) == 0 if has_alpha else None
    if image.mode == "F" and not np.isfinite(values).all():
        raise InputError(f"{path} has pixels that are NaN or infinite; fill them or crop them off")
    return Picture(values, clear)


def _is_widened(values: NDArray[Any]) -> bool:
    if values.dtype.kind == "f" or (values[len(values) // 2] % WIDENED).any():  # a quick no
        return False
    return bool(0 <= values.min() < values.max() <= 255 * WIDENED and not (values % WIDENED).any())


def _layout(decoder_arguments: Any) -> str:
    """What Pillow calls the raw mode."""
    is_several = isinstance(decoder_arguments, tuple) and decoder_arguments
    return str(decoder_arguments[0] if is_several else decoder_arguments)


def _low_bytes(path: Path) -> NDArray[np.uint8]:
    """Of red, green and blue, in a file of 16 bits a channel."""
    with _opened(path) as image:
        is_grey = _layout(image.tile[0].args) == "LA;16B"  # which Pillow has in only one order
        for index, tile in enumerate(image.tile):
            layout = _layout(tile.args)
            other = "RGBA" if is_grey else layout[:-1] + _OTHER_ORDER[layout[-1]]
            arguments = (other, *tile.args[1:]) if isinstance(tile.args, tuple) else other
            image.tile[index] = tile._replace(args=arguments)
        ImageOps.exif_transpose(image, in_place=True)
        return np.asarray(image)[..., slice(1, 2) if is_grey else slice(3)]


def png_bytes(greys: Greys, description: str = "") -> bytes:
    file, notes = io.BytesIO(), PngInfo()
    if description:
        notes.add_text("Description", description)
    Image.fromarray(greys).save(file, "PNG", pnginfo=notes, compress_level=3)
    return file.getvalue()


@contextmanager
def _opened(path: Path) -> Iterator[ImageFile.ImageFile]:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise InputError(f"{path} has over {MOST_PIXELS:,} pixels; cut it into parts") from None
    except UnidentifiedImageError:
        if is_tiff(path):
            raise InputError(
                f"{path} is damaged, or a kind of TIFF that is not read; save it as grey or RGB"
                " of 8 or 16 bits, or as grey floats"
            ) from None
        raise InputError(f"{path} is damaged, or is not one of {', '.join(FORMATS)}") from None
    except MemoryError:
        raise
    except Exception as error:  # Pillow's decoders raise many kinds on a damaged file
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"cannot read {path}: {reason}") from None
