"""What holds for both `fuzzy` and `helpr`."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris, load_wine

from parallelgp import GPClassifier, load_model
from parallelgp.engine import scoring
from tests.commands import mixed_columns, model_of, summary_of, train, write_csv
from tests.methods.accuracy import landsat, median_accuracy

pytestmark = pytest.mark.parametrize("method", ["fuzzy", "helpr"])
QUICK = {"random_state": 0, "generations": 20, "population": 40}


@pytest.mark.parametrize(("topology", "ranks"), [("ring", 4), ("grid", 2)])
def test_ranks_shards_threads_and_a_stop_change_nothing(
    method, topology, ranks, tmp_path, monkeypatch
):
    data = write_csv(tmp_path / "data.csv", mixed_columns(4500))  # more than helpr's sample
    job = data, "--method", method, "--topology", topology, "--islands", 2, "--population", 8
    job += "--generations", 23, "--class-weight", "balanced"
    alone, spread = tmp_path / "alone", tmp_path / "spread"
    train(*job, "--out", alone)
    train(*job, "--out", spread, "--stop-after", 21, "--shards", ranks // 2, ranks=ranks)
    monkeypatch.setattr(scoring, "COST_PER_THREAD", 1)
    assert not summary_of(spread)["finished"]
    train(data, "--out", spread, "--resume", "--threads", 3)
    assert model_of(spread) == model_of(alone)
    for key in "evaluations", "node_rows":
        assert summary_of(spread)[key] == summary_of(alone)[key]


def test_floors(method):
    assert median_accuracy(*load_iris(return_X_y=True), method) >= 0.92
    assert median_accuracy(*load_wine(return_X_y=True), method, generations=20) >= 0.88
    assert median_accuracy(*landsat(), method, count=1, generations=20) >= 0.78


def test_text_and_missing_cells(method, tmp_path):
    random = np.random.default_rng(0)
    colour, dose = random.choice(["red", "blue", "green"], 400), random.normal(size=400)
    dose[random.random(400) < 0.3] = np.nan
    x, y = pd.DataFrame({"colour": colour, "dose": dose}), (colour == "red") & ~np.isnan(dose)
    fitted = GPClassifier(method, **QUICK).fit(x[:300], y[:300])
    fitted.save(tmp_path / "model.json")
    assert np.mean(load_model(tmp_path / "model.json").predict(x[300:]) == y[300:]) > 0.95


def test_weights_decide_between_contradicting_labels(method):
    x = np.tile(np.random.default_rng(0).normal(size=(100, 2)), (2, 1))
    y = (x[:, 0] > 0) ^ (np.arange(200) < 100)
    for weights in np.repeat([[20, 1], [1, 20]], 100, axis=1):
        fitted = GPClassifier(method, **QUICK).fit(x, y, sample_weight=weights)
        assert fitted.score(x[weights > 1], y[weights > 1]) > 0.85


@pytest.mark.parametrize(
    ("sizes", "n_columns"), [([2, 2], 1), ([2, 80, 9], 3), ([8] * 26, 4), ([15, 15], 2000)]
)
def test_odd_shapes(method, sizes, n_columns):
    random, y = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    x = random.normal(size=(len(sizes), n_columns))[y] + random.normal(0, 0.1, (len(y), n_columns))
    fitted = GPClassifier(method, **QUICK).fit(x, y)
    assert fitted.score(x, y) > max(sizes) / len(y)
    assert np.allclose(fitted.predict_proba(x).sum(axis=1), 1)


def test_terms_are_finite_on_every_training_row(method):
    random = np.random.default_rng(0)
    x = random.integers(-2, 3, (300, 4)) * [1, 1e-80, 1e80, 1.0]
    y = x[:, 0] * x[:, 1] + 1e-80 * x[:, 3] > 0
    x[0, 3] = 1e300
    model = GPClassifier(method, **QUICK).fit(x, y).model_
    assert model.terms
    assert np.isfinite(model.term_values(x)).all()


def test_a_stop_before_the_first_generation_gives_a_model(method):
    fitted = GPClassifier(method, stop_after=0, random_state=0).fit(*load_iris(return_X_y=True))
    assert [generation for generation, *_ in fitted.history_] == [0]
    assert fitted.history_[0][2] == fitted.size_
