"""A model's class indices for many pixels: the same as `Model.class_indices`, but sooner.

Most of a model's arithmetic is its weighted sums. One matrix product does them far faster, but
adds in another order. So it decides only the pixels whose best score leads by more than rounding
could explain, and the model itself decides the rest.
"""

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.table import Table
from parallelgp.expression.evaluate import evaluator
from parallelgp.model.inputs import input_reader
from parallelgp.model.model import Model

CHUNK_PIXELS = 16_384
CHUNK_VALUES = 1 << 22
LARGEST_SUM = 1e300  # below it, no order of adding overflows
FLOATS = np.finfo(np.float64)


class Classifier:
    def __init__(self, model: Model) -> None:
        self._model = model
        positions = {source: position for position, source in enumerate(model.inputs)}
        self._terms = [evaluator(term, positions.__getitem__) for term in model.terms]
        # The last column is the bias, for a term that is always 1.
        self._weights, self._sizes = np.zeros((2, len(model.scores), len(model.terms) + 1))
        for row, score in enumerate(model.scores):
            for term, weight in (*score.summands, (-1, score.bias)):
                self._weights[row, term] += weight
                self._sizes[row, term] += abs(weight)
        # A sum of n products, in any order, is off by at most about n * eps / 2 times the sum of
        # their sizes. A lead is two scores, each computed in two ways; and twice that is allowed.
        longest = max((len(score.summands) for score in model.scores), default=0)
        self._slack = 4 * (longest + len(model.terms) + 2) * FLOATS.eps
        width = len(model.inputs) + len(model.terms) + len(model.classes)
        self._step = min(CHUNK_PIXELS, 1 + CHUNK_VALUES // width)

    def class_indices(self, table: Table) -> NDArray[np.intp]:
        if self._model.firing:  # its scores are not sums
            return self._model.class_indices(table)
        indices = np.empty(table.n_rows, np.intp)
        terms = np.ones((len(self._terms) + 1, self._step))
        readers = [input_reader(each, table.columns[each.column]) for each in self._model.inputs]
        with np.errstate(all="ignore"):
            for start in range(0, table.n_rows, self._step):
                rows = slice(start, min(start + self._step, table.n_rows))
                inputs, chunk = [read(rows) for read in readers], terms[:, : rows.stop - start]
                for index, term in enumerate(self._terms):
                    chunk[index] = term(inputs)
                indices[rows] = self._clear_winners(chunk)
        if len(doubtful := np.flatnonzero(indices < 0)):
            indices[doubtful] = self._model.class_indices(table.take(doubtful))
        return indices

    def _clear_winners(self, terms: NDArray[np.float64]) -> NDArray[np.intp] | int:
        """-1 for a close call."""
        largest = (self._sizes @ np.maximum(terms.max(axis=1), -terms.min(axis=1))).max()
        if not largest < LARGEST_SUM:
            return -1
        scores = self._weights @ terms
        near = scores >= scores.max(axis=0) - (self._slack * largest + FLOATS.tiny)
        numbers = np.arange(len(scores), dtype=np.int32)[:, None]
        return np.where(near.sum(axis=0, dtype=np.int32) == 1, (near * numbers).max(axis=0), -1)
