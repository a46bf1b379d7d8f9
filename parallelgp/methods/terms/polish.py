"""Improving a term that is already in the model, by climbing from it while the others stay put.

The islands' fitness cannot do this: it asks what a tree adds to the model, not what it may replace.
"""

import numpy as np

from parallelgp.engine.method import Stream
from parallelgp.kernel.breeding import Grammar, breed
from parallelgp.kernel.machine import tree_sums, tree_values
from parallelgp.kernel.quadratic import sweep
from parallelgp.kernel.sums import products, total
from parallelgp.kernel.tiles import Tiles
from parallelgp.kernel.trees import CONSTANT, LEAF, Trees
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.terms.fitness import tree_gains
from parallelgp.methods.terms.focus import Rows, column_sums
from parallelgp.methods.terms.head import Floats, Head
from parallelgp.methods.terms.tariff import Tariff

MUTANTS = 48  # in each round
_PROBE = 0.01
_DAMPINGS = np.geomspace(1e-3, 3, 8)[:, None]
_PARENTS = np.zeros((MUTANTS, 2), np.int64)


def polish(
    head: Head,
    term: int,
    rows: Rows,
    grammar: Grammar,
    vocabulary: Vocabulary,
    tariff: Tariff,
    stream: Stream,
    rounds: int,
) -> tuple[Trees, float]:
    """The fittest variant of the term, and how much fitter it is."""
    tree, weights = head.trees[[term]], head.weights[:, 1 + term, None].astype(np.float32)
    values = (tree_values(tree, rows.x, vocabulary)[:, 0] - head.means[term]) / head.spreads[term]
    curvatures, residuals = np.split(rows.targets[:, 1:], 2, axis=1)
    # Seen from the term there is one score, whose residual includes what the term now explains.
    curvature = (curvatures * weights**2).sum(axis=1)
    residual = (residuals * weights).sum(axis=1) + curvature * values
    targets = np.stack([rows.targets[:, 0], curvature, residual], axis=1, dtype=np.float32)
    totals = total(column_sums(targets))
    tariff = tariff._replace(ridges=tariff.ridges * float((weights**2).sum()), weight_price=0.0)

    def fitness(trees: Trees) -> Floats:
        sums = total(tree_sums(trees, rows.x, targets, 2, vocabulary))
        return tree_gains(trees, sums, totals, tariff)[0] - tariff.prices(trees)

    first = best = fitness(tree)[0]
    for attempt in range(rounds):
        if attempt % 3 == 2:
            mutants = _newton_steps(tree, rows.x, targets, grammar, vocabulary)
        else:
            mutants = breed(grammar, tree, _PARENTS, stream.key(f"polish {term} {attempt}"))
        scores = fitness(mutants)
        if scores.max() > best:
            tree, best = mutants[[scores.argmax()]], scores.max()
    return tree, best - first


def _newton_steps(
    tree: Trees, x: Tiles, targets: Tiles, grammar: Grammar, vocabulary: Vocabulary
) -> Trees:
    """Gauss-Newton steps on all of a tree's numbers at once, one for each damping."""
    nodes = tree[0]
    is_leaf = nodes["kind"] == LEAF
    scales = np.flatnonzero(is_leaf | (nodes["kind"] == CONSTANT))
    centres = np.flatnonzero(is_leaf & ~grammar.is_indicator[nodes["column"]])
    scale_units = np.where(is_leaf, nodes["scale"], 1)[scales]
    centre_units = 1 / np.maximum(abs(nodes["scale"][centres]), 1)

    def moved(steps: Floats) -> Trees:
        trees = tree.repeat(len(steps), axis=0)
        trees["scale"][:, scales] += steps[:, : len(scales)] * scale_units
        trees["centre"][:, centres] += steps[:, len(scales) :] * centre_units
        return trees

    # The columns: a constant, the tree, and its slope by each number.
    n = 2 + len(scales) + len(centres)
    with np.errstate(all="ignore"):  # a tree that overflows gets steps that are unfit
        basis = tree_values(moved(np.eye(n)[:, 2:] * _PROBE), x, vocabulary)
        basis[:, 2:] = (basis[:, 2:] - basis[:, 1:2]) / _PROBE
        basis[:, 0] = 1
        weighted = np.concatenate([basis * targets[:, 1:2], targets[:, 2:]], axis=1)
        normal = total(products(weighted, basis))
        matrices = np.zeros((len(_DAMPINGS), n + 1, n + 1))
        matrices[:, :, :n], matrices[:, :n, n] = normal, normal[n]
        slopes = np.arange(2, n)
        matrices[:, slopes, slopes] += _DAMPINGS * normal[slopes, slopes].mean()
        sweep(matrices, np.ones((len(matrices), n), bool))
        steps = matrices[:, n, 2:n] / matrices[:, n, 1:2]
        return moved(np.nan_to_num(steps).clip(-0.7, 0.7))
