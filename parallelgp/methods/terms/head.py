"""The shared model during the search: terms on standardised columns, and their weights."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.engine.method import Arrays
from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.trees import (
    CONSTANT,
    KINDS,
    TREES,
    Trees,
    empty_trees,
    join_trees,
    length,
    lengths,
)

Floats = NDArray[np.float64]
_SUB, _MUL = KINDS["sub"], KINDS["mul"]


@dataclass(frozen=True)
class Head:
    """Score k is weights[k, 0] + the sum of weights[k, 1 + j] * (tree j - means[j]) / spreads[j].

    Two classes have a single score, for the second of them.
    """

    trees: Trees
    means: Floats
    spreads: Floats
    weights: Floats

    @classmethod
    def constant(cls, class_weights: Floats, max_nodes: int) -> Head:
        logits = np.log(np.maximum(class_weights, 1e-9))
        biases = logits[1:] - logits[0] if len(logits) == 2 else logits - logits.mean()
        return cls(empty_trees(0, max_nodes), np.empty(0), np.empty(0), biases[:, None])

    @classmethod
    def from_arrays(cls, arrays: Arrays, prefix: str = "") -> Head:
        return cls(*(arrays[prefix + field.name] for field in fields(cls)))

    def arrays(self, prefix: str = "") -> Arrays:
        return {prefix + field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def active(self) -> NDArray[np.bool_]:
        """The weights in use. A bias always is."""
        active = self.weights != 0
        active[:, 0] = True
        return active

    @cached_property
    def size(self) -> int:
        return model_size(lengths(self.trees), self.active[:, 1:])

    def with_weights(self, weights: Floats) -> Head:
        return Head(self.trees, self.means, self.spreads, weights)

    def with_terms(self, trees: Trees, means: Floats, spreads: Floats) -> Head:
        """More terms, whose weights are zero."""
        return Head(
            join_trees(self.trees, trees),
            np.concatenate([self.means, means]),
            np.concatenate([self.spreads, spreads]),
            np.hstack([self.weights, np.zeros((len(self.weights), len(trees)))]),
        )

    def only(self, terms: NDArray[np.bool_]) -> Head:
        weights = self.weights[:, np.concatenate([[True], terms])]
        return Head(self.trees.compress(terms, 0), self.means[terms], self.spreads[terms], weights)

    def basis(self) -> Trees:
        """A tree for each column of the weights: the constant 1, then each standardised term."""
        basis = empty_trees(1 + len(self.trees), self.trees.shape[1] + 4)
        _standardise(self.trees, self.means, self.spreads, basis)
        return basis


@compiled(types.void, TREES, types.float64[::1], types.float64[::1], TREES)
def _standardise(trees: Trees, means: Floats, spreads: Floats, basis: Trees) -> None:
    def write(node: Any, kind: int, span: int, scale: float) -> None:
        node["kind"], node["span"], node["scale"] = kind, span, scale

    write(basis[0, 0], CONSTANT, 1, 1.0)
    for term in range(len(trees)):
        out, end = basis[1 + term], length(trees[term])
        for at in range(end):
            out[at] = trees[term, at]
        write(out[end], CONSTANT, 1, means[term])
        write(out[end + 1], _SUB, end + 2, 0.0)
        write(out[end + 2], CONSTANT, 1, 1 / spreads[term])
        write(out[end + 3], _MUL, end + 4, 0.0)


def model_size(nodes: NDArray[np.int64], active: NDArray[np.bool_]) -> int:
    """Nodes, weights and biases. One class needs no bias, nor do those without weights."""
    biases = max(1, min(int(active.any(axis=1).sum()), len(active) - 1))
    return int(nodes[active.any(axis=0)].sum() + active.sum()) + biases
