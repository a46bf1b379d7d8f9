"""What the scikit-learn estimators share: their parameters, fitting, display and pickling."""

from __future__ import annotations

import html
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any, Self, cast

import cloudpickle
import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from parallelgp.config import Settings, parse_settings, settings_for
from parallelgp.engine.stopping import run_search
from parallelgp.estimators.inputs import lined_up, read_fit_inputs
from parallelgp.expression.definitions import choose_primitives
from parallelgp.expression.primitives import Primitive
from parallelgp.files import write_atomically
from parallelgp.methods.fitness import Fitness, make_fitness
from parallelgp.model.storage import model_bytes
from parallelgp.parallel.group import Group
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import Examples
from parallelgp.training.trainer import Trainer

_PARAMETER_NAMES = {"seed": "random_state", "threads": "n_jobs"}


class GPEstimator(BaseEstimator):
    """The parameters are the command line's settings, and None means their default.

    `random_state` is the seed and `n_jobs` the threads. `primitives` may hold your own, from
    `make_primitive`, and `fitness` is a function as `make_fitness` describes. X may have text
    columns and missing cells. `fit` learns from all rows: it holds none out.

    Attributes
    ----------
    model_ : the fitted model, as `load_model` would return it
    size_ : its nodes plus its non-zero weights, or the size of its rules
    front_ : the models of other sizes; print it, or take one with `front_.up_to(size)`
    classes_, n_features_in_, feature_names_in_ : as everywhere in scikit-learn
    n_generations_ : the generations that were run; as `stop_after`, it repeats a timed fit
    n_evaluations_, n_node_rows_ : the trees that were scored, and their nodes times rows
    history_ : the generation, training log loss and size, as the search went on
    findings_ : what else the method found, such as a ranking of the columns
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
        primitives: Sequence[str | Primitive] | None = None,
        fitness: Callable[..., float] | None = None,
        max_nodes: int | None = None,
        price: float | None = None,
        abstain: bool = False,
        feeding: str | None = None,
        increment: float | None = None,
        class_order: Sequence[Any] | None = None,
        partition_depth: int | None = None,
        select_features: bool = False,
        rules: int | None = None,
        prototypes: str | None = None,
        time_limit: float | None = None,
        stop_after: int | None = None,
    ) -> None:
        for name, value in locals().items():
            if name != "self":
                setattr(self, name, value)

    def fit(
        self, X: Any, y: ArrayLike | None, sample_weight: ArrayLike | None = None, comm: Any = None
    ) -> Self:
        """All ranks of `comm`, an mpi4py communicator, call it and get the same result.

        Only its rank 0 needs the data, and only that rank's parameters count.
        """
        started = time.monotonic()
        for name in self._learnt():  # a failed fit must not pair the old model with new classes
            delattr(self, name)
        with Group.borrowed(comm) as world:
            examples = request = None
            with world.together(Exception):
                if world.is_root:
                    examples, keep = read_fit_inputs(self, X, y, sample_weight)
                    request = self._request(keep, world.size)
            self._train(examples, *world.broadcast_code(request), world, started)
            self.__dict__.update(world.broadcast(self._learnt()))
        return self

    def save(self, path: str | Path) -> None:
        """Write the model as a model.json, for `load_model` and the command line."""
        check_is_fitted(self)
        write_atomically(Path(path), model_bytes(self.model_))

    def _new_rows(self, X: Any) -> Any:
        if not self.__sklearn_is_fitted__():  # the full check takes longer than a row does
            check_is_fitted(self)
        return lined_up(self, X, len(self.model_.columns))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
        tags.target_tags.required = True
        return tags

    def __str__(self) -> str:
        return str(self.model_) if self.__sklearn_is_fitted__() else repr(self)

    def _repr_html_(self) -> str:
        formula = f"<pre>{html.escape(str(self))}</pre>" * self.__sklearn_is_fitted__()
        return f"{estimator_html_repr(self)}{formula}"

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        text = f"{self!r}\n\n{self}" if self.__sklearn_is_fitted__() else repr(self)
        return {"text/plain": text, "text/html": self._repr_html_()}

    def __getstate__(self) -> dict[str, Any]:
        """The fitness may be a lambda, which pickle cannot take."""
        return {**super().__getstate__(), "fitness": cloudpickle.dumps(self.fitness)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state | {"fitness": cloudpickle.loads(state["fitness"])})

    def _learnt(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k.endswith("_") and not k.startswith("_")}

    def _train(
        self,
        examples: Examples | None,
        settings: Settings,
        fitness: Fitness | None,
        world: Group,
        started: float,
    ) -> None:
        dataset = prepare(lambda: cast(Examples, examples), settings, world)
        trainer = Trainer(dataset, settings, fitness=fitness)
        search = trainer.search
        run_search(search, started)
        work = world.add(np.array([search.score.evaluations, search.score.node_rows]))
        with world.together():
            if world.is_root:
                self.front_ = trainer.front()
                self.model_ = self.front_.pick.model
                self.size_, self.n_generations_ = self.model_.size, search.generation
                self.n_evaluations_, self.n_node_rows_ = work.tolist()
                self.history_ = trainer.method.history(search.shared)
                self.findings_ = trainer.findings()
                self.notes_ = dataset.description.notes

    def _request(self, keep: Sequence[str], n_ranks: int) -> tuple[Settings, Fitness | None]:
        """The parameters, checked."""
        settings = settings_for(
            {"test": 0.0, "islands": n_ranks} | self._given_settings(), spell=str
        )
        choose_primitives(settings.primitives)
        fitness = None
        if self.fitness is not None:
            fitness = make_fitness(self.fitness, n_classes=len(self.classes_))
        return replace(settings, keep=(*settings.keep, *keep)), fitness

    def _given_settings(self) -> dict[str, Any]:
        given = self.get_params(deep=False)
        del given["fitness"]
        seed, n_jobs = given.pop("random_state"), given.pop("n_jobs")
        if seed is not None and not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31)
        given |= {"seed": seed, "threads": None if n_jobs is None else effective_n_jobs(n_jobs)}
        if isinstance(weights := self.class_weight, Mapping):  # the key 1 names the class 1.0 too
            classes = {label: label for label in self.classes_.tolist()}
            given["class_weight"] = {classes.get(key, key): weights[key] for key in weights}
        if isinstance(self.class_order, list | tuple | np.ndarray):
            given["class_order"] = list(map(str, self.class_order))
        return parse_settings(given, spell=lambda name: _PARAMETER_NAMES.get(name, name))
