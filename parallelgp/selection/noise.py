"""Noise injection, to measure how much of it a selection removes. Arrays are [row][column]."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

CORRUPTION = 2.0  # standard deviations of the column

Seed = int | np.random.Generator
Noisy = tuple[NDArray[np.floating[Any]], NDArray[np.int64]]
"""A new array, and the positions of its noisy columns."""


def append_noise(x: ArrayLike, count: int, seed: Seed = 0) -> Noisy:
    """With `count` more columns, uniform on [0, 1]."""
    x = _floats(x)
    noise = np.random.default_rng(seed).random((len(x), count)).astype(x.dtype)
    return np.hstack([x, noise]), x.shape[1] + np.arange(count)


def corrupt(
    x: ArrayLike, columns: ArrayLike, seed: Seed = 0, like: ArrayLike | None = None
) -> Noisy:
    """With Gaussian noise added to these columns. Its size comes from `like`, or else from `x`."""
    x, columns = _floats(x).copy(), np.asarray(columns, np.int64)
    sizes = CORRUPTION * np.nanstd((x if like is None else _floats(like))[:, columns], axis=0)
    x[:, columns] += sizes * np.random.default_rng(seed).normal(size=(len(x), len(columns)))
    return x, columns


def _floats(x: ArrayLike) -> NDArray[np.floating[Any]]:
    x = np.asarray(x)
    return x if x.dtype == np.float32 else x.astype(np.float64, copy=False)
