"""Classifying a scene window by window, into the bytes of a GeoTIFF."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.raster.opening import load_rasterio
from parallelgp.data.raster.scene import Scene, Window
from parallelgp.data.table import Table
from parallelgp.maps.legend import Legend
from parallelgp.model.model import Model

PART_PIXELS = 1 << 20  # a file's strips may be far larger than the usual window
PIECE_BYTES = 1 << 22


class Drawing:
    """`bands` has the band's number for each column that the model uses."""

    def __init__(self, model: Model, scene: Scene, bands: dict[str, int], threads: int) -> None:
        self._model, self._scene, self._bands, self._threads = model, scene, bands, threads
        self.legend = Legend(model)
        self._read = list(bands.values() or scene.bands.values())
        self.n_filled = 0
        """The pixels so far that were classified although some of their bands are missing."""

    def geotiff(self) -> Iterator[bytes]:
        """It is packed in memory, since GDAL may not report a write that fails on closing."""
        legend, source = self.legend, self._scene.dataset
        points, points_crs = source.gcps
        place: dict[str, Any] = {"crs": source.crs, "rpcs": source.rpcs}
        if not source.transform.is_identity:
            place["transform"] = source.transform
        elif points:
            place |= {"gcps": points, "crs": points_crs or load_rasterio().CRS()}
        with load_rasterio().MemoryFile() as file:
            with file.open(
                driver="GTiff",
                width=source.width,
                height=source.height,
                count=1,
                dtype=legend.dtype,
                nodata=legend.nodata,
                tiled=True,
                compress="deflate",
                zlevel=1,
                bigtiff="if_safer",
                **place,
            ) as out:
                out.update_tags(AREA_OR_POINT=source.tags().get("AREA_OR_POINT", "Area"))
                out.update_tags(**legend.tags)
                out.update_tags(1, **legend.tags)
                out.set_band_description(1, self._model.target)
                out.write_colormap(1, legend.colours)
                for window, painting in self._paintings():
                    (top, bottom), _ = window
                    pixels, n_filled = painting.result()
                    out.write(pixels.reshape(1, bottom - top, -1), window=window)
                    self.n_filled += n_filled
            yield from iter(lambda: file.read(PIECE_BYTES), b"")

    def _paintings(self) -> Iterator[tuple[Window, Future[tuple[NDArray[Any], int]]]]:
        """Only the calling thread uses GDAL, and it reads just far enough ahead."""
        waiting: deque[tuple[Window, Future[tuple[NDArray[Any], int]]]] = deque()
        with ThreadPoolExecutor(self._threads) as pool:
            for window in self._scene.windows():
                painting = pool.submit(self._paint, *self._scene.read(self._read, window))
                waiting.append((window, painting))
                if len(waiting) > self._threads or self._scene.has_large_blocks:
                    yield waiting.popleft()
            yield from waiting

    def _paint(self, values: NDArray[Any], missing: NDArray[np.bool_]) -> tuple[NDArray[Any], int]:
        pixels, n_filled = np.full(values.shape[1], self.legend.nodata, self.legend.dtype), 0
        for start in range(0, len(pixels), PART_PIXELS):
            part = slice(start, start + PART_PIXELS)
            numbers = self._scene.numbers(self._read, values[:, part], missing[:, part])
            present = ~missing[:, part].all(axis=0)
            if not present.all():
                numbers = numbers.compress(present, axis=1)
            table = Table(dict(zip(self._bands, numbers, strict=False)), numbers.shape[1])
            pixels[part][present] = self.legend.values[self._model.class_indices(table)]
            n_filled += int(np.count_nonzero(present & missing[:, part].any(axis=0)))
        return pixels, n_filled if self._bands else 0
