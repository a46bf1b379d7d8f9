"""The 22 features of a grey image, each from 0 to 1."""

import math
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Greys = NDArray[np.uint8]
Features = NDArray[np.float64]
Counts = NDArray[np.int64]
PairCounter = Callable[[Greys], Counts]

LEVELS = 16
# The rows down and columns right to a pixel's neighbour, by the angle above the horizontal.
DIRECTIONS = {0: (0, 1), 45: (1, -1), 90: (1, 0), 135: (1, 1)}
STATISTICS = ("contrast", "energy", "entropy", "homogeneity", "correlation")
NAMES = ("mean", "sd", *(f"{name}_{angle}" for angle in DIRECTIONS for name in STATISTICS))
DECIMALS = 12  # so that a table holds them exactly, and is quick to write
BATCH_PIXELS = 1 << 16  # a batch's temporaries stay in cache
LARGE_PIXELS = 120 * 120  # from here, a call of Pillow's faster histogram for each image pays

# Pairs count both ways, so the levels i <= j are enough. Off the diagonal, a cell stands for two.
_I, _J = np.triu_indices(LEVELS)
_CELLS = np.where(_I == _J, 1.0, 2.0)
# Whole weights make the sums exact, so an image's features do not depend on its batch.
_WHOLE = math.lcm(*range(1, LEVELS + 1))
_WEIGHTS = _CELLS * [(_I - _J) ** 2, _WHOLE // (1 + _J - _I), (_I + _J) / 2, (_I**2 + _J**2) / 2]


def count_pairs(levels: Greys) -> Counts:
    """As [image][direction][level][neighbour's level]. A pair of levels fills one byte."""
    count, height, width = levels.shape
    firsts, counts = levels * LEVELS, np.empty((count, len(DIRECTIONS), LEVELS, LEVELS), np.int64)
    for index, (down, right) in enumerate(DIRECTIONS.values()):
        start, stop = max(0, -right), width - max(0, right)
        pairs = (
            firsts[:, : height - down, start:stop] + levels[:, down:, start + right : stop + right]
        )
        counts[:, index] = _histograms(pairs).reshape(-1, LEVELS, LEVELS)
    return counts


def features_of(images: Greys, counter: PairCounter = count_pairs) -> Features:
    """From [image][row][column], of 2 to 65,536 a side, to [image][feature]."""
    _, height, width = images.shape
    step = max(1, BATCH_PIXELS // max(height * width, 2 * LEVELS**2))
    features = np.empty((len(images), len(NAMES)))
    for at in range(0, len(images), step):
        features[at : at + step] = _batch(images[at : at + step], counter)
    return features


def mean_contrast(features: Features) -> Features:
    """Over the four directions, in squared levels."""
    return ((features[..., 2 :: len(STATISTICS)] * (LEVELS - 1)) ** 2).mean(axis=-1)


def distances(features: Features, other: Features) -> Features:
    """The root mean square difference."""
    return np.sqrt(((features - other) ** 2).mean(axis=-1))


def _batch(images: Greys, counter: PairCounter) -> Features:
    count, height, width = images.shape
    mean, square = (
        powers.sum(axis=1, dtype=np.uint32).sum(axis=1) / (height * width)
        for powers in (images, np.square(images, dtype=np.uint16))
    )
    spread = np.sqrt((square - mean**2).clip(0))
    pairs = counter(images // (256 // LEVELS)).reshape(-1, LEVELS**2)
    statistics = _statistics(pairs).reshape(count, -1)
    return np.column_stack([mean / 255, spread / 127.5, statistics]).clip(0, 1).round(DECIMALS)


def _histograms(images: Greys) -> NDArray[np.intp]:
    rows = images.reshape(len(images), -1)
    if rows.shape[1] >= LARGE_PIXELS:
        return np.array([*map(_long_histogram, rows)])
    bins = rows + 256 * np.arange(len(rows))[:, None]
    return np.bincount(bins.ravel(), minlength=256 * len(rows))


def _long_histogram(values: Greys) -> NDArray[np.intp]:
    """As the four bands of an image, so that equal neighbours do not wait on one counter."""
    width = len(values) // 4
    bands = Image.frombuffer("RGBA", (width, 1), values, "raw", "RGBA", 0, 1).histogram()
    counts = np.fromiter(bands, np.intp, len(bands)).reshape(4, -1).sum(axis=0)
    return counts + np.bincount(values[4 * width :], minlength=256)


def _statistics(pairs: Counts) -> Features:
    counts = (pairs.take(_I * LEVELS + _J, 1) + pairs.take(_J * LEVELS + _I, 1)).astype(float)
    both_ways = counts * _CELLS
    total = counts @ _CELLS
    contrast, homogeneity, mean, square = (counts @ _WEIGHTS.T).T / total
    variance = square - mean**2
    surprise = np.log2(total[:, None] / np.maximum(counts, 1))
    columns = [
        np.sqrt(contrast) / (LEVELS - 1),
        np.einsum("ij,ij->i", both_ways, counts) / total**2,
        (both_ways * surprise).sum(axis=1) / total / 8,
        homogeneity / _WHOLE,
        # As the counts are symmetric, correlation = 1 - contrast / (2 variance).
        1 - contrast / (4 * np.where(variance > 0, variance, 1)),
    ]
    return np.stack(columns, axis=1)
