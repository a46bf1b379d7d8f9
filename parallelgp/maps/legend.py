"""The pixel values, names and colours of a map's classes."""

from colorsys import hsv_to_rgb

import numpy as np

from parallelgp.data.raster.scene import CLASS_TAG
from parallelgp.model.model import Model

LARGEST_OWN_VALUE = 2**16 - 3
GOLDEN_TURN = 0.381966  # each hue falls in the widest gap that the earlier ones leave
GREY, CLEAR = (128, 128, 128, 255), (0, 0, 0, 0)


class Legend:
    """The type's largest value is no-data, and the one below it is an abstention."""

    def __init__(self, model: Model) -> None:
        own = [c for c in model.classes if type(c) is int and 0 <= c <= LARGEST_OWN_VALUE]
        values = own if len(own) == len(model.classes) else range(1, len(model.classes) + 1)
        self.dtype = np.min_scalar_type(max(values) + 2)
        self.nodata = int(np.iinfo(self.dtype).max)
        self.values = np.array([*values, self.nodata - 1], self.dtype)
        """By class index, so that -1 gives the abstention's."""
        self.names = dict(zip(values, map(str, model.classes), strict=True))
        self.tags = {CLASS_TAG.format(value): name for value, name in self.names.items()}
        self.colours = {value: _colour(index) for index, value in enumerate(values)}
        self.colours[self.nodata] = CLEAR
        if model.threshold is not None:
            self.tags["ABSTAINED"] = str(self.nodata - 1)
            self.colours[self.nodata - 1] = GREY


def _colour(index: int) -> tuple[int, ...]:
    shares = hsv_to_rgb(index * GOLDEN_TURN % 1, 0.7, (0.95, 0.75, 0.55)[index // 5 % 3])
    return *(round(255 * share) for share in shares), 255
