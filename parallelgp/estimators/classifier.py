"""The scikit-learn classifier."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from parallelgp.config import Settings, parse_settings
from parallelgp.engine.stopping import run_search
from parallelgp.estimators.inputs import read_fit_inputs, read_new_rows
from parallelgp.files import write_atomically
from parallelgp.model.storage import model_bytes
from parallelgp.parallel.group import Group
from parallelgp.training.dataset import prepare
from parallelgp.training.trainer import Trainer

_PARAMETER_NAMES = {"seed": "random_state", "threads": "n_jobs"}


class GPClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that is a small formula. `print(classifier.model_)` shows it.

    The parameters are the command line's settings, and None means their default. `random_state` is
    the seed and `n_jobs` the threads. X may have text columns and missing cells. `fit` learns from
    all rows: it holds none out.

    Attributes
    ----------
    model_ : the fitted model, as `load_model` would return it
    size_ : its nodes plus its non-zero weights
    front_ : the models of other sizes; print it, or take one with `front_.up_to(size)`
    classes_, n_features_in_, feature_names_in_ : as everywhere in scikit-learn
    n_generations_ : the generations that were run; as `stop_after`, it repeats a timed fit
    n_evaluations_, n_node_rows_ : the trees that were scored, and their nodes times rows
    history_ : the generation, training log loss and size at the end of each epoch
    notes_ : what was done with the data, such as columns left out
    """

    def __init__(
        self,
        method: str = "terms",
        *,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        max_size: int | None = None,
        class_weight: str | Mapping[Any, float] | None = None,
        keep: Sequence[str] | None = None,
        islands: int | None = None,
        population: int | None = None,
        generations: int | None = None,
        topology: str | None = None,
        migration_interval: int | None = None,
        migrants: int | None = None,
        sample: int | str | None = None,
        primitives: Sequence[str] | None = None,
        max_nodes: int | None = None,
        price: float | None = None,
        time_limit: float | None = None,
        stop_after: int | None = None,
    ) -> None:
        for name, value in locals().items():
            if name != "self":
                setattr(self, name, value)

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> GPClassifier:
        started = time.monotonic()
        self.__dict__.pop("model_", None)  # a failed fit must not pair it with the new classes
        examples, keep = read_fit_inputs(self, X, y, sample_weight)
        settings = Settings(test=0.0, **self._given_settings())
        settings = replace(settings, keep=(*settings.keep, *keep))
        dataset = prepare(lambda: examples, settings, Group())
        trainer = Trainer(dataset, settings)
        run_search(trainer.search, started)
        self.front_ = trainer.front()
        self.model_ = self.front_.pick.model
        self.size_, self.n_generations_ = self.model_.size, trainer.search.generation
        score = trainer.search.score
        self.n_evaluations_, self.n_node_rows_ = score.evaluations, score.node_rows
        self.history_ = trainer.method.history(trainer.search.shared)
        self.notes_ = dataset.description.notes
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        rows = read_new_rows(self, X)
        labels: NDArray[Any] = self.classes_[self.model_.class_indices(rows)]
        return labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        rows = read_new_rows(self, X)
        return self.model_.predict_proba(rows)

    def save(self, path: str | Path) -> None:
        """Write the model as a model.json, for `load_model` and the command line."""
        check_is_fitted(self)
        write_atomically(Path(path), model_bytes(self.model_))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        return tags

    def _given_settings(self) -> dict[str, Any]:
        given = self.get_params()
        seed, n_jobs = given.pop("random_state"), given.pop("n_jobs")
        if seed is not None and not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        given |= {"seed": seed, "threads": None if n_jobs is None else effective_n_jobs(n_jobs)}
        if isinstance(weights := self.class_weight, Mapping):  # the key 1 names the class 1.0 too
            classes = {label: label for label in self.classes_.tolist()}
            given["class_weight"] = {classes.get(key, key): weights[key] for key in weights}
        return parse_settings(given, spell=lambda name: _PARAMETER_NAMES.get(name, name))
