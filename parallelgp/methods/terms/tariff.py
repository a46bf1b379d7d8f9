"""What a term costs, and how strongly its weights are shrunk."""

from typing import NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.trees import ARITY, CALL, KINDS, LEAF, TREES, UNUSED, Trees
from parallelgp.methods.terms.head import Floats
from parallelgp.methods.terms.passes import Fitted
from parallelgp.methods.terms.tuning import Tuning

BIAS_RIDGE = 1e-3  # keeps the biases finite when a class is separable or has no weight
FORBIDDEN = 1e30
CLEAN_LOSS, USUAL_LOSS = 0.15, 0.4  # nats a row
ROWS_PER_SIZE = 10  # with more rows than this for each unit of size, the ridge is eased
FAIR_DOUBT = 2.0  # a column costs what its doubt exceeds this by
# Sums of columns, bent once or twice, are smooth and generalise well from few rows.
_PLAIN_KINDS = [KINDS[name] for name in ("add", "sub", "abs", "tanh")]
_FLOATS = types.float64[::1]


class Tariff(NamedTuple):
    by_kind: Floats
    by_column: Floats
    leaf_discount: float
    steepest: float
    """The largest scale of a leaf. Few rows cannot place a sharper threshold."""
    weight_price: float
    ridges: Floats
    """By a term's number of nodes; the first is for the biases."""
    arities: NDArray[np.int64] = ARITY

    def prices(self, trees: Trees) -> Floats:
        out = np.empty(len(trees))
        _prices(
            trees,
            self.arities,
            self.by_kind,
            self.by_column,
            self.leaf_discount,
            self.steepest,
            out,
        )
        return out

    def marked_up(self, markup: float) -> "Tariff":
        """With every node and weight dearer by `markup`."""
        return self._replace(by_kind=self.by_kind + markup, weight_price=self.weight_price + markup)


def make_tariff(
    tuning: Tuning,
    doubts: Floats,
    fitted: Fitted,
    n_rows: int,
    easing: float,
    arities: NDArray[np.int64],
) -> Tariff:
    loss = fitted.expected_loss(n_rows)
    node_price = tuning.node_price * max(1, loss / CLEAN_LOSS) ** tuning.price_by_noise
    by_kind = np.full(len(arities), node_price + tuning.surcharge)
    by_kind[:CALL] = by_kind[_PLAIN_KINDS] = node_price
    # Clean classes need less shrinking. So does a model that is tiny beside the table: it cannot
    # overfit, and would take on near twins of its terms just to share out the ridge.
    head = fitted.head
    ridge = easing * tuning.ridge * (loss / USUAL_LOSS) ** 0.3
    ridge *= min(1, ROWS_PER_SIZE * (head.size + 5) / n_rows)
    ridges = ridge * np.arange(head.trees.shape[1] + 1.0) ** tuning.ridge_by_nodes
    ridges[0] = BIAS_RIDGE
    by_column = np.maximum(doubts - FAIR_DOUBT, 0) * (node_price > 0)
    leaf_discount = node_price - tuning.leaf_price
    return Tariff(
        by_kind, by_column, leaf_discount, tuning.steepest, tuning.weight_price, ridges, arities
    )


@compiled(
    types.void, TREES, types.int64[::1], _FLOATS, _FLOATS, types.float64, types.float64, _FLOATS
)
def _prices(
    trees: Trees,
    arities: NDArray[np.int64],
    by_kind: Floats,
    by_column: Floats,
    leaf_discount: float,
    steepest: float,
    out: Floats,
) -> None:
    for i in range(len(trees)):
        price, last_arity, size, n_faults = 0.0, 0, 0, 0
        for node in trees[i]:
            if node["kind"] == UNUSED:
                break
            kind, is_leaf = np.uint64(node["kind"]), node["kind"] == LEAF
            arity = arities[kind]
            price += by_kind[kind] + by_column[np.uint64(node["column"])] * is_leaf
            is_stacked = (arity == 1) & (last_arity == 1)  # nobody wants to read abs(tanh(abs(x)))
            n_faults += is_stacked | is_leaf & (abs(node["scale"]) > steepest)
            last_arity, size = arity, size + 1
        out[i] = price + FORBIDDEN * n_faults - leaf_discount * (size == 1)
