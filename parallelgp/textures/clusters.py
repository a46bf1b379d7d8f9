"""Grades as fitness: a texture that resembles a graded one inherits its grade."""

from collections.abc import Callable
from numbers import Integral
from typing import Any

import numpy as np

from parallelgp.errors import InputError
from parallelgp.kernel.trees import Trees
from parallelgp.textures.drawing import Texture
from parallelgp.textures.method import texture_of
from parallelgp.textures.statistics import NAMES, Features, distances, mean_contrast
from parallelgp.textures.studio import Rated

LEAST_CONTRAST, RADIUS = 0.5, 0.1


def is_grade(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and 1 <= int(value) <= 10


class Clusters:
    """Call it to rate trees. `grader` is asked only about a texture that founds a cluster."""

    def __init__(self, grader: Callable[[Texture], int]) -> None:
        self._grader, self._features = grader, np.empty((0, len(NAMES)))
        self.founders: list[Rated] = []
        self.n_images = 0

    def __call__(self, trees: Trees, features: Features) -> Features:
        return np.array([*map(self._grade, trees, features)], float)

    def best(self, count: int) -> list[Rated]:
        """Only founders, as nobody has seen the others. On a tie, the later one leads."""
        return sorted(self.founders, key=lambda founder: founder.rating)[::-1][:count]

    def _grade(self, tree: Trees, features: Features) -> float:
        self.n_images += 1
        if mean_contrast(features) < LEAST_CONTRAST:
            return 0
        gaps = distances(self._features, features)
        if (gaps <= RADIUS).any():
            return self.founders[gaps.argmin()].rating
        texture = texture_of(tree)
        if not is_grade(grade := self._grader(texture)):
            raise InputError(f"a grade must be a whole number from 1 to 10, not {grade!r}")
        self.founders.append(Rated(texture, grade))
        self._features = np.vstack([self._features, features])
        return grade
