"""What a term costs, and how strongly its weights are shrunk."""

from typing import NamedTuple

import numpy as np
from numba import types

from parallelgp.kernel.compiler import compiled
from parallelgp.kernel.trees import ARITY, CALL, KINDS, LEAF, TREES, UNUSED, Trees
from parallelgp.methods.terms.head import Floats
from parallelgp.methods.terms.tuning import Tuning

BIAS_RIDGE = 1e-3  # keeps the biases finite when a class is separable or has no weight
FORBIDDEN = 1e30
USUAL_NOISE = 0.4  # nats a row
# Sums of columns, bent once or twice, are smooth and generalise well from few rows.
_PLAIN_KINDS = [KINDS[name] for name in ("add", "sub", "abs", "tanh")]
_FLOATS = types.float64[::1]


class Tariff(NamedTuple):
    by_kind: Floats
    by_column: Floats
    leaf_discount: float
    weight_price: float
    ridges: Floats
    """By a term's number of nodes; the first is for the biases."""
    variance_floor: float

    def prices(self, trees: Trees) -> Floats:
        out = np.empty(len(trees))
        _prices(trees, self.by_kind, self.by_column, self.leaf_discount, out)
        return out

    def marked_up(self, markup: float) -> "Tariff":
        """With every node and weight dearer by `markup`."""
        return self._replace(by_kind=self.by_kind + markup, weight_price=self.weight_price + markup)


def make_tariff(tuning: Tuning, max_nodes: int, doubts: Floats, noise: float, size_per_row: float) -> Tariff:
    """`noise` is the loss per row that the model is expected to have on new rows."""
    node_price = tuning.node_price * tuning.crowding
    by_kind = np.full(len(ARITY), node_price + tuning.surcharge * tuning.crowding)
    by_kind[:CALL] = by_kind[_PLAIN_KINDS] = node_price
    # The larger a term, the more of its fit is luck. The cleaner the classes, the less is.
    ridge = tuning.ridge * (noise / USUAL_NOISE) ** tuning.ridge_by_noise
    # A model that is tiny beside the table cannot overfit; shrinking it would only invite twins.
    ridge *= min(1, size_per_row / tuning.full_ridge_size) ** tuning.alpha
    ridges = ridge * np.arange(max_nodes + 1.0) ** tuning.ridge_by_nodes
    ridges[0] = BIAS_RIDGE
    return Tariff(
        by_kind,
        np.maximum(doubts - tuning.fair_doubt, 0),
        node_price - tuning.leaf_price,
        tuning.weight_price,
        ridges,
        tuning.variance_floor,
    )


@compiled(types.void, TREES, _FLOATS, _FLOATS, types.float64, _FLOATS)
def _prices(
    trees: Trees, by_kind: Floats, by_column: Floats, leaf_discount: float, out: Floats
) -> None:
    for i in range(len(trees)):
        price, last_arity, size = 0.0, 0, 0
        for node in trees[i]:
            if node["kind"] == UNUSED:
                break
            arity = ARITY[node["kind"]]
            price += by_kind[node["kind"]] + by_column[node["column"]] * (node["kind"] == LEAF)
            price += FORBIDDEN * (arity == last_arity == 1)  # nobody wants to read abs(tanh(abs(x)))
            last_arity, size = arity, size + 1
        out[i] = price - leaf_discount * (size == 1)
