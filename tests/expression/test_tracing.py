import itertools
import math

import numpy as np
import pytest
from scipy.special import expit

from parallelgp import make_primitive
from parallelgp.errors import InputError
from parallelgp.expression.definitions import choose_primitives
from parallelgp.expression.evaluate import numpy_function
from parallelgp.expression.intervals import is_total
from parallelgp.expression.primitives import PRIMITIVES

pytestmark = pytest.mark.filterwarnings("error")
COUNT = itertools.count(1)


@pytest.mark.parametrize(
    ("function", "formula", "total"),
    [
        (lambda x, y: x / (1 + abs(y)), "a / (1.0 + abs(b))", True),
        (lambda a, b, c: a - (b - c) * -2, "a - (b - c) * -2.0", True),
        (lambda a, b: 1 / (1 + (a - b) ** 2), "1.0 / (1.0 + (a - b) * (a - b))", True),
        (lambda a, power=-2: a**power, "1.0 / (a * a)", False),
        (lambda a: 1 / (a - 0.123), "1.0 / (a - 0.123)", False),
        (lambda a: np.tanh(np.exp(a)), "tanh(exp(a))", False),
        (lambda a: np.where(a > 0, a, 0.1 * a), "if_le(a, 0.0, 0.1 * a, a)", True),
        (lambda a, b: a > b, "if_le(a, b, 0.0, if_le(b, a, 1.0, 0.0))", True),
        (np.hypot, "sqrt(a * a + b * b)", True),
    ],
)
def test_worked_examples(function, formula, total):
    primitive = make_primitive("f", function)
    assert (primitive.formula, primitive.total) == (formula, total)
    assert choose_primitives([primitive.spelling]) == [primitive]


@pytest.mark.parametrize(
    "function",
    [
        *(np.sign, np.tan, np.sinh, np.cosh, np.expm1, np.log1p, np.log2, np.log10, np.exp2),
        *(np.logaddexp, np.square, np.reciprocal, np.fabs, np.positive, expit),
        lambda a, b: np.where(np.abs(b) > 0.001, np.divide(a, b), np.ones_like(a)),
        lambda a, b: np.where((a > 0) & ~(b >= 1) | (a == b), a, b),
        lambda a, b: a * (a != b).astype(float),
        lambda a, b, c, d: np.clip(a, -1, 2) + np.maximum(b, np.float32(0.5)) * np.minimum(c, d),
        lambda a: np.sin(a**3) + abs(a) ** 0.5 + abs(a) ** 1.5,
        lambda a: 2**a,
    ],
)
def test_the_formula_computes_the_function(function):
    primitive = make_primitive("f", function)
    x = np.random.default_rng(0).normal(0, 2, (primitive.arity, 2000)).round(1)
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(numpy_function(primitive)(*x), function(*x), 1e-9, 1e-9)


@pytest.mark.parametrize(
    ("name", "function", "complaint"),
    [
        ("f", lambda: 1, "'f' takes 0 arguments"),
        ("f", lambda a, b, c, d, e: a, "'f' takes 5 arguments"),
        ("f", lambda a, b: a, "'f' ignores its argument 2"),
        ("f", lambda a, b: max(a, b), "'f'.*np.maximum"),
        ("f", lambda a: a if a > 0 else 0, "'f'.*np.where"),
        ("f", lambda a: math.sqrt(a), "'f'.*use NumPy's"),
        ("f", np.arctan2, "'f'.*no arctan2"),
        ("f", lambda a: a - np.mean(a), "'f'.*no mean"),
        ("f", lambda a: a[0], "'f' raised TypeError"),
        ("f", lambda a: None, "'f'.*NoneType"),
        ("f", lambda a: a + np.inf, "'f'.*finite numbers"),
        ("f", lambda a: ((a**16) ** 16) ** 16, "'f'.*over 500 characters"),
        ("f", lambda a: a * next(COUNT), "'f' gave two answers"),
        ("f", lambda a: a**17, r"f\(-1\) is -1, but its trace"),
        ("f", lambda a: a.astype(int), r"f\(0.37\) is 0, but"),
        ("f", "a + 1", "a name and then a function"),
        ("max", np.abs, "'max' already has a meaning"),
        ("a b", np.abs, "'a b' cannot name"),
    ],
)
def test_a_refusal_names_the_culprit_and_the_cure(name, function, complaint):
    with pytest.raises(InputError, match=complaint):
        make_primitive(name, function)


def test_bounds_agree_with_the_table_on_what_is_total():
    for primitive in PRIMITIVES.values():
        assert is_total(primitive.formula, primitive.arity) == primitive.total, primitive


@pytest.mark.parametrize(
    ("spellings", "complaint"),
    [
        (["f(a)=a*2", "f(a)=a*3"], "two primitives are called 'f'"),
        (["f(x)=x"], "a, b, c and d"),
        (["f=a"], "define one as"),
        ([f"f{n}(a)=a" for n in range(33)], "the limit is 32"),
    ],
)
def test_bad_definitions(spellings, complaint):
    with pytest.raises(InputError, match=complaint):
        choose_primitives(spellings)
