import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
import rasterio
import tifffile
from PIL import Image

from parallelgp.errors import InputError
from parallelgp.textures.depth import extent_of, range_for
from parallelgp.textures.images import read_picture
from tests.textures.pictures import noisy, save

GREYS = noisy("vertical", 33, 47)


def read_greys(path):
    values = read_picture(Path(path)).values
    return values if values.dtype == np.uint8 else range_for(extent_of(values), True).greys(values)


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
        ("float-bytes.tif", np.float32(GREYS)),
        ("bytes-in-16.png", np.uint16(GREYS)),
        *((f"{bits}.png", np.uint16(GREYS / 255 * (2**bits - 1))) for bits in (10, 12, 14)),
        ("signed.tif", np.int32(GREYS / 255 * 4095)),
    ],
)
def test_every_depth_gives_the_same_greys(name, pixels):
    np.testing.assert_array_equal(read_greys(save(name, pixels)), GREYS)


@pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
def test_deep_colour_keeps_its_low_bytes():
    colours = np.random.default_rng(0).integers(4096, size=(4, 33, 47), dtype=np.uint16)
    luma, rgb = np.tensordot([0.299, 0.587, 0.114], colours[:3], 1), np.dstack(colours[:3])
    for count, expected in (2, colours[0]), (3, luma), (4, luma):
        with rasterio.open("a.png", "w", "PNG", 47, 33, count, dtype="uint16") as file:
            file.write(colours[:count])
        np.testing.assert_allclose(read_picture(Path("a.png")).values, expected, atol=0.51)
    for order in "<>":
        for options in {}, {"compression": "zlib"}, {"tile": (16, 16)}:
            tifffile.imwrite("a.tif", rgb, byteorder=order, **options)
            np.testing.assert_allclose(read_picture(Path("a.tif")).values, luma, atol=0.51)


@pytest.mark.parametrize("compression", [None, "zlib"])
def test_floats_of_64_bits_are_read(compression):
    tifffile.imwrite("a.tif", GREYS / 255, compression=compression)
    np.testing.assert_array_equal(read_greys("a.tif"), GREYS)


def test_a_deep_negative_is_inverted():
    tifffile.imwrite("a.tif", ~(GREYS * np.uint16(257)), photometric="miniswhite")
    np.testing.assert_array_equal(read_greys("a.tif"), GREYS)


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


def test_what_cannot_be_read_as_greys_is_refused():
    with pytest.raises(InputError, match="is not one of PNG"):
        read_greys(save("program.png", GREYS, format="EPS"))
    with pytest.raises(InputError, match="NaN or infinite"):
        read_greys(save("float.tif", np.full((4, 4), np.nan, np.float32)))
    tifffile.imwrite("colour.tif", np.dstack([GREYS / 255] * 3), photometric="rgb")
    with pytest.raises(InputError, match="a kind of TIFF that is not read"):
        read_greys("colour.tif")
