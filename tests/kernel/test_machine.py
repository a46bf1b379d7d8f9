import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from parallelgp import make_primitive
from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.kernel.machine import BATCH, BLOCK, tree_sums, tree_values
from parallelgp.kernel.sums import products, total
from parallelgp.kernel.tiles import CHUNK, TILES_PER_CHUNK, WIDTH, to_tiles
from parallelgp.kernel.trees import ARITY, KINDS, LEAF, UNUSED
from parallelgp.kernel.vocabulary import Vocabulary
from tests.kernel.naive import (
    NAIVE_PRIMITIVES,
    flat,
    population,
    random_tree,
    untiled,
    value,
    value_and_error,
)

PROPERTY = settings(max_examples=20, derandomize=True, deadline=None, database=None)
ROW_COUNTS = [1, *(size + step for size in (WIDTH, CHUNK, BLOCK * WIDTH) for step in (-1, 0, 1))]
TOTAL = [name for name, primitive in PRIMITIVES.items() if primitive.total]
X, Y = (0, 1.0, 0.0), (1, 1.0, 0.0)


def random_case(seed, n_rows, n_trees=13):
    random = np.random.default_rng(seed)
    columns, targets = random.uniform(-1, 1, (2, 5, n_rows)).astype(np.float32)
    return [random_tree(random, 3, 5, TOTAL) for _ in range(n_trees)], columns, targets


def assert_values_match(trees, columns):
    found = untiled(tree_values(flat(trees), to_tiles(columns)), columns.shape[1])
    for tree, values in zip(trees, found, strict=True):
        expected, error = value_and_error(tree, columns)
        assert ((abs(values - expected) <= error) | np.isnan(values) & np.isnan(expected)).all(), (
            tree
        )


@pytest.mark.filterwarnings("ignore:invalid value encountered in log")
@pytest.mark.parametrize("name", PRIMITIVES)
def test_each_primitive_with_each_kind_of_operand(name):
    random = np.random.default_rng(0)
    columns = (random.uniform(0.1, 4, (2, 300)) * random.choice([-1, 1], (2, 300))).astype("f4")
    operands = [X, Y, (1, -0.5, 5.0), 1.5, ("add", X, 4.5), ("min", Y, X)]
    arguments = itertools.product(operands, repeat=PRIMITIVES[name].arity)
    assert_values_match([(name, *each) for each in arguments], columns)


@pytest.mark.parametrize("name", ["tanh", "gauss", "bump", "softsign", "sqrtabs", "relu"])
def test_zero_and_extreme_arguments(name):
    assert_values_match([(name, X)], np.array([[0, 1e-30, 50, -50, 1e18, -1e18]], "f4"))


@pytest.mark.parametrize("n_rows", ROW_COUNTS)
def test_random_trees_around_tile_chunk_and_block_sizes(n_rows):
    assert_values_match(*random_case(n_rows, n_rows, 50)[:2])


@pytest.mark.parametrize("name", ["sin", "cos", "log"])
def test_functions_follow_numpy_on_and_off_their_domain(name):
    special = [0, -0.0, 1e-42, 1e-38, 1e-20, 1, np.inf, -np.inf, np.nan]
    x = np.array([[*special, *np.linspace(-2000, 2000, 9999), 1e9, -1e20, 3e38]], "f4")
    found = untiled(tree_values(flat([(name, X)]), to_tiles(x)), x.size)[0]
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x[0].astype(float))
    exact = slice(None if name == "log" else -3)  # float32 cannot count the turns of the last
    np.testing.assert_allclose(found[exact], expected[exact], 1e-6, 2e-6)
    assert name == "log" or (abs(found[-3:]) < 1.001).all()


OWN = {
    "leaky": lambda a: np.where(a > 0, a, 0.125 * a),
    "ratio": lambda a, b: a / (1 + abs(b)),
    "blend": lambda a, b, c: a - 2 * b + np.maximum(0.5, c),
    "hidden": lambda a, b, c, d: np.minimum(np.log(a), b) - c + 3 * d,
}


@pytest.mark.filterwarnings("ignore:.* encountered in log")
@pytest.mark.parametrize("name", OWN)
def test_own_primitives_with_each_kind_of_operand(name, monkeypatch):
    vocabulary = Vocabulary(map(make_primitive, OWN, OWN.values()))
    kind = vocabulary.chosen[list(OWN).index(name)]
    monkeypatch.setitem(KINDS, name, kind)
    monkeypatch.setitem(NAIVE_PRIMITIVES, name, OWN[name])
    columns = np.random.default_rng(0).uniform(-4, 4, (2, 200)).astype("f4")
    operands = [X, (1, -0.5, 5.0), 1.5, ("add", Y, 4.5), ("iflte", X, ("abs", Y), Y, 2.0)]
    calls = [(name, *each) for each in itertools.product(operands, repeat=vocabulary.arities[kind])]
    trees = [*calls, *(("sub", ("abs", Y), call) for call in calls)]
    found = untiled(tree_values(flat(trees), to_tiles(columns), vocabulary), 200)
    np.testing.assert_allclose(found, [value(tree, columns) for tree in trees], 1e-4, 1e-4)
    with pytest.raises(ValueError, match="unknown primitive"):
        tree_values(flat(calls), to_tiles(columns))


