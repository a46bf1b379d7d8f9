"""From a table to the unit cube that Fuzzy ARTMAP works in, and from its boxes back again."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numba import types

from parallelgp.data.limits import CATEGORIES_PER_COLUMN
from parallelgp.data.table import Table, Text
from parallelgp.kernel.compiler import compiled
from parallelgp.selection.artmap import Network
from parallelgp.selection.resonance import GIVEN_REALS, GIVEN_ROWS, Floats

DIGITS = 13  # of a column's largest value; scaling there and back disturbs the later ones


@dataclass(frozen=True)
class Box:
    """A category: the least and greatest value of each number, and the values of each text."""

    label: Any
    ranges: dict[str, tuple[float, float]]
    values: dict[str, tuple[str, ...]]

    def __str__(self) -> str:
        sides = [
            f"{name} = {low:.12g}" if low == high else f"{low:.12g} <= {name} <= {high:.12g}"
            for name, (low, high) in self.ranges.items()
        ]
        sides += [f"{name} in {{{', '.join(each)}}}" for name, each in self.values.items()]
        return f"{self.label}: {' and '.join(sides)}"


class Cells(NamedTuple):
    numbers: Floats  # [row][column]; what is not finite is missing
    texts: dict[str, Text]

    @classmethod
    def of(cls, table: Table) -> Cells:
        numbers = np.empty((table.n_rows, len(table.numeric_names)))
        for part, values in table.blocks(table.numeric_names):
            numbers[:, part] = values.T
        return cls(numbers, table.texts)


@dataclass(frozen=True)
class Cube:
    """An axis for each numeric column, then one for each value of a text column."""

    numbers: tuple[str, ...]
    low: Floats  # NaN, like `high` and `fills`, until the column has had a value
    high: Floats
    fills: Floats
    values: dict[tuple[str, str], int] = field(default_factory=dict)  # each one's axis

    @classmethod
    def between(cls, numbers: tuple[str, ...], low: Any = np.nan, high: Any = np.nan) -> Cube:
        facts = np.empty((3, len(numbers)))
        facts[0], facts[1], facts[2] = low, high, np.nan
        return cls(numbers, facts[0], facts[1], facts[2])

    @property
    def n_axes(self) -> int:
        return len(self.numbers) + len(self.values)

    def including(self, cells: Cells, widen: bool) -> Cube:
        """With their new text values and, if it may `widen`, room for their numbers."""
        facts = np.zeros((5, len(self.numbers)))
        facts[0], facts[1], facts[2] = self.low, self.high, self.fills
        _survey(cells.numbers, facts)
        low, high = (facts[0], facts[1]) if widen else (self.low, self.high)
        values = dict(self.values)
        for name, column in cells.texts.items():
            counts = column.counts()
            new = [value for value in counts if (name, value) not in values]
            room = CATEGORIES_PER_COLUMN - sum(name == owner for owner, _ in values)
            for value in sorted(new, key=lambda value: -counts[value])[:room]:
                values[name, value] = len(self.numbers) + len(values)
        return Cube(self.numbers, low, high, facts[2], values)

    def place(self, cells: Cells) -> Floats:
        """[row][axis], with values beyond the cube moved onto its surface."""
        rows = np.zeros((len(cells.numbers), self.n_axes))
        _scale(cells.numbers, self.low, self.high, self.fills, rows)
        for name, column in cells.texts.items():
            axes = [self.values.get((name, value), -1) for value in column.categories]
            of_rows = np.array([*axes, -1])[column.codes]
            rows[of_rows >= 0, of_rows[of_rows >= 0]] = 1
        return rows

    def adopt(self, network: Network, older: Cube) -> Network:
        """The same boxes in the user's units, of a network that was taught in `older`."""
        n_numbers = len(self.numbers)
        moved = (self.low != older.low) | (self.high != older.high)
        if not moved.any() and self.n_axes == older.n_axes:
            return network
        low, high = np.zeros((2, len(network.codes), self.n_axes))
        for new, old in ((low, network.low), (high, network.high)):
            new[:, : older.n_axes] = old
            rescaled = self.place(Cells(older._unscaled(old), {}))[:, :n_numbers]
            np.copyto(new[:, :n_numbers], rescaled, where=moved)
        return Network(low, high, network.codes)

    def boxes(self, network: Network, labels: list[Any]) -> Iterator[Box]:
        largest = np.fmax(np.fmax(abs(self.low), abs(self.high)), np.finfo(float).tiny)
        decimals = (DIGITS - np.ceil(np.log10(largest))).astype(int).tolist()
        ends = (self._unscaled(side).tolist() for side in (network.low, network.high))
        for code, lows, highs, tops in zip(network.codes, *ends, network.high, strict=True):
            ranges = {
                name: (round(low, digits) + 0.0, round(high, digits) + 0.0)
                for name, low, high, digits in zip(self.numbers, lows, highs, decimals, strict=True)
                if not math.isnan(low)  # the column has had no value
            }
            values: dict[str, tuple[str, ...]] = {}
            for (name, value), axis in sorted(self.values.items()):
                values[name] = values.get(name, ()) + (value,) * bool(tops[axis])
            yield Box(labels[code], ranges, values)

    def _unscaled(self, sides: Floats) -> Floats:
        shares = sides[:, : len(self.numbers)]
        return np.ascontiguousarray((1 - shares) * self.low + shares * self.high)


@compiled(types.void, GIVEN_ROWS, types.float64[:, ::1])
def _survey(numbers: Floats, facts: Floats) -> None:
    """Updates each column's least and greatest value, and fills in the means that are lacking."""
    lows, highs, means, sums, counts = facts[0], facts[1], facts[2], facts[3], facts[4]
    share = 1 / len(numbers)  # or a sum could overflow
    for row in numbers:
        for column in range(len(row)):
            value, low, high = row[column], lows[column], highs[column]
            present = abs(value) < np.inf
            lows[column] = value if present & (not value >= low) else low
            highs[column] = value if present & (not value <= high) else high
            sums[column] += value * share if present else 0.0
            counts[column] += present
    for column in range(len(means)):
        if np.isnan(means[column]):
            means[column] = sums[column] / (counts[column] / len(numbers))


@compiled(types.void, GIVEN_ROWS, GIVEN_REALS, GIVEN_REALS, GIVEN_REALS, types.float64[:, ::1])
def _scale(numbers: Floats, lows: Floats, highs: Floats, fills: Floats, rows: Floats) -> None:
    """Halves keep the widest range finite. A column with no range, or no value yet, gives 0."""
    for at in range(len(numbers)):
        row, out = numbers[at], rows[at]
        for column in range(len(row)):
            value, fill = row[column], fills[column]
            low, high = lows[column] / 2, highs[column] / 2
            share = ((value if abs(value) < np.inf else fill) / 2 - low) / (high - low)
            out[column] = min(share, 1.0) if (share > 0) & (high > low) else 0.0
