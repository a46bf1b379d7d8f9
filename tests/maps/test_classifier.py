import itertools

import numpy as np
import pytest

from parallelgp.data.table import Table
from parallelgp.expression.nodes import Leaf, Number, call
from parallelgp.maps.classifier import Classifier
from parallelgp.model.model import Model, Score

NAMES = tuple("abcdef")
LEAVES = tuple(Leaf(Number(name, 0.3)) for name in NAMES)


@pytest.mark.parametrize("odd", [[], [np.nan], [0.0, 1e308]], ids=["plain", "missing", "huge"])
def test_calls_that_only_rounding_decides_are_the_models(odd):
    """All classes have the same sum, in different orders."""
    random, terms = np.random.default_rng(0), (*LEAVES, call("div", *LEAVES[:2]))
    summands = list(enumerate(random.normal(size=len(terms)).round(2)))
    orders = itertools.islice(itertools.permutations(summands), 0, None, 999)
    scores = tuple(Score(0.1, order) for order in orders)
    model = Model(tuple(range(len(scores))), "y", NAMES, frozenset(), terms, scores)
    values = random.choice([*random.normal(size=30), *odd], (len(NAMES), 1000))
    table = Table(dict(zip(NAMES, values, strict=True)), 1000)
    expected = model.class_indices(table)
    assert len(set(expected)) > 3
    assert np.array_equal(Classifier(model).class_indices(table), expected)
