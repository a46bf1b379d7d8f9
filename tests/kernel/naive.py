"""Trees as nested tuples, and what they mean in plain NumPy.

A tree is a constant, (column, scale, centre), or (primitive, *arguments).
"""

import numpy as np

from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.kernel.trees import CONSTANT, KINDS, LEAF, empty_trees
from tests.model.test_agreement import NAIVE_PRIMITIVES

ROUNDING = 4e-6  # of one operation in the kernel, relative to its operands and result


def random_tree(random, depth, n_columns, names):
    if depth and random.random() < 0.8:
        name = str(random.choice(names))
        arity = PRIMITIVES[name].arity
        return name, *(random_tree(random, depth - 1, n_columns, names) for _ in range(arity))
    column, (scale, centre) = int(random.integers(n_columns)), random.integers(-16, 17, 2) / 8
    return [float(scale), (column, 1.0, 0.0), (column, scale, centre)][random.integers(3)]


def value(tree, columns):
    return value_and_error(tree, columns)[0]


def value_and_error(tree, columns):
    """The value in float64, and how far float32 may stray from it."""
    if isinstance(tree, float):
        return np.full(columns.shape[1], tree), np.zeros(columns.shape[1])
    if isinstance(tree[0], int):
        column, scale, centre = tree
        x = columns[column].astype(np.float64)
        return scale * (x - centre), ROUNDING * abs(scale) * (abs(x) + abs(centre))
    function = NAIVE_PRIMITIVES[tree[0]]
    arguments, errors = zip(*(value_and_error(each, columns) for each in tree[1:]), strict=True)
    result = function(*arguments)
    error = ROUNDING * (1 + abs(result))
    for i, stray in enumerate(errors):
        moved = ([*arguments[:i], arguments[i] + s, *arguments[i + 1 :]] for s in (stray, -stray))
        error = error + np.maximum(*(abs(function(*each) - result) for each in moved))
    return result, error


def nodes(tree):
    if isinstance(tree, float):
        return [(CONSTANT, 1, 0, tree, 0)]
    if isinstance(tree[0], int):
        return [(LEAF, 1, *tree)]
    below = [node for argument in tree[1:] for node in nodes(argument)]
    return [*below, (KINDS[tree[0]], len(below) + 1, 0, 0, 0)]


def population(node_lists):
    trees = empty_trees(len(node_lists), max(map(len, node_lists)))
    for row, tree in zip(trees, node_lists, strict=True):
        row[: len(tree)] = np.array(tree, trees.dtype)
    return trees


def flat(trees):
    return population([nodes(tree) for tree in trees])


def untiled(tiles, n_rows):
    return np.concatenate(list(tiles), axis=1)[:, :n_rows]
