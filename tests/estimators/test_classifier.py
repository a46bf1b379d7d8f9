import html
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from parallelgp import GPClassifier, GPTransformer, load_model, make_primitive
from tests.commands import mixed_columns, model_of, train, write_csv

X = np.random.default_rng(0).normal(size=(120, 2))
SIDE = (X[:, 0] > 0).astype(int)
UNMET = {"check_sample_weight_equivalence_on_dense_data": "repeating a row also moves the scaling"}


def quick(**parameters):
    return GPClassifier(generations=3, population=20, **parameters)


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
@parametrize_with_checks(
    [quick(), GPTransformer(generations=3, population=20)], expected_failed_checks=lambda _: UNMET
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_frame_gives_the_model_of_the_command_line(library, tmp_path):
    columns = mixed_columns(400)
    flags = "--test", 0, "--seed", 5, "--islands", 2, "--generations", 15
    train(write_csv(tmp_path / "data.csv", columns), *flags, "--out", tmp_path / "run")
    labels = library.DataFrame(columns)["label"]
    del columns["label"]
    frame = library.DataFrame(columns)
    fitted = GPClassifier(random_state=5, islands=2, generations=15, n_jobs=2).fit(frame, labels)
    fitted.save(tmp_path / "model.json")
    assert model_of(tmp_path) == model_of(tmp_path / "run")
    assert list(fitted.feature_names_in_) == list(columns)
    reordered = frame[list(columns)[::-1]]
    assert list(fitted.predict(reordered)) == list(load_model(tmp_path).predict(columns))


@pytest.mark.parametrize(
    "labels", [[False, True], [10, -3], [0.0, 2.0], [" a", "007"], np.array([7, 9], np.uint8)]
)
def test_labels_come_back_as_given_and_can_be_weighed(labels):
    y = np.asarray(labels)[SIDE]
    predicted = quick(class_weight={y[0].item(): 1.5}).fit(X, y).predict(X)
    assert predicted.dtype == y.dtype
    assert (predicted == y).mean() > 0.9


def test_a_class_weight_matches_an_equal_label():
    by_int, by_float = (quick(class_weight={key: 9}).fit(X, SIDE * 1.0) for key in (1, 1.0))
    assert str(by_int.model_) == str(by_float.model_) != str(quick().fit(X, SIDE * 1.0).model_)


@pytest.mark.parametrize(
    "y", [pd.Series(["a", None, "b"] * 40, dtype="string"), np.array(["a", 1] * 60, object)]
)
def test_missing_and_mixed_labels_are_refused(y):
    with pytest.raises(ValueError, match="missing labels"):
        quick().fit(X, y)


def test_a_pickle_predicts_the_same():
    primitives = [make_primitive("cube", lambda a: a**3)]
    fitted = quick(n_jobs=2, primitives=primitives, fitness=lambda y, p: p[y == 1, 1].sum())
    fitted.fit(X, SIDE)
    copy = pickle.loads(pickle.dumps(fitted))
    assert np.array_equal(copy.predict_proba(X), fitted.predict_proba(X))
    assert copy.fit(X, SIDE).model_ == fitted.model_


def test_a_grid_search_over_own_primitives_in_other_processes():
    useless, product = (make_primitive("f", f) for f in (lambda a, b: a + b, lambda a, b: a * b))
    classifier = GPClassifier(
        generations=12, population=30, fitness=lambda y, p: p[y == 1, 1].sum() - p[y == 0, 1].sum()
    )
    grid = {"gpclassifier__primitives": [[useless], [product]]}
    search = GridSearchCV(make_pipeline(StandardScaler(), classifier), grid, n_jobs=2, cv=2)
    rows = np.random.default_rng(1).normal(size=(400, 2))
    poor, good = search.fit(rows, rows.prod(axis=1) > 0).cv_results_["mean_test_score"]
    assert poor < 0.7 < 0.85 < good


def test_a_notebook_shows_the_formula_as_text():
    classifier, name = quick(), "</pre><script>alert(1)</script>"
    assert "score(" not in classifier._repr_html_() + str(classifier)
    classifier.fit(pd.DataFrame({name: X[:, 0]}), np.array(["<b>", "a&b"])[SIDE])
    shown = classifier._repr_mimebundle_()
    assert name in str(classifier) == str(classifier.model_) in shown["text/plain"]
    assert html.escape(str(classifier)) in shown["text/html"]
    assert "<script>alert" not in shown["text/html"]


@pytest.mark.parametrize("keep", [None, ["x1"]])
def test_an_array_loses_no_column_that_counts_the_rows(keep):
    rows = np.column_stack([np.arange(120), X[:, 0]])
    assert quick(keep=keep).fit(rows, rows[:, 0] > 60).score(rows, rows[:, 0] > 60) > 0.9


def test_a_failed_fit_names_the_parameter_and_leaves_no_model(tmp_path):
    classifier = quick().fit(X, SIDE).set_params(random_state=-1)
    with pytest.raises(ValueError, match=r"^random_state must be"):
        classifier.fit(X, 5 + SIDE)
    with pytest.raises(NotFittedError):
        classifier.predict(X)
    with pytest.raises(NotFittedError):
        classifier.save(tmp_path / "model.json")


def test_an_unnamed_target_is_called_y():
    assert quick().fit(X, pl.Series(SIDE)).model_.target == "y"
