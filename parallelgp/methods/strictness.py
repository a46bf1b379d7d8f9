"""Primitives that pass on every overflow, so that a tree's output shows whether it had one."""

from collections.abc import Iterable
from dataclasses import replace

from parallelgp.expression.formula import PARAMETERS
from parallelgp.expression.primitives import Primitive
from parallelgp.kernel.vocabulary import Vocabulary

_HIDE_NOTHING = {"add", "sub", "mul", "abs", "square", "sqrtabs", "hypot"}


def strict_vocabulary(primitives: Iterable[Primitive]) -> Vocabulary:
    """For the search, in which 1 / (1 / 0) is then NaN. Its `by_kind` has the plain primitives."""
    plain = list(primitives)
    strict = Vocabulary(plain if all(each.total for each in plain) else map(_strict, plain))
    strict.by_kind |= zip(strict.chosen.tolist(), plain, strict=True)
    return strict


def _strict(primitive: Primitive) -> Primitive:
    if primitive.is_built_in and primitive.name in _HIDE_NOTHING:
        return primitive
    zeros = "".join(f" + ({name} - {name})" for name in PARAMETERS[: primitive.arity])
    return replace(primitive, formula=f"({primitive.formula}){zeros}")
