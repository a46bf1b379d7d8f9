"""From expressions to a model: tidying, strengths and heuristic rules."""

from dataclasses import replace

import numpy as np
import pytest

from parallelgp.expression.nodes import Constant, Leaf, call, size
from parallelgp.kernel.subtrees import Alphabet, ramped_trees
from parallelgp.kernel.trees import KINDS
from parallelgp.methods.decoding import to_expression
from parallelgp.methods.gpce.assembly import make_cell
from parallelgp.methods.tidying import readable
from parallelgp.model.forms.firing import Firing, Override, firing_model
from tests.methods.gpce.trainers import trainer_for


def parts(x, y):
    method = trainer_for(x, y).method
    leaves = [Leaf(feature.input) for feature in method.problem.schema.features]
    return method, method.assembler.finisher, leaves


def predictions(method, cell):
    model = firing_model(method.problem.blank, Firing((cell,)))
    return model.class_indices(method.problem.pilot.table)


def test_single_fire_strength_rule_and_reject():
    groups = [  # the three outputs, the class, the rows, and the class expected
        ((1, -1, -1), 0, 20, 0),
        ((-1, 1, -1), 1, 4, 1),
        ((-1, -1, 1), 2, 5, 2),
        ((1, -1, 1), 2, 2, 2),  # too few for a rule, but 2 is the stronger
        ((1, 1, -1), 1, 3, 1),  # 0 is the stronger, but a rule overrides it
        ((-1, 1, -1), 0, 6, 1),
        ((-3, -2, -1), 0, 1, 2),  # none fires: the largest output
    ]
    outputs, labels, counts, expected = zip(*groups, strict=True)
    x, y = np.repeat(outputs, counts, axis=0).astype(float), np.repeat(labels, counts)
    method, finisher, leaves = parts(x, y)
    cell = make_cell(dict(enumerate(leaves)), np.ones(len(y), bool), finisher)
    assert [each.strength for each in cell.detectors] == pytest.approx([20 / 25, 7 / 13, 1], 1e-3)
    assert cell.overrides == (Override((0, 1), 1),)
    assert predictions(method, cell).tolist() == np.repeat(expected, counts).tolist()
    assert (
        make_cell({0: Constant(-1.0)}, np.ones(len(y), bool), finisher).detectors[0].strength == 0
    )


def test_rules_never_lower_training_accuracy():
    gains = []
    for seed in range(10):
        random = np.random.default_rng(seed)
        y = random.integers(4, size=200)
        method, finisher, leaves = parts(
            random.normal(size=(200, 4)) + np.eye(4)[y] * [3, 2, 1, 3], y
        )
        cell = make_cell(dict(enumerate(leaves)), np.ones(200, bool), finisher)
        right = [(predictions(method, c) == y).sum() for c in (cell, replace(cell, overrides=()))]
        gains.append(right[0] - right[1])
    assert min(gains) >= 0
    assert max(gains) > 0


def test_tidying_changes_no_sign_and_adds_no_node():
    random = np.random.default_rng(0)
    x = np.c_[random.normal(1e6, 3, 300), random.integers(3, size=300), random.normal(size=300)]
    method, finisher, _ = parts(x, np.arange(300) % 2)
    kinds = np.array([KINDS[name] for name in ("add", "sub", "mul", "div", "iflte", "sin")])
    saved = 0
    for tree in ramped_trees(Alphabet(kinds, np.arange(3)), 300, 21, key=0):
        before = to_expression(tree, method.problem.schema.features, method.vocabulary)
        after = readable(before, finisher)
        fires = (finisher.values(before) >= 0) & finisher.is_finite(before)
        assert np.array_equal(finisher.values(after) >= 0, fires)
        assert finisher.is_finite(after)
        assert size(after) <= size(before)
        saved += size(after) < size(before) and not isinstance(after, Constant)
    assert saved > 50


def test_a_linear_tree_becomes_one_leaf_for_each_column():
    _, finisher, (a, b) = parts(np.random.default_rng(0).normal(size=(50, 2)), np.arange(50) % 2)
    tree = call("sub", call("add", a, a), call("div", call("sub", b, a), Constant(4.0)))
    first, second = readable(tree, finisher).arguments
    assert (first.input, second.input) == (a.input, b.input)
    assert first.scale / second.scale == pytest.approx(-9, 1e-2)
