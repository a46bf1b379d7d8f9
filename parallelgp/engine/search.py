"""The generations of an island-model search."""

from dataclasses import dataclass

import numpy as np

from parallelgp.config import Settings
from parallelgp.engine.convergence import Record, Recorder
from parallelgp.engine.grid import Grid
from parallelgp.engine.method import Arrays, Method, Stream, join
from parallelgp.engine.ring import migrate
from parallelgp.engine.scoring import Scorer
from parallelgp.parallel.layout import Layout
from parallelgp.parallel.meter import METER


@dataclass
class State:
    """All that a search needs in order to go on."""

    generation: int
    shared: Arrays
    islands: dict[int, Arrays]
    convergence: Record
    evaluations: int = 0
    node_rows: int = 0


class Search:
    """One rank's part of a search. All ranks call each method together."""

    def __init__(
        self, method: Method, settings: Settings, layout: Layout, saved: State | None = None
    ) -> None:
        """`saved` need hold only this rank's islands."""
        self.method, self.settings, self.layout = method, settings, layout
        self.score = Scorer(method, layout)
        self.n_islands = settings.islands or layout.world.size
        is_grid = settings.topology == "grid"
        self._grid = Grid(settings.population, self.n_islands, layout) if is_grid else None
        mine = layout.islands(self.n_islands)
        self.generation = saved.generation if saved else 0
        with METER.phase("epoch_ends"):
            self.shared = saved.shared if saved else method.begin()
        self.islands = {island: saved.islands[island] for island in mine} if saved else {}
        record = saved.convergence if saved else None
        self._recorder = Recorder(self.n_islands, mine, self.generation, record)
        if saved and layout.world.is_root:
            self.score.evaluations, self.score.node_rows = saved.evaluations, saved.node_rows
        if saved:
            method.enter(self.shared)
        else:
            self._start_islands()
            self._recorder.note(0, self.islands.values())

    @property
    def finished(self) -> bool:
        if self.settings.generations is None:
            return self.method.converged(self.shared)
        return self.generation >= self.settings.generations

    def ends_epoch(self, generation: int) -> bool:
        return generation == self.settings.generations or self.method.ends_epoch(generation)

    @METER.phase("generations")
    def advance(self) -> None:
        """Run one generation."""
        method, settings = self.method, self.settings
        self.generation += 1
        pools, mating = self.islands, self._grid or method
        if self._grid:
            with METER.phase("migration"):
                pools = self._grid.with_borders(self.islands)
        for island, pool in pools.items():
            stream = self._stream(island)
            parents = mating.select(pool, stream)
            children = self.score(method.vary(pool, parents, stream, self.score))
            self.islands[island] = mating.survive(self.islands[island], children)
        self._recorder.note(self.generation, self.islands.values())
        if self.ends_epoch(self.generation):
            self._end_epoch()
        is_ring = not self._grid and self.n_islands > 1
        if is_ring and self.generation % settings.migration_interval == 0 and not self.finished:
            with METER.phase("migration"):
                migrate(self.islands, self.n_islands, settings.migrants, self.layout)

    def snapshot(self) -> State | None:
        """The whole state, on the root."""
        record = self._recorder.record
        mine = (self.islands, record) if self.layout.shard == 0 else ({}, record[:0])
        parts = self.layout.world.gather((*mine, self.score.evaluations, self.score.node_rows))
        if not parts:
            return None
        held, records, evaluations, node_rows = zip(*parts, strict=True)
        everyone = {island: population for part in held for island, population in part.items()}
        work = sum(evaluations), sum(node_rows)
        return State(self.generation, self.shared, everyone, np.concatenate(records), *work)

    @METER.phase("epoch_ends")
    def _end_epoch(self) -> None:
        # A shard group's ranks have the same islands, so they take turns.
        mine = list(self.islands)[self.layout.shard :: self.layout.shards]
        nominate, tally = self.method.nominate, self.score.tally
        chosen = {i: nominate(self.islands[i], self._stream(i), tally) for i in mine}
        by_island = {
            i: each for part in self.layout.world.gather(chosen) for i, each in part.items()
        }
        nominees = join([by_island[i] for i in sorted(by_island)]) if by_island else None
        self.shared = self.method.end_epoch(self.shared, nominees, self._stream())
        if not self.finished:
            self._start_islands()

    @METER.phase("island_starts")
    def _start_islands(self) -> None:
        self.method.enter(self.shared)
        for island in self.layout.islands(self.n_islands):
            genes = self.method.start(self.islands.get(island), self._stream(island))
            self.islands[island] = self.score(genes)

    def _stream(self, island: int = -1) -> Stream:
        return Stream(self.settings.seed, self.generation, island)
