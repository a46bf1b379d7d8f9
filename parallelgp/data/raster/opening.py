"""Opening a local GeoTIFF, so that GDAL sees nothing that could lead it to another resource."""

import re
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from parallelgp.data.sources import is_tiff
from parallelgp.errors import InputError

CACHE_BYTES = 64 << 20  # GDAL's default is a share of the machine's memory
# What GDAL reads beside `scene.tif`, by the name that it is shown under. None can name a file to
# open but by the tag that `_open` refuses.
_AFTER_NAME = {".aux.xml": "scene.tif.aux.xml", ".msk": "scene.tif.msk"}
_AFTER_STEM = {
    **dict.fromkeys((".wld", ".tiffw", ".tifw", ".tfw"), "scene.tfw"),
    ".rpb": "scene.rpb",
    "_rpc.txt": "scene_rpc.txt",
}


def load_rasterio() -> Any:
    try:
        import rasterio
    except ImportError:
        raise InputError("GeoTIFF files need rasterio: pip install 'parallelgp[maps]'") from None
    return rasterio


def sidecars(path: Path) -> dict[str, Path]:
    """The files that hold some of a scene's georeferencing, tags or mask."""
    return {
        alias: file
        for start, endings in ((path.name, _AFTER_NAME), (path.stem, _AFTER_STEM))
        for ending, alias in endings.items()
        for spelling in (ending.upper(), ending)
        if (file := path.with_name(start + spelling)).is_file()
    }


@contextmanager
def open_geotiff(path: Path) -> Iterator[Any]:
    """GDAL opens overviews and masks with any driver, so it gets a folder of vetted links."""
    rasterio = load_rasterio()
    if not is_tiff(path):
        reason = "it is not a GeoTIFF" if path.exists() else "there is no such file"
        raise InputError(f"cannot read {path}: {reason}")
    with (
        tempfile.TemporaryDirectory() as folder,
        rasterio.Env(GDAL_CACHEMAX=CACHE_BYTES, GDAL_DISABLE_READDIR_ON_OPEN="FALSE"),
        warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning),
    ):
        files = {"scene.tif": path, **sidecars(path)}
        for alias, file in files.items():
            Path(folder, alias).symlink_to(file.absolute())
        if mask := files.get("scene.tif.msk"):
            _open(Path(folder, "scene.tif.msk"), mask).close()
        with _open(Path(folder, "scene.tif"), path) as dataset:
            yield dataset


def _open(link: Path, path: Path) -> Any:
    with explained(path):
        dataset = load_rasterio().open(link, driver="GTiff")
        if any(key.upper() == "OVERVIEW_FILE" for key in dataset.tags(ns="OVERVIEWS")):
            dataset.close()
            raise InputError(f"cannot read {path}: its tag OVERVIEW_FILE points to another file")
        return dataset


@contextmanager
def explained(path: Path) -> Iterator[None]:
    errors = load_rasterio().errors
    try:
        yield
    except (errors.RasterioError, errors.CRSError, UnicodeError) as error:
        reason = re.sub(
            r"[^\s']*scene\.tif[\w.]*", lambda _: path.name, str(error.__cause__ or error)
        )
        raise InputError(f"{path} is a damaged or unsupported GeoTIFF: {reason}") from None
