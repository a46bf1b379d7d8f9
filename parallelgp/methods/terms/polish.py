"""Improving a term that is already in the model, by climbing from it while the others stay put.

The islands' fitness cannot do this: it asks what a tree adds to the model, not what it may replace.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from parallelgp.engine.method import Stream, Tally
from parallelgp.kernel.breeding import Grammar, breed
from parallelgp.kernel.machine import tree_values
from parallelgp.kernel.sums import total
from parallelgp.kernel.tiles import WIDTH
from parallelgp.kernel.trees import Trees, join_trees, lengths
from parallelgp.kernel.vocabulary import Vocabulary
from parallelgp.methods.terms.fitness import fitness_on
from parallelgp.methods.terms.focus import Rows, column_sums
from parallelgp.methods.terms.head import Floats, Head
from parallelgp.methods.terms.newton import newton_steps
from parallelgp.methods.terms.tariff import Tariff

MUTANTS = 48  # in each round
_PARENTS = np.zeros((MUTANTS, 2), np.int64)


def polish(
    head: Head,
    terms: NDArray[np.int64],
    rows: Rows,
    grammar: Grammar,
    vocabulary: Vocabulary,
    tariff: Tariff,
    stream: Stream,
    rounds: int,
    tally: Tally,
) -> tuple[Trees, Floats]:
    """The fittest variant of each term, and how much fitter it is. The terms share the rounds."""
    trees, gains = head.trees.take(terms, axis=0), np.zeros(len(terms))
    for index, (own_rows, strength) in enumerate(_seen_from(head, terms, rows, vocabulary)):
        own_tariff = tariff._replace(ridges=tariff.ridges * strength, weight_price=0.0)
        tree, first = trees[index : index + 1], None
        for attempt in range(rounds // len(terms)):
            if attempt % 3 == 2:
                mutants = newton_steps(tree, own_rows, grammar.is_indicator, vocabulary)
            else:
                key = stream.key(f"polish {terms[index]} {attempt}")
                mutants = breed(grammar, tree, _PARENTS, key)
            rivals = join_trees(tree, mutants)  # the tree goes first, and so wins a tie
            scores = fitness_on(own_rows, rivals, vocabulary, own_tariff)
            tally(len(rivals), int(lengths(rivals).sum()) * rows.n_rows)
            fittest, first = scores.argmax(), scores[0] if first is None else first
            tree, gains[index] = rivals[fittest : fittest + 1], scores[fittest] - first
        trees[index] = tree[0]
    return trees, gains


def _seen_from(
    head: Head, terms: NDArray[np.int64], rows: Rows, vocabulary: Vocabulary
) -> Iterator[tuple[Rows, float]]:
    """For each term: the rows with one score, whose residual includes what the term now explains;
    and the sum of the term's squared weights."""
    raw = tree_values(head.trees.take(terms, axis=0), rows.x, vocabulary)
    values = (raw - head.means[terms, None]) / head.spreads[terms, None]
    weights = head.weights.T[1 + terms, :, None].astype(np.float32)
    n_scores, squares = len(head.weights), weights**2
    curvatures, residuals = (rows.targets[:, None, at : at + n_scores] for at in (1, 1 + n_scores))
    targets = np.empty((len(rows.x), len(terms), 3, WIDTH), np.float32)
    targets[:, :, 0], targets[:, :, 1] = rows.targets[:, :1], (curvatures * squares).sum(axis=2)
    targets[:, :, 2] = (residuals * weights).sum(axis=2) + targets[:, :, 1] * values
    totals = total(column_sums(targets.reshape(len(targets), -1, WIDTH))).reshape(-1, 3)
    for index, own in enumerate(squares):
        yield Rows(rows.x, rows.n_rows, targets[:, index].copy(), totals[index]), float(own.sum())
