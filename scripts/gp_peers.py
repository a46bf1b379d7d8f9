"""Operon and gplearn as classifiers: one model against the rest for each class."""

from typing import Any

import numpy as np
from scipy.special import softmax


class OneAgainstRest:
    """Operon regresses on 0 and 1 with 200,000 evaluations a class; gplearn has its defaults."""

    def __init__(self, system: str, seed: int) -> None:
        self.system, self.seed = system, seed

    def fit(self, x: Any, y: Any) -> "OneAgainstRest":
        self.classes_ = np.unique(y)
        wanted = self.classes_[1:] if len(self.classes_) == 2 else self.classes_
        self.models_ = [self._new().fit(x, (y == label).astype(float)) for label in wanted]
        return self

    def predict_proba(self, x: Any) -> Any:
        """Only their order means anything."""
        scores = [
            model.predict(x) if self.system == "operon" else model.predict_proba(x)[:, 1]
            for model in self.models_
        ]
        scores = [1 - scores[0], *scores] if len(scores) == 1 else scores
        return softmax(np.nan_to_num(np.array(scores, float).T).clip(-10, 10), axis=1)

    def _new(self) -> Any:
        if self.system == "operon":
            from pyoperon.sklearn import SymbolicRegressor

            return SymbolicRegressor(max_evaluations=200_000, n_threads=1, random_state=self.seed)
        from gplearn.genetic import SymbolicClassifier

        return SymbolicClassifier(random_state=self.seed)
