"""scikit-learn's conventions for X and y, on top of our own tables."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from parallelgp.data.frames import as_source, unnamed_columns
from parallelgp.data.labels import Labels
from parallelgp.data.limits import MAX_CLASSES, check_limit
from parallelgp.data.table import Source
from parallelgp.errors import InputError
from parallelgp.training.examples import Examples


def read_fit_inputs(
    estimator: Any, X: Any, y: ArrayLike | None, sample_weight: ArrayLike | None
) -> tuple[Examples, tuple[str, ...]]:
    """The examples, and the columns that must not be left out. Sets `classes_` and its like."""
    labels, name = read_labels(estimator, y), getattr(y, "name", None)
    target = name if isinstance(name, str) and name else "y"
    source = as_source(X)
    names = tuple(source.names)
    is_named = record_columns(estimator, X, source)
    weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
    check_consistent_length(range(source.n_rows), labels, weights)
    if weights is not None and weights.ndim != 1:
        raise InputError("sample_weight must have one number for each row")
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < 2:
        raise InputError(f"y has {len(classes)} class; at least two are needed")
    check_limit("y", len(classes), "classes", MAX_CLASSES)

    estimator.classes_ = classes
    plain = tuple(c if isinstance(c, str | int | float) else str(c) for c in classes.tolist())
    encoded = Labels(plain, codes.astype(np.int32))
    examples = Examples(source, names, target, encoded, weights)
    return examples, () if is_named else source.read(names, slice(0, 0)).numeric_names


def read_labels(estimator: Any, y: ArrayLike | None) -> NDArray[Any]:
    if y is None:
        raise InputError(
            f"{type(estimator).__name__} requires y to be passed, but the target y is None"
        )
    if isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind in "biuU":
        return np.asarray(y)  # the checks would pass, and outlast a small fit
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    if labels.dtype == object and len({isinstance(label, str) for label in labels}) > 1:
        raise InputError("y has missing labels, or labels that are not text among those that are")
    check_classification_targets(labels)
    return labels


def record_columns(estimator: Any, X: Any, source: Source) -> bool:
    """Sets `n_features_in_`, and `feature_names_in_` if X has them. Whether any name is its own."""
    names = tuple(source.names)
    if not names:
        raise InputError(
            f"X has 0 feature(s) (shape=({source.n_rows}, 0)) while a minimum of 1 is required."
        )
    estimator.n_features_in_ = len(names)
    is_named = names != unnamed_columns(len(names))
    if is_named or all(isinstance(name, str) for name in getattr(X, "columns", [0])):
        estimator.feature_names_in_ = np.array(names, object)
    return is_named


def lined_up(estimator: Any, X: Any, n_columns: int) -> Any:
    """X, ready to be matched by name if its columns have names, and otherwise by position."""
    if hasattr(X, "columns") and not hasattr(estimator, "feature_names_in_"):
        X = X.to_numpy()
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if not hasattr(X, "columns") and len(shape) == 2 and shape[1] != n_columns:
        raise InputError(
            f"X has {shape[1]} features, but {type(estimator).__name__} is expecting"
            f" {n_columns} features as input"
        )
    return X
