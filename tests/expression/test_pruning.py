import pytest
from hypothesis import given, settings

from parallelgp.expression.nodes import Constant, Leaf, size
from parallelgp.expression.pruning import is_finite_throughout, prune
from tests.expression.terms import COLUMNS, FAR, RED, A, ordinary_terms, seeds, value
from tests.model.examples import PROPERTY, call


@settings(PROPERTY, max_examples=20)
@given(seeds)
def test_pruning_keeps_the_values_and_adds_no_node(seed):
    for term in ordinary_terms(seed):
        pruned = prune(term, COLUMNS.get)
        assert value(pruned) == pytest.approx(value(term), abs=1e-9)
        assert size(pruned) <= size(term)


@pytest.mark.parametrize(
    ("term", "expected"),
    [
        (call("tanh", call("min", Leaf(A), Leaf(FAR))), call("tanh", Leaf(A))),
        (call("abs", Leaf(FAR, -2)), Leaf(FAR, 2)),
        (call("mul", Leaf(RED), Leaf(RED, 1, 1)), Constant(0)),
        (call("max", Leaf(A), Leaf(RED)), call("max", Leaf(A), Leaf(RED))),
    ],
)
def test_only_dead_branches_go(term, expected):
    assert prune(term, COLUMNS.get) == expected


@pytest.mark.parametrize(
    ("term", "is_finite"),
    [
        (call("tanh", call("div", Leaf(A), Leaf(FAR))), True),
        (call("tanh", call("div", Leaf(A), Leaf(RED))), False),
        (call("min", Leaf(A), call("exp", Leaf(FAR, 10))), False),
        (call("square", Leaf(FAR, 1e200)), False),
        (Leaf(FAR, 1e308), False),
    ],
)
def test_overflow_is_found_even_where_it_is_hidden(term, is_finite):
    assert is_finite_throughout(term, COLUMNS.get) == is_finite
