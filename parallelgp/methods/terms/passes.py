"""Passes over all training rows, split over ranks and threads, with exact sums."""

from collections.abc import Callable
from typing import NamedTuple

from parallelgp.kernel.machine import tree_sums, tree_values
from parallelgp.kernel.quadratic import Matrices, symmetric, weighted_grams
from parallelgp.kernel.softmax import LOSS, MISFIT, WEIGHT, softmax_rows
from parallelgp.kernel.sums import Parts, products, total
from parallelgp.kernel.tiles import CHUNK, TILES_PER_CHUNK, Tiles
from parallelgp.kernel.trees import Trees
from parallelgp.methods.problem import Problem
from parallelgp.methods.terms.head import Floats, Head
from parallelgp.parallel.layout import share

CHUNKS_PER_RANK = 2  # with fewer, messages cost more than another rank saves
CHUNKS_PER_BLOCK = 16
CACHE_BYTES = 96 << 20  # of term values; beyond it they are evaluated again in every pass


class Slope(NamedTuple):
    loss: float
    misfit: float
    descent: Floats
    """Minus the gradient of the loss by the weights."""


class Crew:
    """The ranks that refit the model. Each takes some of its shard's chunks."""

    def __init__(self, problem: Problem) -> None:
        layout = problem.layout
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
            return sum(map(work, blocks[1:]), start=work(blocks[0]))

        first, *others = self.problem.layout.threads.map(add_blocks, self._blocks)
        return total(self.group.add(sum(others, start=first)))

    @property
    def blocks(self) -> list[slice]:
        return [block for of_thread in self._blocks for block in of_thread]

    def moments(self, trees: Trees) -> tuple[Floats, Floats]:
        """Each tree's mean and variance; NaN if it overflows on any row."""
        x, labels = self.problem.x, self.problem.labels

        def sums(block: slice) -> Parts:
            return tree_sums(trees, x[block], labels[block, WEIGHT:].copy(), 1)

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
        self._crew, self._trees = crew, head.basis()
        self._cache: dict[tuple[int, int], Tiles] = {}

    def rows(self, block: slice, weights: Floats) -> tuple[Tiles, Tiles, Tiles]:
        """The terms' values, and what `softmax_rows` makes of them."""
        problem, key = self._crew.problem, (block.start, block.stop)
        z = self._cache.get(key)
        if z is None:
            z = tree_values(self._trees, problem.x[block])
            if (len(self._cache) + 1) * z.nbytes <= CACHE_BYTES:
                self._cache[key] = z
        return z, *softmax_rows(z, weights, problem.labels[block])

    def slope(self, weights: Floats) -> Slope:
        sums = self._crew.add_up(lambda block: products(*self.rows(block, weights)[:2]))
        return Slope(sums[0, LOSS], sums[0, MISFIT], sums[:, :LOSS].T)

    def hessians(self, weights: Floats) -> Matrices:
        """One for each score; how scores affect each other is left out."""
        triangles = self._crew.add_up(lambda block: weighted_grams(*self.rows(block, weights)[::2]))
        return symmetric(triangles, weights.shape[1])
