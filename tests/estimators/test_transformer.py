import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

from parallelgp import GPClassifier, GPTransformer

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(RANDOM.normal(size=(600, 3)), columns=["age", "dose", "noise"])
XOR = FRAME["age"] * FRAME["dose"] > 0
QUICK = {"generations": 18, "population": 40, "primitives": ["add", "mul"]}


def test_each_feature_is_what_its_name_says():
    transformer = GPTransformer(**QUICK).set_output(transform="pandas")
    features = transformer.fit_transform(FRAME, XOR)
    assert transformer.model_ == GPClassifier(**QUICK).fit(FRAME, XOR).model_
    assert features.shape[1] == len(transformer.model_.terms) > 0
    for name in features:
        assert np.allclose(features[name], FRAME.eval(name))


def test_terms_let_a_linear_model_learn_xor_and_keep_names_through_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), GPTransformer(**QUICK), LogisticRegression())
    assert pipeline.fit(FRAME[:400], XOR[:400]).score(FRAME[400:], XOR[400:]) > 0.9
    assert "dose" in pipeline[:-1].get_feature_names_out()[0]


def test_without_terms_a_pipeline_predicts_the_majority():
    pipeline = make_pipeline(GPTransformer(**QUICK), LogisticRegression())
    assert not pipeline.fit(FRAME, RANDOM.random(600) < 0.2).predict(FRAME).any()
    assert list(pipeline[0].get_feature_names_out()) == ["1"]


@pytest.mark.parametrize(
    "check",
    [
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_conventions_that_check_estimator_leaves_out(check):
    getattr(estimator_checks, check)("GPTransformer", GPTransformer(generations=3, population=20))
