"""Passes over all training rows, split over ranks and threads, with exact sums."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np

from parallelgp.engine.method import Arrays
from parallelgp.kernel.machine import tree_sums, tree_values
from parallelgp.kernel.quadratic import Matrices, symmetric, weighted_grams
from parallelgp.kernel.softmax import ERROR, LOSS, MISFIT, WEIGHT, softmax_rows
from parallelgp.kernel.sums import Parts, products, total
from parallelgp.kernel.tiles import CHUNK, TILES_PER_CHUNK, Tiles
from parallelgp.kernel.trees import Trees
from parallelgp.kernel.vocabulary import BUILT_IN, Vocabulary
from parallelgp.methods.problem import Problem
from parallelgp.methods.terms.head import Floats, Head
from parallelgp.parallel.layout import share

CHUNKS_PER_RANK = 2  # with fewer, messages cost more than another rank saves
CHUNKS_PER_BLOCK = 16
HESSIAN_ROWS = 50_000  # are enough to propose changes, which all rows then judge
CACHE_BYTES = 96 << 20  # of term values; beyond it they are evaluated again in every pass
T = TypeVar("T")


class Fitted(NamedTuple):
    """A head, with its weighted sums over all training rows."""

    head: Head
    loss: float
    misfit: float
    errors: float

    @classmethod
    def from_arrays(cls, arrays: Arrays, prefix: str = "") -> "Fitted":
        sums = (float(arrays[prefix + name]) for name in cls._fields[1:])
        return cls(Head.from_arrays(arrays, prefix), *sums)

    def arrays(self, prefix: str = "") -> Arrays:
        sums = {prefix + name: np.array(getattr(self, name)) for name in self._fields[1:]}
        return self.head.arrays(prefix) | sums

    def expected_loss(self, n_rows: int) -> float:
        """Per new row, roughly, on the scale of two classes."""
        per_row = (self.loss + self.head.size / 2) / n_rows
        return min(per_row / math.sqrt(max(1, math.log(len(self.head.weights)))), math.log(2))


class Slope(NamedTuple):
    sums: Floats
    """Of each column of the basis times each column that `softmax_rows` gives."""

    @property
    def loss(self) -> float:
        return float(self.sums[0, LOSS])

    @property
    def descent(self) -> Floats:
        """Minus the gradient of the loss by the weights."""
        return self.sums[:, :LOSS].T

    def of(self, head: Head) -> Fitted:
        return Fitted(head, *self.sums[0, [LOSS, MISFIT, ERROR]].tolist())


class Crew:
    """The ranks that refit the model. Each takes some of its shard's chunks."""

    def __init__(self, problem: Problem, vocabulary: Vocabulary = BUILT_IN) -> None:
        self.vocabulary, layout = vocabulary, problem.layout
        worthwhile = problem.n_rows // (CHUNK * CHUNKS_PER_RANK * layout.shards)
        n_groups = max(1, min(worthwhile, layout.n_groups))
        group = layout.first_groups(n_groups)
        self.problem, self.is_member, self.group = problem, group is not None, group or layout.world
        n_chunks = -(-len(problem.x) // TILES_PER_CHUNK)
        mine = share(n_chunks, layout.group_index, n_groups) if group else range(0)
        n_threads = max(1, min(layout.threads.count, len(mine)))
        runs = (share(len(mine), thread, n_threads) for thread in range(n_threads))
        self._blocks = [blocks(mine[run.start : run.stop]) for run in runs]

    def add_up(self, work: Callable[[slice], Parts]) -> Floats:
        """The total of `work` on every block of tiles."""

        def add_blocks(blocks: list[slice]) -> Parts:
            return functools.reduce(np.add, map(work, blocks))

        by_thread = self.problem.layout.threads.map(add_blocks, self._blocks)
        return total(self.group.add(functools.reduce(np.add, by_thread)))

    def collect(self, work: Callable[[slice], T]) -> list[T]:
        """On the root, the result of `work` on every block of tiles, in no set order."""
        mine = self.problem.layout.threads.map(lambda blocks: list(map(work, blocks)), self._blocks)
        return [result for rank in self.group.gather(mine) for thread in rank for result in thread]

    def moments(self, trees: Trees) -> tuple[Floats, Floats]:
        """Each tree's mean and variance; NaN if it overflows on any row."""
        x, labels = self.problem.x, self.problem.labels

        def sums(block: slice) -> Parts:
            return tree_sums(trees, x[block], labels[block, WEIGHT:].copy(), 1, self.vocabulary)

        means, squares = self.add_up(sums).T / self.problem.n_rows
        return means, squares - means * means


def blocks(chunks: range) -> list[slice]:
    """Runs of tiles that cover `chunks`; a single empty one if there are none."""
    runs = (chunks[i : i + CHUNKS_PER_BLOCK] for i in range(0, len(chunks), CHUNKS_PER_BLOCK))
    tiles = [slice(run.start * TILES_PER_CHUNK, run.stop * TILES_PER_CHUNK) for run in runs]
    return tiles or [slice(0, 0)]


class Basis:
    """A head's terms on the rows, for trying many weights."""

    def __init__(self, crew: Crew, head: Head) -> None:
        self.problem, self._crew, self._trees = crew.problem, crew, head.basis()
        self._cache: dict[tuple[int, int], Tiles] = {}

    def rows(self, block: slice, weights: Floats, keep: bool = False) -> tuple[Tiles, Tiles, Tiles]:
        """The terms' values, and what `softmax_rows` makes of them. `keep` for another pass."""
        problem, key = self.problem, (block.start, block.stop)
        z = self._cache.get(key)
        if z is None:
            z = tree_values(self._trees, problem.x[block], self._crew.vocabulary)
            if keep and (len(self._cache) + 1) * z.nbytes <= CACHE_BYTES:
                self._cache[key] = z
        return z, *softmax_rows(z, weights, problem.labels[block])

    def slope(self, weights: Floats) -> Slope:
        def sums(block: slice) -> Parts:
            return products(*self.rows(block, weights, keep=True)[:2])

        return Slope(self._crew.add_up(sums))

    def expand(self, weights: Floats) -> tuple[Slope, Matrices]:
        """The slope, and a Hessian for each score; how scores affect each other is left out."""
        n_scores, n = weights.shape
        thinning = min(max(self.problem.n_rows / HESSIAN_ROWS, 0.05), 16)

        def sums(block: slice) -> Parts:
            z, residuals, curvatures = self.rows(block, weights)
            grams = weighted_grams(z, curvatures, thinning)
            return np.concatenate([products(z, residuals).reshape(-1, 2), grams.reshape(-1, 2)])

        slope, triangles = np.split(self._crew.add_up(sums), [n * (n_scores - LOSS)])
        return Slope(slope.reshape(n, -1)), symmetric(triangles.reshape(n_scores, -1), n)
