"""Mapping a scene on one thread, and reading its labelled pixels for training."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np
from benchmarking import Row, write_table

from features import SIZES, Step, cases, options, scaled
from features.inputs import exported
from features.timing import LIBRARY, command, job, output, versus

PIXELS, FIELD_SIDE, CLASSES = {"small": 256**2, "large": 2500**2}, 16, 4


@cache
def scene(size: str) -> tuple[Path, int]:
    from bench_map import write_scene

    side = round(scaled(PIXELS[size], 256**2) ** 0.5)
    write_scene(path := options.folder / f"scene_{size}.tif", side)
    return path, side


@cache
def model() -> Path:
    from bench_map import write_model

    return write_model(options.folder / "pixels.json")


def map_by_tiles(module: Path, path: Path, out: Path) -> Step:
    import rasterio

    predict = runpy.run_path(str(module))["predict"]

    def step() -> None:
        with rasterio.open(path) as source:
            layout = {"count": 1, "dtype": "uint8", "nodata": 255, "compress": "deflate"}
            with rasterio.open(out, "w", **(dict(source.profile) | layout)) as drawn:
                for _, window in source.block_windows():
                    bands = source.read(window=window)
                    labels = predict({f"x{n}": band.ravel() for n, band in enumerate(bands, 1)})
                    drawn.write(labels.reshape(bands.shape[1:]).astype(np.uint8), 1, window=window)

    return step


@cases("map", ["command"], SIZES)
def mapping(interface: str, size: str) -> Row:
    (path, side), out = scene(size), output("map.tif")
    ours = command(interface, "predict", model(), path, "--threads", 1, "--out", out)
    peer = job(interface, map_by_tiles, exported(model(), "python"), path, out)
    return versus(side**2, ours, peer, "baseline: rasterio, with the exported model")


@cases("read", ["geotiff"], ["command"], SIZES)
def reading_labels(_: str, interface: str, size: str) -> Row:
    """A sixteenth of the scene is labelled, in square fields."""
    import rasterio

    path, side = scene(size)
    field, offset = np.divmod(np.indices((side, side)), 4 * FIELD_SIDE)
    labels = np.where((offset < FIELD_SIDE).all(axis=0), 1 + field.sum(axis=0) % CLASSES, 0)
    raster, pixels = path.with_suffix(".labels.tif"), path.with_suffix(".parquet")
    with rasterio.open(path) as source:
        write_table(pixels, source.read()[:, labels > 0].T, labels[labels > 0])
        with rasterio.open(raster, "w", **(dict(source.profile) | {"count": 1})) as file:
            file.write(labels.astype(np.uint16), 1)
    flags = "--stop-after", 0, "--out", output()
    ours = command(interface, "train", path, "--labels", raster, *flags)
    peer = command(interface, "train", pixels, *flags)
    against = "baseline: our run on the same pixels in Parquet"
    return versus(int((labels > 0).sum()), ours, peer, against, LIBRARY)
