"""Scoring individuals, split over a shard group's ranks and each rank's threads."""

import numpy as np

from parallelgp.engine.method import Arrays, Method, count
from parallelgp.parallel.layout import Layout, share

COST_PER_THREAD = 500_000  # with fewer node-rows, waking a thread costs more than it saves


class Scorer:
    def __init__(self, method: Method, layout: Layout) -> None:
        self._method, self._layout = method, layout
        self.evaluations = self.node_rows = 0
        """This rank's part of the work done; they add up over ranks."""

    def tally(self, evaluations: int, node_rows: int) -> None:
        self.evaluations += evaluations
        self.node_rows += node_rows

    def __call__(self, genes: Arrays) -> Arrays:
        group, total = self._layout.shard_group, count(genes)
        whole = self._method.splits_rows or group.size == 1
        mine = range(total) if whole else share(total, group.rank, group.size)
        cost = self._method.cost(_part(genes, mine))
        self.tally(total * group.is_root, cost)

        n_parts = max(1, min(self._layout.threads.count, cost // COST_PER_THREAD, len(mine)))
        parts = [share(len(mine), part, n_parts) for part in range(n_parts)]
        results = self._layout.threads.map(
            self._method.measure, [_part(genes, mine[part.start : part.stop]) for part in parts]
        )
        measures = results[0] if n_parts == 1 else np.concatenate(results)
        if not whole:
            padding = [(mine.start, total - mine.stop)] + [(0, 0)] * (measures.ndim - 1)
            measures = np.pad(measures, padding)
        return self._method.judge(genes, group.add(measures))


def _part(genes: Arrays, individuals: range) -> Arrays:
    start = individuals.start
    return {name: array[start : start + len(individuals)] for name, array in genes.items()}
