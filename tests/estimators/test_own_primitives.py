import json

import numpy as np
import pytest

from parallelgp import GPClassifier, make_primitive
from tests.commands import model_of, python, train, write_csv

X, NEW = np.random.default_rng(0).normal(size=(2, 500, 3))
GATE = make_primitive("gate", lambda a, b, c: np.where(a > 0, b, c))
FRESH = """
import json, sys
from parallelgp import load_model
model = load_model(sys.argv[1])
assert "gate(a, b, c) = " in str(model)
print(model.predict(json.loads(sys.argv[2])).tolist())
assert not {"numba", "cloudpickle"} & set(sys.modules)
"""


def labels(x):
    return np.where(x[:, 0] > 0, x[:, 1], x[:, 2]) > 0


def test_a_primitive_is_used_and_its_model_works_in_a_fresh_process(tmp_path):
    fitted = GPClassifier(primitives=[GATE], generations=30).fit(X, labels(X))
    assert fitted.score(NEW, labels(NEW)) > 0.93
    fitted.save(tmp_path / "model.json")
    stored = json.loads(model_of(tmp_path))["primitives"]
    assert stored == [{"name": "gate", "arity": 3, "formula": GATE.formula}]
    result = python("-c", FRESH, tmp_path, NEW.tolist())
    assert (result.stderr, result.stdout) == ("", f"{fitted.predict(NEW).tolist()}\n")


def test_the_command_line_takes_definitions_and_resumes_with_them(tmp_path):
    data = write_csv(
        tmp_path / "d.csv", {f"x{i}": X[:, i] for i in range(3)} | {"y": labels(X) * 1}
    )
    flags = "--primitives", f"add,{GATE.spelling}", "--test", 0, "--generations", 30
    train(data, *flags, "--stop-after", 14, "--out", tmp_path / "run")
    train("--resume", "--out", tmp_path / "run")
    fitted = GPClassifier(primitives=["add", GATE], generations=30).fit(X, labels(X) * 1)
    fitted.save(tmp_path / "model.json")
    assert b'["gate"' in model_of(tmp_path) == model_of(tmp_path / "run")


def test_a_partial_primitive_is_finite_on_every_training_row():
    floor = make_primitive("floor", lambda a: np.maximum(np.log(a), -1))
    x = np.exp(X / 2)
    fitted = GPClassifier(primitives=[floor, "log", "mul"], price=0, generations=30)
    assert fitted.fit(x, labels(X)).score(x, labels(X)) > 0.75
    assert np.isfinite(fitted.model_.term_values(x)).all()
    assert fitted.front_.members[-1].log_loss == pytest.approx(fitted.history_[-1][1], abs=0.01)


def test_a_bare_function_is_sent_to_make_primitive():
    with pytest.raises(ValueError, match="make_primitive"):
        GPClassifier(primitives=["add", lambda a: a]).fit(X, labels(X))
