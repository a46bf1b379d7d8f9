"""Gauss-Newton steps on all of a tree's numbers at once."""

from typing import Any

import numpy as np
from numba import types

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.machine import tree_values
from parallelgp.kernel.quadratic import MATRICES, Matrices, sweep
from parallelgp.kernel.sums import products, total
from parallelgp.kernel.trees import CONSTANT, LEAF, TREES, Trees, empty_trees
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.terms.focus import Rows
from parallelgp.methods.terms.head import Floats

_PROBE = 0.01
_DAMPINGS = np.geomspace(1e-3, 3, 8)
_LONGEST_STEP = 0.7
_TABLE, _FLAGS = types.float64[:, ::1], types.boolean[::1]


@np.errstate(all="ignore")  # a tree that overflows gets steps that are unfit
def newton_steps(tree: Trees, rows: Rows, is_indicator: Any, vocabulary: Vocabulary) -> Trees:
    """A variant of the one `tree` for each damping. `rows` have a single score."""

    def moved(steps: Floats) -> Trees:
        trees = empty_trees(len(steps), tree.shape[1])
        _move(tree, is_indicator, steps, trees)
        return trees

    n = 2  # a constant and the tree; then each scale, and each centre that may move
    for kind, column in zip(tree["kind"][0].tolist(), tree["column"][0].tolist(), strict=True):
        n += (kind in (LEAF, CONSTANT)) + (kind == LEAF and not is_indicator[column])
    basis = tree_values(moved(np.eye(n, n - 2, -2) * _PROBE), rows.x, vocabulary)
    basis[:, 2:] = (basis[:, 2:] - basis[:, 1:2]) / _PROBE
    basis[:, 0] = 1
    weighted = np.concatenate([basis * rows.targets[:, 1:2], rows.targets[:, 2:]], axis=1)
    matrices, steps = np.empty((len(_DAMPINGS), n + 1, n + 1)), np.empty((len(_DAMPINGS), n - 2))
    _solve(total(products(weighted, basis)), matrices, np.ones((len(matrices), n), bool), steps)
    return moved(steps)


@compiled(types.void, TREES, _FLAGS, _TABLE, TREES)
def _move(tree: Trees, is_indicator: Any, steps: Floats, out: Trees) -> None:
    """A row of `steps` is for the scales, then for the centres, each in a unit that suits it."""
    for i in range(len(out)):
        number = 0
        for at in range(tree.shape[1]):
            out[i, at] = node = tree[0, at]
            if node["kind"] in (LEAF, CONSTANT):
                unit = node["scale"] if node["kind"] == LEAF else 1.0
                out[i, at]["scale"] += steps[i, number] * unit
                number += 1
        for at, node in enumerate(tree[0]):
            if node["kind"] == LEAF and not is_indicator[node["column"]]:
                size = abs(np.float64(node["scale"]))
                out[i, at]["centre"] += steps[i, number] * np.float32(1 / max(size, 1.0))
                number += 1


@compiled(types.void, _TABLE, MATRICES, types.boolean[:, ::1], _TABLE)
def _solve(normal: Floats, matrices: Matrices, pivots: Any, steps: Floats) -> None:
    """The last row of `normal` is the right-hand side. A tree that overflows gets no step."""
    n, trace = normal.shape[1], 0.0
    for j in range(2, n):
        trace += normal[j, j]
    for i in range(len(matrices)):
        for row in range(n + 1):
            for j in range(n):
                matrices[i, row, j] = normal[row, j]
            matrices[i, row, n] = normal[n, row] if row < n else 0.0
        for j in range(2, n):
            matrices[i, j, j] += _DAMPINGS[i] * (trace / (n - 2))
    sweep(matrices, pivots)
    for i in range(len(matrices)):
        for j in range(2, n):
            step = matrices[i, n, j] / matrices[i, n, 1]
            steps[i, j - 2] = 0 if np.isnan(step) else min(max(step, -_LONGEST_STEP), _LONGEST_STEP)
