"""Where the first rules come from: each class's extent, and its fuzzy k-means clusters."""

from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.engine.method import Arrays
from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.randomness import uniforms
from parallelgp.methods.problem import Problem

Floats = NDArray[np.float64]
ROWS_PER_CLASS = 500
FARTHEST = 1e4  # spreads from a column's centre
LEEWAY = 5  # spreads; a wild cell is pulled in, or few rules would start among its class
ROUNDS, SETTLED, NEAREST = 100, 1e-5, 1e-12


def describe_classes(
    problem: Problem, usable: NDArray[np.bool_], n_clusters: int, key: int
) -> Arrays:
    """The fields of `Prototypes`, from the root's sample."""
    assert problem.pilot is not None
    pilot, means, extents, clusters = problem.pilot, [], [], []
    order = np.argsort(uniforms(key, 0, len(pilot.codes)), kind="stable")
    for label in range(len(problem.class_weights)):
        own = order[(pilot.codes[order] == label) & (pilot.weights[order] > 0)]
        chosen = (own if len(own) else order)[:ROWS_PER_CLASS]
        encoded = problem.schema.encode(pilot.table.take(chosen)).clip(-FARTHEST, FARTHEST)
        rows = np.ascontiguousarray(encoded.T, np.float64)
        low, high = np.quantile(rows, [0.05, 0.95], axis=0)
        rows = rows.clip(low - (high - low) - LEEWAY, high + (high - low) + LEEWAY)
        means.append(rows.mean(axis=0))
        extents.append([rows.min(axis=0), rows.max(axis=0), rows.std(axis=0)])
        clusters.append(np.empty((n_clusters, 2, rows.shape[1])))
        if n_clusters:
            centres, memberships = fuzzy_k_means(rows, n_clusters)
            for cluster, centre, own in zip(clusters[-1], centres, memberships.T**2, strict=True):
                cluster[:] = centre, np.sqrt(2 * np.average((rows - centre) ** 2, 0, own))
    within = np.square(np.array(extents)[:, 2]).mean(axis=0)
    ranking = np.argsort(-np.var(means, axis=0) / (within + 1e-3), kind="stable")
    return {
        "columns": ranking[usable[ranking]],
        "extents": np.array(extents, np.float32),
        "clusters": np.array(clusters, np.float32),
    }


def fuzzy_k_means(rows: Floats, count: int) -> tuple[Floats, Floats]:
    """The centres, which start at the first rows, and the memberships as [row][centre]."""
    centres, memberships = rows[np.arange(count) % len(rows)], np.empty((len(rows), count))
    columns = np.ascontiguousarray(rows.T)
    for _ in range(ROUNDS):
        before, sums = centres, np.zeros_like(centres)
        _round(rows, columns, centres, np.zeros((count, len(rows))), memberships, sums)
        centres = sums / (memberships**2).sum(axis=0)[:, None]
        if ((centres - before) ** 2).sum(axis=1).max() < SETTLED**2:
            break
    return centres, memberships


@compiled(types.void, *[types.float64[:, ::1]] * 6)
def _round(
    rows: Any, columns: Any, centres: Any, squares: Any, memberships: Any, sums: Any
) -> None:
    """Set the memberships, and add up the rows by squared membership."""
    for i in range(len(centres)):
        for column in range(len(columns)):
            centre = centres[i, column]
            for k in range(len(rows)):
                squares[i, k] += (columns[column, k] - centre) ** 2
    for k in range(len(rows)):
        total = 0.0
        for i in range(len(centres)):
            memberships[k, i] = 1 / max(squares[i, k], NEAREST**2)
            total += memberships[k, i]
        for i in range(len(centres)):
            memberships[k, i] /= total
            weight = memberships[k, i] ** 2
            for column in range(len(columns)):
                sums[i, column] += weight * rows[k, column]
