"""What trees are scored against during an epoch: rows, and the model's residuals on them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.kernel.randomness import uniforms
from parallelgp.kernel.softmax import LOSS, MISFIT, WEIGHT
from parallelgp.kernel.sums import products, total
from parallelgp.kernel.tiles import (
    TILES_PER_CHUNK,
    WIDTH,
    Tiles,
    empty_tiles,
    take_rows,
    to_tiles,
)
from parallelgp.methods.terms.head import Floats, Head
from parallelgp.methods.terms.passes import Basis, Crew, blocks

ANCHORS = 256
EVEN_SHARE = 0.1  # of the sample is drawn by weight alone, so that rows that fit well are seen too


class Focus(NamedTuple):
    x: Tiles
    n_rows: int
    targets: Tiles
    """The weight, each score's curvature, then each score's residual."""
    totals: Floats
    anchors: NDArray[np.float32]
    """Rows that the model gets wrong, mostly; the same on every rank."""


def focus_on(crew: Crew, head: Head, sample: int, key: int) -> Focus:
    """All this rank's rows or, if `sample` is fewer, a sample that every rank has. Collective."""
    problem, world = crew.problem, crew.problem.layout.world
    basis, everything = Basis(crew, head), sample >= problem.n_rows
    drawn = (
        _draw(crew, basis, head, ANCHORS if everything else sample, key) if crew.is_member else None
    )
    rows, row_targets = world.broadcast(drawn)
    if everything:
        x, n_rows = problem.x, len(problem.rows)
        targets = empty_tiles(len(x), row_targets.shape[1])
        for block in blocks(range(-(-len(x) // TILES_PER_CHUNK))):
            targets[block] = _targets(basis, block, head, problem.labels)[0]
    else:
        x, n_rows = to_tiles(rows.T), len(rows)
        targets = to_tiles(row_targets.T, padding=0)
    parts = products(np.ones((len(x), 1, WIDTH), np.float32), targets)[0]
    totals = total(problem.layout.shard_group.add(parts) if everything else parts)
    return Focus(x, n_rows, targets, totals, rows)


def _targets(basis: Basis, block: slice, head: Head, labels: Tiles) -> tuple[Tiles, Tiles]:
    """The targets, and each row's misfit."""
    _, residuals, curvatures = basis.rows(block, head.weights)
    targets = np.concatenate([labels[block, WEIGHT:], curvatures, residuals[:, :LOSS]], axis=1)
    return targets, residuals[:, MISFIT]


def _draw(
    crew: Crew, basis: Basis, head: Head, count: int, key: int
) -> tuple[NDArray[np.float32], NDArray[np.float32]] | None:
    """On the root: about `count` rows, drawn by misfit, and their targets over their chances."""
    problem = crew.problem
    by_misfit = count * (1 - EVEN_SHARE) / max(basis.slope(head.weights).misfit, 1e-9)
    by_weight = count * EVEN_SHARE / problem.n_rows
    found = []
    for block in crew.blocks:
        targets, misfits = _targets(basis, block, head, problem.labels)
        chances = np.minimum(by_misfit * misfits + by_weight * targets[:, 0], 1).ravel()
        first = problem.rows.start + block.start * WIDTH
        rows = np.flatnonzero(uniforms(key, first, len(chances)) < chances)
        scaled = take_rows(targets, rows) / chances[rows, None].astype(np.float32)
        found.append((first + rows, take_rows(problem.x[block], rows), scaled))
    everyone = [part for of_rank in crew.group.gather(found) for part in of_rank]
    if not everyone:
        return None
    numbers, rows, targets = map(np.concatenate, zip(*everyone, strict=True))
    order = np.argsort(numbers)
    return rows[order], targets[order]  # type: ignore[return-value]
