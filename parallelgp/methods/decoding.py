"""From the kernel's trees on standardised columns to expressions in the user's units."""

from collections.abc import Sequence

from parallelgp.data.schema import Feature
from parallelgp.expression.nodes import Constant, Expression, Leaf, call
from parallelgp.kernel.trees import ARITY, CALL, CONSTANT, KINDS, LEAF, Trees

_NAMES = {kind: name for name, kind in KINDS.items()}


def to_expression(tree: Trees, features: Sequence[Feature]) -> Expression:
    stack: list[Expression] = []
    for kind, _, column, scale, centre in tree.tolist():
        if kind == LEAF:
            feature = features[column]
            shift = feature.centre + feature.spread * centre
            stack.append(Leaf(feature.input, scale / feature.spread, shift))
        elif kind == CONSTANT:
            stack.append(Constant(scale))
        elif kind >= CALL:
            stack[-ARITY[kind] :] = [call(_NAMES[kind], *stack[-ARITY[kind] :])]
    return stack[0]
