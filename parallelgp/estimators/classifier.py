"""The scikit-learn classifier."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import ClassifierMixin

from parallelgp.estimators.base import GPEstimator
from parallelgp.estimators.inputs import read_new_rows


class GPClassifier(ClassifierMixin, GPEstimator):
    __doc__ = f"A classifier that is a small formula, which `print` shows.\n\n{GPEstimator.__doc__}"

    def predict(self, X: Any) -> NDArray[Any]:
        rows = read_new_rows(self, X)
        labels: NDArray[Any] = self.classes_[self.model_.class_indices(rows)]
        return labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        rows = read_new_rows(self, X)
        return self.model_.predict_proba(rows)
