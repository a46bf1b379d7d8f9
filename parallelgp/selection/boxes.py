"""From a table to the unit cube that Fuzzy ARTMAP works in, and from its boxes back again."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from parallelgp.data.limits import CATEGORIES_PER_COLUMN
from parallelgp.data.table import Table
from parallelgp.selection.artmap import Floats, Network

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
        return cls(numbers, *(np.full(len(numbers), each, float) for each in (low, high, np.nan)))

    @property
    def n_axes(self) -> int:
        return len(self.numbers) + len(self.values)

    def including(self, table: Table, widen: bool) -> Cube:
        """With the table's new text values and, if it may `widen`, room for its numbers."""
        low, high, fills = self.low.copy(), self.high.copy(), self.fills.copy()
        for part, cells in table.blocks(self.numbers):
            if widen:
                low[part] = np.fmin(low[part], np.fmin.reduce(cells, axis=1))
                high[part] = np.fmax(high[part], np.fmax.reduce(cells, axis=1))
            if np.isnan(fills[part]).any():
                cells.sort()  # NaN goes last
                middles = np.count_nonzero(~np.isnan(cells), axis=1) // 2
                medians = cells[np.arange(len(cells)), middles]
                fills[part] = np.where(np.isnan(fills[part]), medians, fills[part])
        values = dict(self.values)
        for name, column in table.texts.items():
            counts = column.counts()
            new = [value for value in counts if (name, value) not in values]
            room = CATEGORIES_PER_COLUMN - sum(name == owner for owner, _ in values)
            for value in sorted(new, key=lambda value: -counts[value])[:room]:
                values[name, value] = len(self.numbers) + len(values)
        return Cube(self.numbers, low, high, fills, values)

    def place(self, table: Table) -> Floats:
        """[row][axis], with values beyond the cube moved onto its surface."""
        rows = np.zeros((table.n_rows, self.n_axes))
        for part, cells in table.blocks(self.numbers):
            rows[:, : len(self.numbers)][:, part] = self._scaled(cells.T, part)
        for name, column in table.texts.items():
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
            rescaled = self._scaled(older._unscaled(old), slice(None))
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
            }
            values: dict[str, tuple[str, ...]] = {}
            for (name, value), axis in sorted(self.values.items()):
                values[name] = values.get(name, ()) + (value,) * bool(tops[axis])
            yield Box(labels[code], ranges, values)

    def _scaled(self, cells: Floats, part: slice) -> Floats:
        """Overwrites `cells`. Halves keep the widest range finite."""
        low, high = self.low[part] / 2, self.high[part] / 2
        np.copyto(cells, self.fills[part], where=np.isnan(cells))
        cells /= 2
        np.fmin(np.fmax(cells, low, out=cells), high, out=cells)
        cells -= low
        cells /= np.where(high > low, high - low, 1)
        cells[:, np.isnan(self.fills[part])] = 0
        return cells

    def _unscaled(self, sides: Floats) -> Floats:
        shares = sides[:, : len(self.numbers)]
        return (1 - shares) * self.low + shares * self.high
