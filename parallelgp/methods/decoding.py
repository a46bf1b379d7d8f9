"""From the kernel's trees on standardised columns to expressions in the user's units."""

from collections.abc import Sequence

from parallelgp.data.schema import Feature
from parallelgp.expression.nodes import Call, Constant, Expression, Leaf
from parallelgp.kernel.trees import CALL, CONSTANT, LEAF, Trees
from parallelgp.kernel.vocabulary import Vocabulary


def to_expression(tree: Trees, features: Sequence[Feature], vocabulary: Vocabulary) -> Expression:
    stack: list[Expression] = []
    for kind, _, column, scale, centre in tree.tolist():
        if kind == LEAF:
            feature = features[column]
            shift = feature.centre + feature.spread * centre
            stack.append(Leaf(feature.input, scale / feature.spread, shift))
        elif kind == CONSTANT:
            stack.append(Constant(scale))
        elif kind >= CALL:
            primitive = vocabulary.by_kind[kind]
            stack[-primitive.arity :] = [Call(primitive, tuple(stack[-primitive.arity :]))]
    return stack[0]
