"""Counter-based random numbers: each draw is a hash of a key and a count (SplitMix64)."""

import math
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled, subroutine
from parallelgp.kernel.hints import either

Counter = NDArray[np.uint64]  # one element, which every draw advances
COUNTER = types.uint64[::1]
_STEP = np.uint64(0x9E3779B97F4A7C15)


def new_counter() -> Counter:
    return np.zeros(1, np.uint64)


@subroutine
def mix(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@subroutine
def restart(counter: Counter, key: int, item: int) -> None:
    """Begin the draws of one individual or row, which no other's draws can shift."""
    counter[0] = mix(np.uint64(key) + _STEP * np.uint64(item))


@subroutine
def uniform(counter: Counter) -> float:
    counter[0] += _STEP
    return float(np.int64(mix(counter[0]) >> np.uint64(11))) * 2.0**-53


@subroutine
def below(counter: Counter, count: int) -> int:
    return int(uniform(counter) * count)


@subroutine
def bell(counter: Counter) -> float:
    """Mean 0, variance 1, and close to normal."""
    return (uniform(counter) + uniform(counter) + uniform(counter) - 1.5) * 2.0


@subroutine
def log_uniform(counter: Counter, low: float, high: float) -> float:
    return low * math.exp(uniform(counter) * math.log(high / low))


@subroutine
def weighted(counter: Counter, cumulative: NDArray[np.float64]) -> int:
    """An index, given the running sum of the indices' weights."""
    target = uniform(counter) * cumulative[-1]
    low, left = 0, len(cumulative)
    while left > 1:
        half = left >> 1
        low = either(cumulative[low + half - 1] <= target, low + half, low)
        left -= half
    return low


def uniforms(key: int, first: int, count: int) -> NDArray[np.float64]:
    """One draw in [0, 1) for each of the items numbered from `first`."""
    out = np.empty(count)
    _uniforms(key, first, new_counter(), out)
    return out


@compiled(types.void, types.int64, types.int64, COUNTER, types.float64[::1])
def _uniforms(key: int, first: int, counter: Counter, out: NDArray[np.float64]) -> None:
    for i in range(len(out)):
        restart(counter, key, first + i)
        out[i] = uniform(counter)
