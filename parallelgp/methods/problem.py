"""The training rows, as one rank sees them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.schema import Schema
from parallelgp.data.table import Table
from parallelgp.kernel.tiles import Tiles
from parallelgp.model.model import Model
from parallelgp.parallel.layout import Layout


@dataclass(frozen=True)
class Labelled:
    """Rows in the user's own units."""

    table: Table
    codes: NDArray[np.int32]
    weights: NDArray[np.float32]


@dataclass(frozen=True)
class Problem:
    layout: Layout
    schema: Schema
    blank: Model
    """A model without terms, that has the names of the columns and classes."""
    class_weights: NDArray[np.float64]
    """The summed weight of each class's rows. Weights average 1."""
    n_rows: int
    """In all shards."""
    rows: range
    """This rank's shard, which starts on a chunk."""
    x: Tiles
    labels: Tiles
    """The columns LABEL and WEIGHT; spare lanes weigh nothing."""
    pilot: Labelled | None
    """On the root, a sample of all training rows to check finished models on."""
    lots: NDArray[np.uint16]
    """A random number for each of `rows`, which a group's rows share."""

    def folds(self, count: int) -> NDArray[np.int64]:
        """A fold from 0 to `count` - 1 for each of `rows`, for validation inside a search.

        Groups stay whole, and shards change nothing. Folds are even only on average: with few
        rows or groups, one may lack a class or be empty.
        """
        return self.lots.astype(np.int64) * count >> 16
