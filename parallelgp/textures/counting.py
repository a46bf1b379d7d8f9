"""Counting neighbouring levels in compiled code, for the commands that load Numba anyway."""

from typing import Any

import numpy as np
from numba import types

from parallelgp.kernel.compiler import compiled
from parallelgp.textures.statistics import DIRECTIONS, LEVELS, Counts, Greys

_STEPS = np.array([*DIRECTIONS.values()], np.int64)


def count_pairs_compiled(levels: Greys) -> Counts:
    counts = np.zeros((len(levels), len(DIRECTIONS), LEVELS, LEVELS), np.int64)
    _count(np.ascontiguousarray(levels), _STEPS, counts)
    return counts


@compiled(types.void, types.uint8[:, :, ::1], types.int64[:, ::1], types.int64[:, :, :, ::1])
def _count(levels: Any, steps: Any, counts: Any) -> None:
    n_images, height, width = levels.shape
    for image in range(n_images):
        for direction in range(len(steps)):
            down, right, bins = steps[direction, 0], steps[direction, 1], counts[image, direction]
            for row in range(height - down):
                firsts = levels[image, row, max(0, -right) :]
                seconds = levels[image, row + down, max(0, right) :]
                for at in range(width - abs(right)):
                    bins[firsts[at], seconds[at]] += 1
