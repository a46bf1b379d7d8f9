"""A formula in x and y, and the image that it draws."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parallelgp.expression.evaluate import evaluate
from parallelgp.expression.nodes import Expression, Input, Number
from parallelgp.model.export.text import NOTATION
from parallelgp.textures.statistics import Greys

X: Input = Number("x", 0.0)
Y: Input = Number("y", 0.0)
JUDGED_SIDE = 64
DIGITS = 3  # of a constant
BLOCK_PIXELS = 1 << 16
LEGEND = """\
grey = round(127.5*(1 + sin(value))) in float64, or 0 (black) where value is not finite.
In an image of width W and height H, counting from 0 at the top left,
x = (2*column + 1)/W - 1 and y = (2*row + 1)/H - 1.
"""


def coordinates(count: int) -> NDArray[np.float64]:
    """Of the centres of that many pixels."""
    return (2 * np.arange(count) + 1) / count - 1


@dataclass(frozen=True)
class Texture:
    expression: Expression

    @property
    def formula(self) -> str:
        return str(NOTATION.expression(self.expression))

    @property
    def description(self) -> str:
        return f"value = {self.formula}\n\n{LEGEND}"

    def draw(self, width: int = JUDGED_SIDE, height: int = JUDGED_SIDE) -> Greys:
        """As x is a row and y a column, a part that uses only one of them costs little."""
        x, y = coordinates(width), coordinates(height)
        greys, step = np.empty((height, width), np.uint8), max(1, BLOCK_PIXELS // width)
        for top in range(0, height, step):
            value = evaluate(self.expression, {X: x, Y: y[top : top + step, None]}.__getitem__)
            with np.errstate(invalid="ignore"):
                greys[top : top + step] = np.fmax(np.rint(127.5 * (1 + np.sin(value))), 0)
        return greys
