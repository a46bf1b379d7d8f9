"""A model of a run's time on any layout of ranks, fitted to the phases of measured runs.

Each phase's compute time on one rank is fitted as a sum of four parts: one that grows with islands
times rows, one with islands, one with rows, and a fixed one. How each part divides over ranks is
known from the code. Messages come from the counts and sizes that two-rank runs recorded.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from benchmarking import Row
from numpy.typing import NDArray
from scipy.optimize import nnls

from parallelgp.data.split import PILOT_ROWS
from parallelgp.kernel.tiles import CHUNK
from parallelgp.parallel.meter import PHASES


class Network(NamedTuple):
    name: str
    latency: float
    bytes_per_second: float


class Layout(NamedTuple):
    rows: int
    islands: int
    ranks: int = 1
    shards: int = 1

    @classmethod
    def of(cls, run: Row) -> "Layout":
        return cls(run["training_rows"], run["settings"]["islands"], run["ranks"], run["shards"])

    @property
    def own_islands(self) -> int:
        return math.ceil(self.islands * self.shards / self.ranks)

    def rows_over(self, parts: int) -> int:
        return min(self.rows, math.ceil(self.rows / CHUNK / parts) * CHUNK)

    def loads(self, phase: str) -> list[float]:
        """The four parts, on the busiest rank."""
        shard = self.rows_over(self.shards)
        if phase == "checkpoints":  # the root writes every island, and finishes on the pilot rows
            return [0, self.islands, min(self.rows, PILOT_ROWS), 1]
        if phase == "epoch_ends":  # all ranks share the polishing and the passes over the rows
            return [0, math.ceil(self.islands / self.ranks), self.rows_over(self.ranks), 1]
        return [self.own_islands * shard, self.own_islands, shard, 1]


@dataclass(frozen=True)
class CostModel:
    rates: dict[str, NDArray[np.float64]]
    two_ranks: dict[bool, Row]
    """A recorded run, by whether it was split into shards."""
    island_seconds: NDArray[np.float64]
    """Measured for each [generation][island], since islands wait for the slowest."""

    @classmethod
    def fit(cls, runs: list[Row], island_seconds: NDArray[np.float64]) -> "CostModel":
        """Only the times of one-rank runs are used. All runs have the same generations."""
        serial, rates = [run for run in runs if run["ranks"] == 1], {}
        for phase in PHASES:
            loads = np.array([Layout.of(run).loads(phase) for run in serial], float)
            seconds = np.array([run["phases"][phase]["root"]["compute_seconds"] for run in serial])
            weights = 1 / (seconds + 1e-3)  # fit relative errors, or short runs would not count
            rates[phase] = nnls(loads * weights[:, None], seconds * weights)[0]
        two_ranks = {run["shards"] > 1: run for run in runs if run["ranks"] == 2}
        return cls(rates, two_ranks, island_seconds)

    def seconds(self, layout: Layout, network: Network) -> float:
        compute = {phase: float(self.rates[phase] @ layout.loads(phase)) for phase in PHASES}
        waiting = (compute["generations"] + compute["island_starts"]) * self._imbalance(layout)
        return sum(compute.values()) + waiting + self._communication(layout, network)

    def _imbalance(self, layout: Layout) -> float:
        """As if every generation ended at a barrier."""
        rng, groups = np.random.default_rng(0), layout.ranks // layout.shards
        drawn = rng.choice(self.island_seconds, (50, groups, layout.own_islands), axis=1).sum(
            axis=3
        )
        return float(drawn.max(axis=2).sum() / drawn.mean(axis=2).sum() - 1)

    def _communication(self, layout: Layout, network: Network) -> float:
        if layout.ranks == 1:
            return 0.0
        run, total = self.two_ranks[layout.shards > 1], 0.0
        recorded = Layout.of(run)
        for phase in PHASES:
            sent = run["phases"][phase]["mean"]
            # A collective climbs a binary tree and comes down again. What a shard group adds up
            # grows with its islands, and what the root gathers grows with all of them.
            scoring = phase in ("generations", "island_starts")
            repeats = layout.own_islands / recorded.own_islands if scoring else 1
            gathered = 1 if phase == "migration" else 2 * layout.islands / recorded.islands
            hops = 2 * math.log2(layout.ranks)
            steps = (sent["collectives"] * repeats + sent["messages"]) * hops
            volume = sent["collective_bytes"] * repeats * hops + sent["message_bytes"] * gathered
            total += steps * network.latency + volume / network.bytes_per_second
        return total
