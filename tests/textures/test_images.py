import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from parallelgp.errors import InputError
from parallelgp.textures.images import read_greys
from tests.textures.pictures import noisy, save

GREYS = noisy("vertical", 33, 47)


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("grey.bmp", GREYS),
        ("palette.gif", GREYS),
        ("colour.png", np.dstack([GREYS] * 3)),
        ("alpha.png", np.dstack([GREYS] * 4)),
        *((f"deep.{kind}", GREYS * np.uint16(257)) for kind in ("png", "tif", "pgm")),
        ("big-endian.tif", (GREYS * np.uint16(257)).astype(">u2")),
        ("float.tif", GREYS / np.float32(255)),
    ],
)
def test_every_depth_gives_the_same_greys(name, pixels):
    np.testing.assert_array_equal(read_greys(save(name, pixels)), GREYS)


def test_colour_becomes_luma_and_a_photograph_is_turned_upright():
    assert read_greys(save("c.png", 255 * np.eye(3, dtype=np.uint8)[None])).tolist() == [
        [76, 150, 29]
    ]
    exif = Image.Exif()
    exif[0x0112] = 6
    np.testing.assert_array_equal(read_greys(save("turned.png", np.rot90(GREYS), exif=exif)), GREYS)


@pytest.mark.parametrize("side", [10_001, 100_000])
def test_a_huge_image_is_refused_by_its_header(side):
    png = Path(save("huge.png", GREYS)).read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    Path("huge.png").write_bytes(png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:])
    with pytest.raises(InputError, match="over 100,000,000 pixels"):
        read_greys(Path("huge.png"))


@pytest.mark.parametrize("kind", ["png", "jpg", "tif", "bmp", "webp", "pgm"])
def test_a_file_that_is_cut_short_is_refused(kind):
    path = Path(save(f"cut.{kind}", GREYS))
    whole = path.read_bytes()
    for length in 0, 20, len(whole) * 2 // 3:
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match=path.name):
            read_greys(path)


def test_postscript_and_values_with_no_known_white_are_refused():
    with pytest.raises(InputError, match="is not one of PNG"):
        read_greys(save("program.png", GREYS, format="EPS"))
    for pixels in GREYS.astype(np.float32), np.full((4, 4), np.nan, np.float32):
        with pytest.raises(InputError, match="outside 0 to 1"):
            read_greys(save("float.tif", pixels))
