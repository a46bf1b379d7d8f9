"""How much each training row counts. The totals are exact, so shards cannot change them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.labels import Label
from parallelgp.errors import InputError, suggestion
from parallelgp.parallel.group import Group

Floats = NDArray[np.floating[Any]]
_UNIT = 2.0**31  # whole multiples of 1 / _UNIT, up to 1, add up in 64 bits for 2**32 rows


@dataclass(frozen=True)
class Weighting:
    """Each array has an entry per class. Rows average 1, so that prices keep their meaning."""

    largest: Floats
    """Of the given weights. Only ratios matter, and huge ones would overflow when added."""
    factors: Floats
    totals: NDArray[np.float64]

    def of(self, codes: NDArray[np.int32], given: Floats | None) -> NDArray[np.float32]:
        relative = 1.0 if given is None else given / self.largest[codes]
        return (relative * self.factors[codes]).astype(np.float32)


def find_weighting(
    codes: NDArray[np.int32],
    given: Floats | None,
    classes: tuple[Label, ...],
    class_weight: str | dict[str, float] | None,
    world: Group,
) -> Weighting:
    """From each rank's own training rows. Collective."""
    sizes = world.add(np.bincount(codes, minlength=len(classes)))
    largest: Floats = np.ones(len(classes))
    totals: Floats = sizes.astype(np.float64)
    if given is not None:
        largest, totals = _exact_totals(codes, given, len(classes), world)
    factors = _at_most_one(np.where(totals > 0, largest, 0))
    with world.together():
        if isinstance(class_weight, dict):
            factors = _at_most_one(factors * _at_most_one(_by_class(class_weight, classes)))
        if np.count_nonzero(factors * totals) < 2:
            raise InputError("the weights are zero for all but at most one class; two must count")
    if class_weight == "balanced":
        factors = 1 / np.where(totals > 0, totals, 1)
    factors = factors * (sizes.sum() / (factors * totals).sum())
    return Weighting(largest, factors, factors * totals)


def _exact_totals(
    codes: NDArray[np.int32], given: Floats, n_classes: int, world: Group
) -> tuple[Floats, Floats]:
    """Each class's largest weight, and its total in that unit."""
    largest = np.zeros(n_classes)
    np.maximum.at(largest, codes, given)
    largest = world.broadcast(np.max([largest, *world.gather(largest)], axis=0))
    largest[largest == 0] = 1
    fractions, wholes = np.modf(given / largest[codes] * _UNIT)
    sums = np.zeros((2, n_classes), np.int64)
    for total, digits in zip(sums, (wholes, np.rint(fractions * _UNIT)), strict=True):
        np.add.at(total, codes, digits.astype(np.int64))
    coarse, fine = world.add(sums)
    return largest, (coarse + fine / _UNIT) / _UNIT


def _by_class(class_weight: dict[str, float], classes: tuple[Label, ...]) -> Floats:
    names = [str(label) for label in classes]
    for label in class_weight:
        if label not in names:
            raise InputError(f"there is no class {label!r} to weigh; {suggestion(label, names)}")
    return np.array([class_weight.get(name, 1.0) for name in names], np.float64)


def _at_most_one(weights: Floats) -> Floats:
    return weights / (weights.max() or 1)
