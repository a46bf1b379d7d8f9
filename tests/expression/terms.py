"""Random terms on a few columns, and their values in plain NumPy."""

import numpy as np
from hypothesis import strategies as st

from parallelgp.expression.nodes import Call, Constant, Equals, Leaf, Number, call
from parallelgp.expression.primitives import PRIMITIVES
from tests.kernel.naive import NAIVE_PRIMITIVES

A, B, FAR, RED = Number("a", 0.0), Number("b", 0.0), Number("far", 0.0), Equals("colour", "red")
_NORMAL = np.random.default_rng(0).normal(size=(4, 40))
COLUMNS = {A: _NORMAL[0], B: 3 + _NORMAL[1], FAR: 100 + _NORMAL[2], RED: 1.0 * (_NORMAL[3] > 0)}
SPREADS = dict.fromkeys(COLUMNS, 1.0)
seeds = st.integers(0, 2**32)


def random_term(random, depth=3):
    if depth and random.random() < 0.85:
        name = str(random.choice([*PRIMITIVES, *["add", "mul"] * 4, "min", "max"]))
        arity = PRIMITIVES[name].arity
        return call(name, *(random_term(random, depth - 1) for _ in range(arity)))
    scale, centre = random.choice([-2, -1, -0.3, 0, 0.5, 1, 1, 1.7], 2).tolist()
    source = [*COLUMNS, None][random.integers(5)]
    return Leaf(source, scale, centre + 100 * (source == FAR)) if source else Constant(scale)


def ordinary_terms(seed, count=40):
    """Those that are moderate at every node, as the search's are."""
    random = np.random.default_rng(seed)
    return filter(_is_moderate, (random_term(random) for _ in range(count)))


def _is_moderate(term):
    with np.errstate(all="ignore"):
        return abs(value(term)).max() < 1e4 and all(
            map(_is_moderate, getattr(term, "arguments", ()))
        )


def value(term, columns=COLUMNS):
    if isinstance(term, Call):
        return NAIVE_PRIMITIVES[term.primitive.name](
            *(value(part, columns) for part in term.arguments)
        )
    if isinstance(term, Leaf):
        return term.scale * (columns[term.input] - term.centre)
    return np.full(len(columns[A]), term.value)
