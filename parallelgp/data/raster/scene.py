"""A raster's bands as named columns, read a window at a time."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.limits import MAX_BLOCK_BYTES, MAX_PIXELS, check_limit
from parallelgp.data.names import distinct_names
from parallelgp.data.raster.opening import explained, open_geotiff
from parallelgp.errors import InputError

Window = tuple[tuple[int, int], tuple[int, int]]  # the rows' start and stop, then the columns'

CLASS_TAG = "CLASS_{}"  # names the class that has this pixel value
WINDOW_CELLS = 1 << 22
ALPHA_SAMPLE_SIDE = 256
EXTREME = 1e38  # no-data values beyond it, such as the lowest float32, are often written rounded


class Scene:
    def __init__(self, dataset: Any, path: Path) -> None:
        self.dataset, self.path = dataset, path
        if "complex" in dataset.dtypes[0]:
            raise InputError(f"{path} holds complex numbers; store their parts as bands")
        check_limit(str(path), dataset.height * dataset.width, "pixels", MAX_PIXELS)
        rows, columns = dataset.block_shapes[0]
        block = rows * columns * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
        check_limit(str(path), block, "bytes in each strip or tile", MAX_BLOCK_BYTES)
        self.has_large_blocks = rows * columns * dataset.count > 4 * WINDOW_CELLS
        kinds = zip(dataset.indexes, dataset.colorinterp, strict=True)
        marked = [band for band, kind in kinds if kind.name == "alpha"]
        self._alphas = [band for band in marked if dataset.count > 1 and self._is_alpha(band)]
        self._notes = [
            f"band {band} of {path} is marked as alpha, but holds measurements and is read so"
            for band in marked
            if band not in self._alphas
        ]
        numbers = [band for band in dataset.indexes if band not in self._alphas]
        written = [(dataset.descriptions[band - 1] or "").strip() for band in numbers]
        names = distinct_names([w or f"band_{n}" for w, n in zip(written, numbers, strict=True)])
        self.bands = dict(zip(names, numbers, strict=True))
        """Each band's number in the file, by name. An alpha band is not among them."""
        self.described = {name for name, text in zip(names, written, strict=True) if text}
        flags = [{flag.name for flag in each} for each in dataset.mask_flag_enums]
        self._masked = [not each & {"all_valid", "alpha", "nodata"} for each in flags]
        self._shares_mask = "per_dataset" in flags[0]
        self.scaling = {
            band: (scale or 1.0, offset)
            for band, scale, offset in zip(
                dataset.indexes, dataset.scales, dataset.offsets, strict=True
            )
            if (scale or 1.0, offset) != (1, 0)
        }
        """The scale and offset of each band that has any."""

    @property
    def notes(self) -> list[str]:
        scaling = [f"the bands of {self.path} are read with their scale and offset"]
        return self._notes + (scaling if self.scaling else [])

    def scaled(self, bands: Sequence[int], values: NDArray[Any]) -> NDArray[np.floating[Any]]:
        """A copy of stored values with scale and offset, in the narrowest type that loses none."""
        if not self.scaling.keys() & set(bands):
            return values.astype(np.promote_types(values.dtype, np.float32))
        scales, offsets = np.transpose([self.scaling.get(band, (1.0, 0.0)) for band in bands])
        with np.errstate(over="ignore"):
            return np.asarray(values * scales[:, None] + offsets[:, None])

    def numbers(
        self, bands: Sequence[int], values: NDArray[Any], missing: NDArray[np.bool_]
    ) -> NDArray[np.floating[Any]]:
        """What `read` gave, as a table holds it. Any thread may call this."""
        numbers = self.scaled(bands, values)
        numbers[missing] = np.nan
        return numbers

    def _is_alpha(self, band: int) -> bool:
        """GDAL marks the last of any four byte bands as alpha, though it is often infrared."""
        shape = tuple(min(side, ALPHA_SAMPLE_SIDE) for side in self.dataset.shape)
        with explained(self.path):
            sample = self.dataset.read(band, out_shape=shape)
        visible = sample[sample > 0]
        return not len(visible) or bool(np.mean(visible == visible.max()) > 0.5)

    def windows(self) -> Iterator[Window]:
        """They are made of whole strips or tiles, so that none is unpacked twice."""
        (height, width), (rows, columns) = self.dataset.shape, self.dataset.block_shapes[0]
        pixels = WINDOW_CELLS // self.dataset.count
        columns = min(width, columns * max(1, pixels // (rows * columns)))
        rows *= max(1, pixels // (rows * columns))
        for top in range(0, height, rows):
            for left in range(0, width, columns):
                yield (top, min(top + rows, height)), (left, min(left + columns, width))

    def read(self, bands: Sequence[int], window: Window) -> tuple[NDArray[Any], NDArray[np.bool_]]:
        """The stored values as bands x pixels, and which of them are missing."""
        dataset = self.dataset
        with explained(self.path), np.errstate(over="ignore"):
            values = dataset.read(list(bands), window=window)
            missing, mask = ~np.isfinite(values), None
            for band, cells, absent in zip(bands, values, missing, strict=True):
                if (nodata := dataset.nodatavals[band - 1]) is not None:
                    absent |= _is_nodata(cells, nodata)
                if self._masked[band - 1]:
                    if mask is None or not self._shares_mask:
                        mask = dataset.read_masks(band, window=window) == 0
                    absent |= mask
            for band in self._alphas:
                missing |= dataset.read(band, window=window) == 0
        return values.reshape(len(bands), -1), missing.reshape(len(bands), -1)


@contextmanager
def open_scene(path: Path) -> Iterator[Scene]:
    with open_geotiff(path) as dataset:
        with explained(path):
            scene = Scene(dataset, path)
        yield scene


def _is_nodata(cells: NDArray[Any], nodata: float) -> Any:
    if abs(nodata) > EXTREME:
        return cells > EXTREME if nodata > 0 else cells < -EXTREME
    return cells == (int(nodata) if nodata.is_integer() else nodata)
