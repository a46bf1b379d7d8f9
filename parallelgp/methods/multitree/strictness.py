"""Primitives that pass on every overflow, so that a tree's output shows whether it had one."""

from parallelgp.expression.formula import PARAMETERS
from parallelgp.expression.primitives import PRIMITIVES, Primitive
from parallelgp.kernel.vocabulary import Vocabulary

_HIDE_NOTHING = [PRIMITIVES[name] for name in ("add", "sub", "mul")]


def strict(vocabulary: Vocabulary) -> Vocabulary:
    """For the search, in which 1 / (1 / 0) is then NaN. Its `by_kind` has the plain primitives."""
    if not vocabulary.partial:
        return vocabulary
    plain = [vocabulary.by_kind[kind] for kind in vocabulary.chosen.tolist()]
    checked = Vocabulary(map(_strict, plain))
    checked.by_kind |= zip(checked.chosen.tolist(), plain, strict=True)
    return checked


def _strict(primitive: Primitive) -> Primitive:
    if primitive in _HIDE_NOTHING:
        return primitive
    checks = "".join(f" + 0.0 * {name}" for name in PARAMETERS[: primitive.arity])
    return Primitive(primitive.name, primitive.arity, f"({primitive.formula}){checks}")
