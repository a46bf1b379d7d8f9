import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.inspection import partial_dependence, permutation_importance

from parallelgp.data.frames import as_source
from parallelgp.expression.nodes import Leaf, Missing
from parallelgp.report.influence import effect, importances
from parallelgp.report.rows import Sample
from tests.model.examples import CLINIC, X, one_term_model

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "age": np.where(RANDOM.random(300) < 0.1, np.nan, RANDOM.normal(50, 25, 300)),
        "dose (mg)": RANDOM.integers(0, 7, 300).astype(float),
        "colour": RANDOM.choice(["red", "blue"], 300).astype(object),
    }
)
CODES = (RANDOM.random((300, 1)) > CLINIC.predict_proba(FRAME).cumsum(axis=1)).sum(axis=1)


def sample_of(model, frame, codes):
    return Sample(model.read(as_source(frame, model.columns)), codes)


class Peer(ClassifierMixin, BaseEstimator):
    def fit(self):
        self.classes_ = np.arange(3)
        return self

    def predict(self, frame):
        return CLINIC.class_indices(frame)

    def predict_proba(self, frame):
        return CLINIC.predict_proba(frame)


def test_importances_agree_with_scikit_learn():
    found = importances(CLINIC, sample_of(CLINIC, FRAME, CODES))
    assert [each.column for each in found] == ["dose (mg)", "age", "colour"]
    scoring = ["accuracy", "neg_log_loss"]
    peer = permutation_importance(
        Peer().fit(), FRAME, CODES, scoring=scoring, n_repeats=30, random_state=0
    )
    for name, *ours in found:
        position = FRAME.columns.get_loc(name)
        for value, result in zip(ours, peer.values(), strict=True):
            error = result.importances_std[position] * (2 / 30) ** 0.5
            assert value == pytest.approx(result.importances_mean[position], abs=3 * error)
            assert value > 3 * error


@pytest.mark.parametrize("name", ["age", "dose (mg)"])
def test_a_numbers_effect_is_its_partial_dependence(name):
    found = effect(CLINIC, sample_of(CLINIC, FRAME, CODES), name)
    peer = partial_dependence(Peer().fit(), FRAME, [name], custom_values={name: found.grid})
    np.testing.assert_allclose(found.curves.T, peer["average"])
    if name == "age":
        assert not set(found.grid) & set(FRAME[name])
        ((_, wording, probabilities),) = found.cases
        assert wording == "missing"
        expected = CLINIC.predict_proba(FRAME.assign(age=np.nan)).mean(axis=0)
        np.testing.assert_allclose(probabilities, expected)
    else:
        assert (found.grid.tolist(), found.cases) == ([*range(7)], [])


def test_a_text_columns_effect_names_no_rare_category():
    cases = effect(CLINIC, sample_of(CLINIC, FRAME, CODES), "colour").cases
    assert [case.categories for case in cases] == [["red"], ["blue"]]
    for (colour,), _, probabilities in cases:
        expected = CLINIC.predict_proba(FRAME.assign(colour=colour)).mean(axis=0)
        np.testing.assert_allclose(probabilities, expected)
    rare = FRAME.assign(colour=["one patient's", *FRAME["colour"][1:]])
    cases = effect(CLINIC, sample_of(CLINIC, rare, CODES), "colour").cases
    assert [case[:2] for case in cases] == [(["red"], ""), ([], "any other value")]


def test_columns_that_are_empty_or_only_tested_for_gaps():
    model, codes = one_term_model(Leaf(Missing("x"), np.log(3))), np.zeros(2, int)
    found = effect(model, sample_of(model, {"x": [5.0, np.nan]}, codes), "x")
    shares = {case.wording: case.probabilities[1] for case in found.cases}
    assert shares == pytest.approx({"any value": 0.5, "missing": 0.75})
    model = one_term_model(X)
    found = effect(model, sample_of(model, {"x": [np.inf, np.nan]}, codes), "x")
    assert (found.grid.tolist(), found.curves.tolist()) == ([0], [[0.5, 0.5]])
