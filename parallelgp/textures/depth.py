"""Which values are black and white in an image of over 8 bits, whose file does not say.

A 12-bit camera fills only the darkest sixteenth of a 16-bit file. Stretching each image by itself
would lose brightness, which is a feature, so images that are compared share a range.
"""

import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.textures.statistics import LEVELS, Greys

_DEPTHS = tuple(2**bits - 1 for bits in (8, 10, 12, 14, 16))
WHITES = {"int": _DEPTHS, "float": (1, *_DEPTHS)}
OUTLIERS = 0.001  # at each end, such as a sensor's stuck pixels
NARROW = 2 / LEVELS  # values within this share of a usual range would show no texture in it


class Range(NamedTuple):
    kind: str
    """A key of WHITES."""
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.low:,.8g} to {self.high:,.8g}"

    def admits(self, values: Any) -> Any:
        """Resampling overshoots a little, so they may be out by a level."""
        margin = (self.high - self.low) / LEVELS
        return (values >= self.low - margin) & (values <= self.high + margin)

    def greys(self, values: NDArray[Any]) -> Greys:
        scaled = np.subtract(values, self.low, dtype=float)
        scaled *= 255 / (self.high - self.low)
        return np.rint(scaled.clip(0, 255, out=scaled), out=scaled).astype(np.uint8)


def extent_of(values: NDArray[Any]) -> Range:
    low, high = np.quantile(values, [OUTLIERS, 1 - OUTLIERS], method="nearest").tolist()
    return Range("float" if values.dtype.kind == "f" else "int", low, high)


def range_for(extent: Range, may_zoom: bool) -> Range:
    """That of the fewest usual bits; or else the extent, rounded outwards to a few steps."""
    kind, low, high = extent
    usual = (Range(kind, 0, white) for white in WHITES[kind])
    if found := next((each for each in usual if each.admits(max(high, 0))), None):
        is_narrow = 0 < high - low < NARROW * found.high
        if found.admits(low) and not (may_zoom and is_narrow):
            return found
    step = 2.0 ** (math.floor(math.log2(high - low or abs(high))) - 2)
    return Range(kind, step * (low // step), step * (high // step + 1))


def shared_ranges(extents: Iterable[Range | None]) -> dict[str, Range]:
    """By kind. None stands for an 8-bit image, beside which no other may be zoomed in on."""
    distinct, ranges = set(extents), {}
    for kind in WHITES:
        if own := [each for each in distinct if each and each.kind == kind]:
            whole = Range(kind, min(each.low for each in own), max(each.high for each in own))
            ranges[kind] = range_for(whole, may_zoom=None not in distinct)
    return ranges