def test_a_tree_that_fills_the_stack():
    tree = ("abs", X)
    for step in range(49):
        tree = ("sub", ("abs", (step % 2, 1.0, step / 8)), tree)
    wide = X
    for _ in range(20):
        wide = ("iflte", ("abs", X), ("abs", Y), ("abs", X), wide)
    for each in tree, wide, ("iflte", X, Y, X, Y):
        assert_values_match([each], random_case(0, WIDTH + 1)[1])


LEAF_NODE, ADD, ABS = (LEAF, 1, 0, 1, 0), (KINDS["add"], 3, 0, 0, 0), (KINDS["abs"], 2, 0, 0, 0)
MALFORMED = {
    "empty": [(UNUSED, 0, 0, 0, 0)],
    "no argument": [ABS],
    "an argument short": [LEAF_NODE, ADD],
    "two roots": [LEAF_NODE, LEAF_NODE],
    "a gap": [LEAF_NODE, LEAF_NODE, (UNUSED, 0, 0, 0, 0), ADD],
    "a span too long": [LEAF_NODE, LEAF_NODE, (KINDS["abs"], 3, 0, 0, 0)],
    "a span too short": [LEAF_NODE, LEAF_NODE, (KINDS["add"], 2, 0, 0, 0), ADD, ADD],
    "a leaf with a span": [LEAF_NODE, (LEAF, 2, 0, 1, 0)],
    "a wide call an argument short": [*[LEAF_NODE] * 3, (KINDS["iflte"], 4, 0, 0, 0)],
    "a wide call an argument over": [*[LEAF_NODE] * 5, (KINDS["iflte"], 6, 0, 0, 0)],
    "unknown primitive": [LEAF_NODE, (len(ARITY), 2, 0, 0, 0)],
    "negative kind": [(-1, 1, 0, 1, 0)],
    "unknown column": [(LEAF, 1, 2, 1, 0)],
    "negative column": [(LEAF, 1, -1, 1, 0)],
}


@pytest.mark.parametrize("case", MALFORMED)
def test_a_malformed_tree_is_refused(case):
    trees, x = population([[LEAF_NODE], MALFORMED[case]]), to_tiles(np.ones((2, 3)))
    with pytest.raises(ValueError, match="not well formed"):
        tree_values(trees, x)
    with pytest.raises(ValueError, match="not well formed"):
        tree_sums(trees, x, x, 0)


@pytest.mark.parametrize("n_rows", ROW_COUNTS)
def test_sums_match_float64(n_rows):
    trees, columns, targets = random_case(n_rows, n_rows)
    found = total(tree_sums(flat(trees), to_tiles(columns), to_tiles(targets, 0), 4))
    f = np.array([value(tree, columns) for tree in trees])
    expected = np.hstack([f @ targets.T, (f * f) @ targets[:4].T])
    assert (abs(found - expected) <= 1e-5 * (1 + f * f).sum(axis=1, keepdims=True)).all()


@PROPERTY
@given(st.integers(0, 999), st.lists(st.integers(0, 9), max_size=4), st.permutations(range(13)))
def test_sums_keep_their_bits_under_any_split_of_rows_and_trees(seed, cuts, order):
    trees, columns, targets = random_case(seed, 8 * CHUNK + seed)
    trees, x, targets = flat(trees), to_tiles(columns), to_tiles(targets * 1000, 0)
    whole = tree_sums(trees, x, targets, 2)

    edges = np.sort(cuts).astype(int) * TILES_PER_CHUNK
    shards = list(zip(np.split(x, edges), np.split(targets, edges), strict=True))
    assert np.array_equal(sum(tree_sums(trees, *shard, 2) for shard in shards[::-1]), whole)
    for group in np.split(np.array(order), sorted(cuts)):
        assert np.array_equal(tree_sums(trees[group], x, targets, 2), whole[group])
    assert np.array_equal(products(tree_values(trees, x), targets), whole[:, :5])


def test_a_trees_sums_do_not_depend_on_its_batch():
    trees, columns, targets = random_case(0, 2 * WIDTH + 1)
    trees, rows = flat(trees * 2)[: 2 * BATCH + 1], (to_tiles(columns), to_tiles(targets, 0), 2)
    alone = np.concatenate([tree_sums(trees[[index]], *rows) for index in range(2 * BATCH + 1)])
    for count in range(len(trees) + 1):
        np.testing.assert_array_equal(tree_sums(trees[:count], *rows), alone[:count])


@pytest.mark.parametrize("bad", [("div", X, 0.0), ("exp", (0, 200.0, 0.0)), 1e20])
def test_overflow_spoils_only_its_own_tree(bad):
    x = to_tiles(np.ones((1, 5)), 0)
    sums = total(tree_sums(flat([X, bad, 2.0]), to_tiles(np.ones((1, 5))), x, 0))
    np.testing.assert_array_equal(sums[:, 0], [5, np.nan, 10])


def test_targets_must_match_the_rows():
    short, long = to_tiles(np.ones((1, 1))), to_tiles(np.ones((1, WIDTH + 1)))
    for x, targets, n_squared in (long, short, 0), (short, short, 2):
        with pytest.raises(ValueError, match="do not match"):
            tree_sums(flat([X]), x, targets, n_squared)
