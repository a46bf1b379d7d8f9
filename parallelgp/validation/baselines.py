"""Standard classifiers with fixed settings, on the features and weights that the search gets."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import f_classif
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

Floats = NDArray[np.floating[Any]]
BOOSTED_FEATURES = 200  # its time grows with the features, however few the rows


def baseline_probabilities(
    name: str, x: Floats, codes: NDArray[np.int32], weights: Floats, new_x: Floats, seed: int
) -> Floats:
    """By row of `new_x` and by class. Each class has a row in `codes`."""
    # With one thread, sums have one order, and ranks do not fight over cores.
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        given = None if (weights == 1).all() else weights.astype(np.float64)
        return LEARNERS[name](x, codes, given, new_x, seed % 2**32)


def _majority(x: Floats, codes: Any, weights: Floats | None, new_x: Floats, seed: int) -> Floats:
    totals = np.bincount(codes, weights)
    return np.tile(totals / totals.sum(), (len(new_x), 1))


def _logistic(x: Floats, codes: Any, weights: Floats | None, new_x: Floats, seed: int) -> Floats:
    model = LogisticRegression(max_iter=500).fit(x.astype(np.float64), codes, weights)
    return np.asarray(model.predict_proba(new_x.astype(np.float64)))


def _tree(x: Floats, codes: Any, weights: Floats | None, new_x: Floats, seed: int) -> Floats:
    """Each leaf gets one more row, shared by all classes, or one error would ruin the log loss."""
    model = DecisionTreeClassifier(min_samples_leaf=5, random_state=seed).fit(x, codes, weights)
    rows, shares = model.tree_.n_node_samples[model.apply(new_x), None], model.predict_proba(new_x)
    return np.asarray((shares * rows + 1 / shares.shape[1]) / (rows + 1))


def _boosting(x: Floats, codes: Any, weights: Floats | None, new_x: Floats, seed: int) -> Floats:
    if x.shape[1] > BOOSTED_FEATURES:
        with warnings.catch_warnings(action="ignore"):  # about constant features, which go last
            strengths = f_classif(x.astype(np.float64), codes)[0]
        best = np.sort(np.argsort(-strengths, kind="stable")[:BOOSTED_FEATURES])
        x, new_x = x[:, best], new_x[:, best]
    model = HistGradientBoostingClassifier(
        min_samples_leaf=min(20, max(1, len(x) // 5)),
        l2_regularization=1.0,  # or a rare class's steps can grow without bound
        early_stopping=False,  # its own split would ignore the groups
        random_state=seed,
    )
    return np.asarray(model.fit(x, codes, weights).predict_proba(new_x))


LEARNERS = {"majority": _majority, "logistic": _logistic, "tree": _tree, "boosting": _boosting}
