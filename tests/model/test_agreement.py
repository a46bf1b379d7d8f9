"""The formula is the model: every way of computing it gives the same numbers."""

import math
import sys

import numpy as np
import pytest
from hypothesis import given, settings

from parallelgp.expression.nodes import Call, Constant, Equals, Leaf, Missing
from parallelgp.expression.primitives import PRIMITIVES, Primitive
from parallelgp.model import model as model_module
from parallelgp.model.model import Model, Score
from parallelgp.model.parsing import MAX_DEPTH
from parallelgp.model.storage import load_model, model_bytes
from tests.formula_reader import predict_from_text, scores_from_text
from tests.model.examples import PROPERTY, X, Y, call, exported, models_with_rows, one_term_model

pytestmark = pytest.mark.filterwarnings("error")

LARGEST = sys.float_info.max
NAIVE_PRIMITIVES = {
    "add": lambda a, b: a + b,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "div": lambda a, b: a / b,
    "min": np.minimum,
    "max": np.maximum,
    "hypot": lambda a, b: np.sqrt(a * a + b * b),
    "abs": abs,
    "relu": lambda a: np.maximum(a, 0.0),
    "square": lambda a: a * a,
    "softsign": lambda a: a / (1 + abs(a)),
    "bump": lambda a: 1 / (1 + a * a),
    "gauss": lambda a: np.exp(-a * a),
    "sqrtabs": lambda a: np.sqrt(abs(a)),
    "tanh": np.tanh,
    "exp": np.exp,
    "log": np.log,
    "sin": np.sin,
    "cos": np.cos,
    "iflte": lambda a, b, c, d: np.where(a <= b, c, d),
}


def naive_value(node, row):
    if isinstance(node, Constant):
        return np.float64(node.value)
    if isinstance(node, Call):
        return NAIVE_PRIMITIVES[node.primitive.name](*(naive_value(a, row) for a in node.arguments))
    cell = row[node.input.column]
    absent = cell is None or (isinstance(cell, float) and not math.isfinite(cell))
    if isinstance(node.input, Missing):
        value = np.float64(absent)
    elif isinstance(node.input, Equals):
        value = np.float64(cell == node.input.category)
    else:
        value = np.float64(node.input.fill if absent else cell)
    if node.centre == 0:
        return node.scale * value
    return node.centre - value if node.scale == -1 else node.scale * (value - node.centre)


def naive_score(model, score, row):
    total = score.bias
    for term, weight in score.weights:
        if weight:
            total = total + weight * naive_value(model.terms[term], row)
    return -LARGEST if math.isnan(total) else max(-LARGEST, min(total, LARGEST))


def assert_all_agree(model, columns):
    scores, labels = model.class_scores(columns), model.predict(columns)
    module, text = exported(model), str(model)
    assert module["class_scores"](columns).tobytes() == scores.tobytes()
    assert module["predict_proba"](columns).tobytes() == model.predict_proba(columns).tobytes()
    assert repr(module["predict"](columns).tolist()) == repr(labels.tolist())
    assert list(scores_from_text(text, columns).values()) == scores.T.tolist()
    assert predict_from_text(text, columns) == [str(label) for label in labels]


@settings(PROPERTY, max_examples=150)
@given(models_with_rows())
def test_predict_matches_a_row_by_row_interpreter(example):
    model, columns = example
    rows = [dict(zip(columns, cells, strict=True)) for cells in zip(*columns.values(), strict=True)]
    with np.errstate(all="ignore"):
        expected = [[naive_score(model, score, row) for score in model.scores] for row in rows]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(model_module, "BLOCK_ROWS", 10)
        assert model.class_scores(columns).tolist() == expected
        labels = model.predict(columns).tolist()
    assert repr(labels) == repr([model.classes[row.index(max(row))] for row in expected])
    np.testing.assert_allclose(model.predict_proba(columns).sum(axis=1), 1)


@settings(PROPERTY, max_examples=300)
@given(models_with_rows())
def test_text_python_and_predict_agree(example):
    assert_all_agree(*example)
    assert all(line.isprintable() for line in str(example[0]).split("\n"))


@pytest.mark.parametrize("primitive", PRIMITIVES.values(), ids=PRIMITIVES)
def test_a_row_alone_gives_the_same_bits_as_in_a_block(primitive):
    model = one_term_model(call(primitive.name, *(X, Y, Y, X)[: primitive.arity]))
    rows = np.random.default_rng(0).normal(size=(64, 2)) * 3
    rows[:4] = [[0.0, -0.0], [-0.0, 0.0], [0.0, 0.0], [-0.0, -0.0]]
    alone = np.concatenate([model.term_values(row[None]) for row in rows])
    assert alone.tobytes() == model.term_values(rows).tobytes()


@pytest.mark.parametrize(
    "primitive",
    [
        Primitive("lambda", 2, "maximum(a, b) / (1.05 + exp(-b))"),
        Primitive("gap", 2, "abs(a - b)", infix="~"),
        Primitive("root", 1, "sqrt(a)", total=False),
    ],
    ids=lambda primitive: primitive.name,
)
def test_a_new_primitive_needs_only_its_table_entry(primitive, monkeypatch, tmp_path):
    monkeypatch.setitem(PRIMITIVES, primitive.name, primitive)
    model = one_term_model(call(primitive.name, *(X, Y)[: primitive.arity]))
    (tmp_path / "model.json").write_bytes(model_bytes(model))
    assert_all_agree(load_model(tmp_path), {"x": [4.0, -1.0, 0.5], "y": [1.0, 2.0, -3.0]})


@pytest.mark.parametrize("primitive", ["sub", "max"])
def test_the_deepest_model_that_loads_can_be_exported(primitive, tmp_path):
    term = Leaf(X.input, 2.0, 1.0)
    for _ in range(MAX_DEPTH - 1):
        term = call(primitive, Y, term)
    (tmp_path / "model.json").write_bytes(model_bytes(one_term_model(term)))
    model, columns = load_model(tmp_path), {"x": [4.0, -1.0], "y": [1.0, -2.0]}
    assert exported(model)["predict"](columns).tolist() == model.predict(columns).tolist()
    assert str(model).count("y") >= MAX_DEPTH - 1


def test_a_sum_of_thousands_of_terms_can_be_exported():
    terms = tuple(Leaf(X.input, centre=index / 7) for index in range(3000))
    weights = tuple((index, (-1.0) ** index / 3) for index in range(3000))
    model = Model((0, 1), "y", ("x",), frozenset(), terms, (Score(0.0), Score(1.0, weights)))
    assert_all_agree(model, {"x": [0.3, 1e9]})
