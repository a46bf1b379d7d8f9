"""Small GeoTIFF files."""

import numpy as np
import rasterio

GRID = {"crs": "EPSG:32633", "transform": rasterio.Affine(30, 0, 5e5, 0, -30, 5e6)}
TILED = {"tiled": True, "blockxsize": 16, "blockysize": 16}


def write_raster(path, bands, names=(), mask=None, tags=None, scaling=None, **profile):
    bands = np.asarray(bands)
    bands = bands[None] if bands.ndim == 2 else bands
    count, height, width = bands.shape
    with rasterio.open(
        path, "w", "GTiff", width, height, count, dtype=bands.dtype, **GRID | profile
    ) as file:
        file.write(bands)
        file.update_tags(**tags or {})
        for number, name in enumerate(names, 1):
            file.set_band_description(number, name)
        if scaling:
            file.scales, file.offsets = ([each] * count for each in scaling)
        if mask is not None:
            file.write_mask(mask)
    return path


def read_band(path):
    with rasterio.open(path) as file:
        return file.read(1)
