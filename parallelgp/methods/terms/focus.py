"""What trees are scored against during an epoch: rows, and the model's residuals on them."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.kernel.randomness import uniforms
from parallelgp.kernel.softmax import LOSS, MISFIT, WEIGHT
from parallelgp.kernel.sums import Parts, products, total
from parallelgp.kernel.tiles import TILES_PER_CHUNK, WIDTH, Tiles, empty_tiles, take_rows, to_tiles
from parallelgp.methods.terms.head import Floats
from parallelgp.methods.terms.passes import Basis, Crew, Fitted, blocks
from parallelgp.methods.terms.tuning import SAMPLE

EVEN_SHARE = 0.1  # of the sample is drawn by weight alone, so that rows that fit well are seen too


class Rows(NamedTuple):
    x: Tiles
    n_rows: int
    targets: Tiles
    """The weight, each score's curvature, then each score's residual."""
    totals: Floats


class Focus(NamedTuple):
    scored: Rows
    """The sample, or all of this rank's rows."""
    sample: Rows
    """Mostly rows that the model gets wrong, weighted to stand for all. Every rank has the same."""
    anchors: NDArray[np.float32]
    """The sample as [row][column]."""
    luck: float
    """Roughly the gain that the drawing of the sample lends to a useless tree."""


def focus_on(crew: Crew, fitted: Fitted, sample_size: int, key: int) -> Focus:
    """Collective."""
    problem, basis = crew.problem, Basis(crew, fitted.head)
    everything = sample_size >= problem.n_rows
    count = min(sample_size, SAMPLE) if everything else sample_size
    drawn = _draw(crew, basis, fitted, count, key) if crew.is_member else None
    rows, row_targets = problem.layout.world.broadcast(drawn)
    targets = to_tiles(row_targets.T, padding=0)
    sample = Rows(to_tiles(rows.T), len(rows), targets, total(column_sums(targets)))
    if not everything:
        curvatures, residuals = np.split(row_targets[:, 1:].astype(np.float64), 2, axis=1)
        luck = max(0.0, (residuals**2).sum() / (curvatures.sum() + 1e-9) - 1)
        return Focus(sample, sample, rows, luck)

    targets = empty_tiles(len(problem.x), targets.shape[1])
    for block in blocks(range(-(-len(problem.x) // TILES_PER_CHUNK))):
        targets[block] = targets_of(basis, block, fitted.head.weights)[0]
    totals = total(problem.layout.shard_group.add(column_sums(targets)))
    return Focus(Rows(problem.x, len(problem.rows), targets, totals), sample, rows, 0.0)


def column_sums(tiles: Tiles) -> Parts:
    return products(np.ones((len(tiles), 1, WIDTH), np.float32), tiles)[0]


def targets_of(basis: Basis, block: slice, weights: Floats) -> tuple[Tiles, Tiles]:
    """The targets of a block of tiles, and each row's misfit."""
    _, residuals, curvatures = basis.rows(block, weights)
    row_weights = basis.problem.labels[block, WEIGHT:]
    targets = np.concatenate([row_weights, curvatures, residuals[:, :LOSS]], axis=1)
    return targets, residuals[:, MISFIT]


def _draw(
    crew: Crew, basis: Basis, fitted: Fitted, count: int, key: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]] | None:
    """On the root: about `count` rows, drawn by misfit, and their targets over their chances."""
    problem = crew.problem
    by_misfit = count * (1 - EVEN_SHARE) / max(fitted.misfit, 1e-9)
    by_weight = count * EVEN_SHARE / problem.n_rows if count < problem.n_rows else 1e20

    def draw_from(block: slice) -> tuple[NDArray[Any], ...]:
        targets, misfits = targets_of(basis, block, fitted.head.weights)
        chances = np.minimum(by_misfit * misfits + by_weight * targets[:, 0], 1).ravel()
        first = problem.rows.start + block.start * WIDTH
        chances[: int(first == 0)] = 1  # so that the sample is never empty
        rows = np.flatnonzero(uniforms(key, first, len(chances)) < chances)
        scaled = take_rows(targets, rows) / chances[rows, None].astype(np.float32)
        return first + rows, take_rows(problem.x[block], rows), scaled

    everyone = crew.collect(draw_from)
    if not everyone:
        return None
    numbers, rows, targets = map(np.concatenate, zip(*everyone, strict=True))
    order = np.argsort(numbers)
    return rows[order], targets[order]
