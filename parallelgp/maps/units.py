"""Whether a scene's values are in the units that a model was trained on.

A model's fill-ins are typical training values, so they show a scene that is off by a large factor.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.raster.scene import Scene
from parallelgp.model.model import Model

FACTOR = 8  # more than land cover explains
MOST_WINDOWS, WINDOW_SAMPLE = 3, 4096


def settle_units(model: Model, scene: Scene, bands: dict[str, int]) -> list[str]:
    """Returns notes. The scene's scale and offset are dropped if the model is of stored values."""
    typical = {band: size for name, band in bands.items() if (size := model.fill_ins.get(name))}
    scaled = [band for band in typical if band in scene.scaling]
    if not typical or (scene.has_large_blocks and not scaled):  # too slow to unpack for a note
        return []
    numbers = scaled or list(typical)
    sizes = np.abs([typical[band] for band in numbers])
    stored = _sample(scene, numbers)
    if not _is_foreign(scene.scaled(numbers, stored), sizes):
        return []
    if not _is_foreign(stored, sizes):
        scene.scaling.clear()
        return [f"the scale and offset of {scene.path} are not applied: the model is of raw values"]
    return [
        f"the values of {scene.path} are far from those that the model was trained on, such as"
        f" {typical[numbers[0]]:g} for band {numbers[0]}; check their units"
    ]


def _sample(scene: Scene, bands: list[int]) -> NDArray[np.float64]:
    """Stored values as bands x pixels, from the middles of equal parts of the scene."""
    windows, parts = list(scene.windows()), []
    middles = (2 * np.arange(MOST_WINDOWS) + 1) * len(windows) // (2 * MOST_WINDOWS)
    for index in np.unique(middles):
        values, missing = scene.read(bands, windows[index])
        # A border of zeros is often not declared as no-data.
        whole = np.flatnonzero(~missing.any(axis=0) & values.any(axis=0))
        parts.append(values[:, whole[:: 1 + len(whole) // WINDOW_SAMPLE]])
    return np.concatenate(parts, axis=1, dtype=np.float64)


def _is_foreign(values: NDArray[Any], sizes: NDArray[np.float64]) -> bool:
    """Whether, in every band, nearly all are far larger or far smaller than the typical size."""
    if not values.size:
        return False
    low, high = np.quantile(np.abs(values), [0.05, 0.95], axis=1)
    return bool(((low > FACTOR * sizes) | (high < sizes / FACTOR)).all())
