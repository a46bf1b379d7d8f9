"""Fuzzy ARTMAP on rows scaled to [0, 1]."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.selection.resonance import LANES, Floats, Integers, choose, lay_out, learn

MAX_EPOCHS = 50
BLOCK = 2048  # rows per compiled call, which lets signals through


@dataclass(frozen=True)
class Learning:
    vigilance: float = 0.0
    alpha: float = 0.001
    beta: float = 1.0
    epsilon: float = 0.001
    epochs: int = 1  # at most: learning ends once an epoch changes nothing


DEFAULTS = Learning()


@dataclass(frozen=True)
class Network:
    low: Floats  # [category][column]
    high: Floats
    codes: Integers  # each category's class

    @classmethod
    def empty(cls, n_columns: int) -> Network:
        return cls(np.empty((0, n_columns)), np.empty((0, n_columns)), np.empty(0, np.int64))

    @property
    def weights(self) -> Floats:
        """Complement-coded, as the literature has them."""
        return np.hstack([self.low, 1 - self.high])

    def taught(
        self, rows: NDArray[Any], codes: NDArray[Any], learning: Learning = DEFAULTS
    ) -> Network:
        """The network after it has seen these rows too, in their order."""
        rows, codes = self._checked(rows), np.ascontiguousarray(codes, np.int64)
        if codes.shape != rows.shape[:1]:
            raise ValueError("each row needs one class")
        rates = learning.vigilance, learning.alpha, learning.beta, learning.epsilon
        store = _Store(self)
        for _ in range(learning.epochs):
            if not store.learn(rows, codes, rates):
                break
        return store.network()

    def winners(self, rows: NDArray[Any], alpha: float = DEFAULTS.alpha) -> Integers:
        """The category of largest choice for each row; the oldest of equals."""
        rows, (count, n_columns) = self._checked(rows), self.low.shape
        found, room = np.empty(len(rows), np.int64), np.empty(count)
        scratch = np.zeros((n_columns + 2, LANES))
        for first in range(0, len(rows), BLOCK):
            block = slice(first, first + BLOCK)
            choose(rows[block], self.low, self.high, alpha, room, scratch, found[block])
        return found

    def predict(self, rows: NDArray[Any], alpha: float = DEFAULTS.alpha) -> Integers:
        return self.codes[self.winners(rows, alpha)]

    def _checked(self, rows: NDArray[Any]) -> Floats:
        if rows.shape[1:] != self.low.shape[1:]:  # compiled code checks no bounds
            raise ValueError(f"the network has {self.low.shape[1]} columns")
        return np.ascontiguousarray(rows, np.float64)


class _Store:
    """A network as it learns: boxes as [tile][column][low, high][lane], with room to grow."""

    def __init__(self, network: Network) -> None:
        self._hold(network)

    def _hold(self, network: Network) -> None:
        self.count, n_columns = network.low.shape
        n_tiles = 2 * (self.count // LANES + 2)
        self.boxes = np.zeros((n_tiles, n_columns, 2, LANES))
        self.sizes, self.codes = np.empty(n_tiles * LANES), np.empty(n_tiles * LANES, np.int64)
        self.codes[: self.count] = network.codes
        lay_out(network.low, network.high, self.boxes, self.sizes)

    def learn(self, rows: Floats, codes: Integers, rates: tuple[float, ...]) -> int:
        """Returns how many rows changed the network."""
        changes = done = 0
        while done < len(rows):
            if self.count == len(self.sizes):
                self._hold(self.network())
            scratch = np.empty((3, 2 * LANES + len(self.sizes)))
            state = self.boxes, self.sizes, self.codes, self.count
            block = slice(done, done + BLOCK)
            seen, self.count, changed = learn(rows[block], codes[block], *state, *rates, scratch)
            done, changes = done + seen, changes + changed
        return changes

    def network(self) -> Network:
        ends = self.boxes[: -(-self.count // LANES)].transpose(2, 0, 3, 1).copy()
        ends = ends.reshape(2, -1, self.boxes.shape[1])[:, : self.count]
        return Network(ends[0], ends[1], self.codes[: self.count].copy())
