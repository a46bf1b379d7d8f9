"""The 22 features of a grey image, each from 0 to 1."""

import math

import numpy as np
from numpy.typing import NDArray

Greys = NDArray[np.uint8]
Features = NDArray[np.float64]

LEVELS = 16
# The rows down and columns right to a pixel's neighbour, by the angle above the horizontal.
DIRECTIONS = {0: (0, 1), 45: (1, -1), 90: (1, 0), 135: (1, 1)}
STATISTICS = ("contrast", "energy", "entropy", "homogeneity", "correlation")
NAMES = ("mean", "sd", *(f"{name}_{angle}" for angle in DIRECTIONS for name in STATISTICS))
BATCH_PIXELS = 1 << 16  # a batch's temporaries stay in cache

# Whole weights make the sums exact, so an image's features do not depend on its batch.
_I, _J = np.divmod(np.arange(LEVELS**2), LEVELS)
_WHOLE = math.lcm(*range(1, LEVELS + 1))
_WEIGHTS = np.stack([(_I - _J) ** 2, _WHOLE // (1 + abs(_I - _J)), _I, _I * _I], 1).astype(float)


def features_of(images: Greys) -> Features:
    """From [image][row][column], at least 2 by 2, to [image][feature]."""
    step = max(1, BATCH_PIXELS // max(images[0].size, LEVELS**2))
    return np.concatenate([_batch(images[at : at + step]) for at in range(0, len(images), step)])


def mean_contrast(features: Features) -> Features:
    """Over the four directions, in squared levels."""
    return ((features[..., 2 :: len(STATISTICS)] * (LEVELS - 1)) ** 2).mean(axis=-1)


def distances(features: Features, other: Features) -> Features:
    """The root mean square difference."""
    return np.sqrt(((features - other) ** 2).mean(axis=-1))


def _batch(images: Greys) -> Features:
    count, height, width = images.shape
    greys = images.reshape(count, -1).astype(float)
    mean = greys.mean(axis=1)
    variance = np.einsum("ij,ij->i", greys, greys) / greys.shape[1] - mean**2
    columns = [mean / 255, np.sqrt(variance.clip(0)) / 127.5]
    levels = images // (256 // LEVELS)
    firsts = levels * LEVELS + np.arange(count)[:, None, None] * LEVELS**2
    for down, right in DIRECTIONS.values():
        start, stop = max(0, -right), width - max(0, right)
        pairs = (
            firsts[:, : height - down, start:stop] + levels[:, down:, start + right : stop + right]
        )
        counts = np.bincount(pairs.ravel(), minlength=count * LEVELS**2).reshape(-1, LEVELS, LEVELS)
        columns += _statistics((counts + counts.mT).reshape(count, -1).astype(float))
    return np.stack(columns, axis=1).clip(0, 1)


def _statistics(counts: Features) -> list[Features]:
    """From each image's symmetric co-occurrence counts."""
    total = counts[0].sum()
    contrast, homogeneity, mean, square = (counts @ _WEIGHTS).T / total
    variance = square - mean**2
    shares = counts / total
    return [
        np.sqrt(contrast) / (LEVELS - 1),
        np.einsum("ij,ij->i", counts, counts) / total**2,
        (shares * np.log2(total / np.maximum(counts, 1))).sum(axis=1) / 8,
        homogeneity / _WHOLE,
        # As the counts are symmetric, correlation = 1 - contrast / (2 variance).
        1 - contrast / (4 * np.where(variance > 0, variance, 1)),
    ]
