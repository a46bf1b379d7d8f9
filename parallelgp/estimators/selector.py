"""The scikit-learn selector of columns."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self, cast

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits  # type: ignore[import-untyped]

from parallelgp.config import SETTINGS, Settings, parse_settings, settings_for
from parallelgp.data.frames import as_source
from parallelgp.data.names import locate
from parallelgp.data.values import as_array
from parallelgp.engine.search import Search
from parallelgp.engine.stopping import run_search
from parallelgp.errors import InputError
from parallelgp.estimators.inputs import read_fit_inputs
from parallelgp.parallel.group import Group
from parallelgp.selection.columns import ColumnSearch
from parallelgp.selection.options import SELECT, Options
from parallelgp.training.dataset import prepare
from parallelgp.training.examples import Examples

_PARAMETER_NAMES = {
    "scorer": "estimator",
    "columns": "max_features",
    "rows": "max_rows",
    "seed": "random_state",
    "threads": "n_jobs",
}


def _is_keyed(X: Any) -> bool:
    """Whether it is a kind of named columns that scikit-learn does not read."""
    return isinstance(X, Mapping) or (isinstance(X, np.ndarray) and bool(X.dtype.names))


class GeneticSelector(SelectorMixin, BaseEstimator):
    """Keeps the columns that a genetic search with tabu memories finds best.

    `estimator` scores the subsets: "neighbour" (the default), "artmap" or any classifier. The other
    parameters are those of `parallelgp select`, and None means their default. X may have text
    columns and missing cells. With `test`, that fraction of the rows is held out for `assessment_`.

    Attributes
    ----------
    support_ : whether each column is kept
    ranking_ : each column's place, from 1; the kept ones lead
    frequencies_ : how often each column was in the best quarter of a generation
    assessment_ : accuracy and more before and after selection, with intervals; None without `test`
    history_ : the best fitness after each generation
    n_generations_, n_evaluations_ : the generations that were run, and the subsets in them
    classes_, n_features_in_, feature_names_in_ : as everywhere in scikit-learn
    notes_ : what was done with the data, such as columns left out
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        search: str | None = None,
        max_features: int | None = None,
        penalty: float | None = None,
        max_rows: int | None = None,
        test: float = 0.0,
        positive: Any = None,
        class_weight: Any = None,
        keep: Sequence[str] | None = None,
        random_state: int | np.random.RandomState | None = None,
        n_jobs: int | None = None,
        islands: int | None = None,
        population: int | None = None,
        generations: int | None = None,
        crossover: float | None = None,
        mutation: float | None = None,
        topology: str | None = None,
        migration_interval: int | None = None,
        migrants: int | None = None,
        time_limit: float | None = None,
        stop_after: int | None = None,
    ) -> None:
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(
        self, X: Any, y: ArrayLike | None, groups: ArrayLike | None = None, comm: Any = None
    ) -> Self:
        """Rows of one of `groups` never validate each other.

        All ranks of `comm`, an mpi4py communicator, call it and get the same result. Only its rank
        0 needs the data, and only that rank's parameters count.
        """
        started = time.monotonic()
        for name in self._learnt():
            delattr(self, name)
        with Group.borrowed(comm) as world, threadpool_limits(1):
            examples = request = None
            with world.together(Exception):
                if world.is_root:
                    examples, keep = read_fit_inputs(self, X, y, None)
                    if not _is_keyed(X):  # the names as scikit-learn's `transform` wants
                        validate_data(self, X, skip_check_array=True)
                    examples = replace(examples, groups=groups)
                    request = (*self._request(keep, world.size), examples.inputs)
            settings, options, names = world.broadcast_code(request)
            dataset = prepare(lambda: cast(Examples, examples), settings, world)
            columns = ColumnSearch(dataset, settings, options, names)
            search = Search(columns.method, settings, dataset.problem.layout)
            run_search(search, started)
            if result := columns.result(search.snapshot()):
                self._take(result, names)
                self.notes_ = dataset.description.notes
            self.__dict__.update(world.broadcast(self._learnt()))
        return self

    def transform(self, X: Any) -> Any:
        """The kept columns. Those of a mapping or a structured array are found by name."""
        if not _is_keyed(X):
            return super().transform(X)
        source = as_source(X)
        positions = locate(self.get_feature_names_out().tolist(), source.positions, "X").values()
        columns = [as_array(source.column_at(position)) for position in positions]
        is_numeric = all(column.dtype.kind in "biuf" for column in columns)
        return np.stack([each if is_numeric else each.astype(object) for each in columns], axis=1)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        inputs = tags.input_tags
        inputs.allow_nan = inputs.string = inputs.categorical = tags.target_tags.required = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _get_support_mask(self) -> NDArray[np.bool_]:
        check_is_fitted(self)
        return self.support_

    def _learnt(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name.endswith("_")}

    def _take(self, result: dict[str, Any], names: Sequence[str]) -> None:
        places = {entry["column"]: place for place, entry in enumerate(result["ranking"])}
        self.ranking_ = np.array([places[name] + 1 for name in names])
        self.support_ = self.ranking_ <= len(result["kept"])
        self.frequencies_ = np.array([result["ranking"][places[n]]["frequency"] for n in names])
        self.assessment_, self.history_ = result["assessment"], np.array(result["history"])
        self.n_generations_, self.n_evaluations_ = result["generations"], result["subsets"]

    def _request(self, keep: Sequence[str], n_ranks: int) -> tuple[Settings, Options]:
        """The parameters, checked."""
        given = self.get_params(deep=False)
        given |= {name: given.pop(parameter) for name, parameter in _PARAMETER_NAMES.items()}
        if not isinstance(given["seed"], Integral | None):
            given["seed"] = check_random_state(given["seed"]).randint(2**31)
        if given["threads"] is not None:
            given["threads"] = effective_n_jobs(given["threads"])

        def spell(name: str) -> str:
            return _PARAMETER_NAMES.get(name, name)

        parsed = parse_settings({name: given.get(name) for name in SETTINGS}, spell)
        settings = settings_for({"islands": n_ranks, "test": 0.0, **SELECT.defaults, **parsed})
        if isinstance(settings.test, str):
            raise InputError(f"test must be a fraction from 0 to below 1, not {given['test']!r}")
        own = {name: given.get(name) for name in SELECT.options}
        options = Options(**parse_settings(own, spell, SELECT.options))
        return replace(settings, keep=(*settings.keep, *keep)), options
