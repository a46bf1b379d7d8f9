"""The scikit-learn classifier."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from parallelgp.estimators.base import GPEstimator


class GPClassifier(ClassifierMixin, GPEstimator):
    __doc__ = f"A classifier that is a small formula, which `print` shows.\n\n{GPEstimator.__doc__}"

    def predict(self, X: Any) -> NDArray[Any]:
        """With `abstain`, an array of objects, which has None where no rule fires."""
        rows = self._new_rows(X)
        model, labels = self.model_, self.classes_
        if model.threshold is None:
            return labels[model.class_indices(rows)]
        if vars(self)["abstain"]:
            return np.append(labels.astype(object), [None])[model.class_indices(rows)]
        return labels[model.class_scores(rows).argmax(axis=1)]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy. An abstention is an error."""
        check_is_fitted(self)
        if self.model_.threshold is None:
            return super().score(X, y, sample_weight)
        check_consistent_length(X, y, sample_weight)
        right = self.predict(X) == column_or_1d(y)
        weights = None if sample_weight is None else np.asarray(sample_weight, np.float64)
        return float(np.average(right, weights=weights))

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        rows = self._new_rows(X)
        return self.model_.predict_proba(rows)
