"""Fuzzy ARTMAP as a scikit-learn classifier."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import unique_labels
from sklearn.utils.validation import check_is_fitted

from parallelgp.data.frames import as_source, unnamed_columns
from parallelgp.data.screening import left_out
from parallelgp.data.summary import summarise
from parallelgp.data.table import Table
from parallelgp.errors import InputError
from parallelgp.estimators.inputs import lined_up, read_labels, record_columns
from parallelgp.selection.artmap import MAX_EPOCHS, Learning, Network
from parallelgp.selection.boxes import Box, Cells, Cube

_WHOLE, _NUMBER = int | np.integer, int | float | np.integer | np.floating
_COUNT = "a whole number, 1 or more", lambda n: n >= 1 and isinstance(n, _WHOLE)
_SHARE = "a number from 0 to 1", lambda x: 0 <= x <= 1
_ALLOWED: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "voters": _COUNT,
    "epochs": (f"'stable' or {_COUNT[0]}", _COUNT[1]),
    "vigilance": _SHARE,
    "epsilon": _SHARE,
    "alpha": ("a number above 0", lambda x: 0 < x < np.inf),
    "beta": ("a number above 0, up to 1", lambda x: 0 < x <= 1),
}


class FuzzyARTMAPClassifier(ClassifierMixin, BaseEstimator):
    """Covers each class with boxes, which it learns a row at a time. `categories` shows them.

    X may have text columns and missing cells.

    Parameters
    ----------
    vigilance : from 0 to 1; more gives smaller boxes, and more of them
    voters : networks that each learn the rows in a random order; a lone one keeps your order
    epochs : the most passes over the rows, or "stable" for as many as change something, up to 50
    alpha : above 0; more makes a row prefer small boxes to near ones
    beta : the learning rate, up to 1, at which a box stretches all the way to a row
    epsilon : how far a wrong match raises the vigilance past itself
    bounds : (low, high), each a number or one for each numeric column; None follows the rows
    random_state : decides the voters' orders

    Attributes
    ----------
    networks_ : the voters, each with complement-coded `weights` and their class `codes`
    n_categories_ : how many boxes each voter has
    classes_, n_features_in_, feature_names_in_ : as everywhere in scikit-learn
    notes_ : the columns that were left out, and why
    """

    classes_: NDArray[Any]
    networks_: list[Network]
    _cube: Cube
    _random: np.random.Generator

    def __init__(
        self,
        vigilance: float = 0.75,
        *,
        voters: int = 5,
        epochs: int | str = Learning.epochs,
        alpha: float = Learning.alpha,
        beta: float = Learning.beta,
        epsilon: float = Learning.epsilon,
        bounds: tuple[ArrayLike, ArrayLike] | None = None,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.vigilance, self.voters, self.epochs = vigilance, voters, epochs
        self.alpha, self.beta, self.epsilon = alpha, beta, epsilon
        self.bounds, self.random_state = bounds, random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        self.__dict__.pop("networks_", None)
        return self._learn(X, y, None, self._learning())

    def partial_fit(self, X: Any, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """One more pass, over these rows. They may bring new classes, values and ranges."""
        return self._learn(X, y, classes, replace(self._learning(), epochs=1))

    def predict(self, X: Any) -> NDArray[Any]:
        ballots = self._ballots(X)
        winners = ballots[0] if len(ballots) == 1 else self._votes(ballots).argmax(axis=1)
        labels: NDArray[Any] = self.classes_[winners]
        return labels

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each class's share of the votes."""
        return self._votes(self._ballots(X)) / len(self.networks_)

    def categories(self, voter: int = 0) -> list[Box]:
        """One voter's boxes, oldest first, in the names and units of X."""
        check_is_fitted(self)
        return list(self._cube.boxes(self.networks_[voter], self.classes_.tolist()))

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "networks_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def _ballots(self, X: Any) -> list[NDArray[np.int64]]:
        if not self.__sklearn_is_fitted__():  # on a small table, the check outlasts the work
            check_is_fitted(self)
        rows = self._cube.place(self._read(X))
        return [network.predict(rows, self.alpha) for network in self.networks_]

    def _votes(self, ballots: list[NDArray[np.int64]]) -> NDArray[np.float64]:
        votes = np.zeros((len(ballots[0]), len(self.classes_)))
        for codes in ballots:
            votes[np.arange(len(codes)), codes] += 1
        return votes

    def _learning(self) -> Learning:
        epochs: Any = MAX_EPOCHS if self.epochs == "stable" else self.epochs
        for name, (wanted, allows) in _ALLOWED.items():
            value = epochs if name == "epochs" else getattr(self, name)
            if not (isinstance(value, _NUMBER) and allows(value)):
                raise InputError(f"{name} must be {wanted}, not {value!r}")
        return Learning(self.vigilance, self.alpha, self.beta, self.epsilon, epochs)

    def _learn(self, X: Any, y: ArrayLike, classes: ArrayLike | None, learning: Learning) -> Self:
        """A batch that is refused leaves the networks as they were."""
        labels, is_first = read_labels(self, y), not self.__sklearn_is_fitted__()
        cells = self._begin(X) if is_first else self._read(X)
        if not 0 < (n_rows := len(cells.numbers)) == len(labels):
            raise InputError(f"X has {n_rows:,} rows and y has {len(labels):,} labels")
        known = _classes(labels, classes, None if is_first else self.classes_)
        cube = self._cube.including(cells, widen=self.bounds is None)
        if not cube.n_axes:
            raise InputError("; ".join(["X has no column to learn from", *self.notes_]))
        if is_first:
            networks = [Network.empty(cube.n_axes)] * self.voters
        else:
            renumbered: Any = known.searchsorted(self.classes_)
            networks = [cube.adopt(network, self._cube) for network in self.networks_]
            networks = [replace(each, codes=renumbered[each.codes]) for each in networks]
        rows, codes = cube.place(cells), known.searchsorted(labels)
        for voter, network in enumerate(networks):
            order: Any = self._random.permutation(n_rows) if len(networks) > 1 else slice(None)
            networks[voter] = network.taught(rows[order], codes[order], learning)
        self._cube, self.classes_, self.networks_ = cube, known, networks
        self.n_categories_ = [len(network.codes) for network in networks]
        return self

    def _begin(self, X: Any) -> Cells:
        self.__dict__.pop("feature_names_in_", None)
        if _is_matrix(X) and X.size:
            self._names = numbers = unnamed_columns(X.shape[1])
            cells, reasons = _cells_of(X), dict[str, str]()
        else:
            source = as_source(X)
            record_columns(self, X, source)
            self._names, is_named = tuple(source.names), hasattr(self, "feature_names_in_")
            table, reasons = _screened(source.read(self._names), is_named)
            cells, numbers = Cells.of(table), table.numeric_names
        self.notes_ = tuple(f"left out {name!r}, as {why}" for name, why in reasons.items())
        self.n_features_in_, self._texts = len(self._names), tuple(cells.texts)
        self._cube = _first_cube(numbers, self.bounds)
        if self.voters > 1:
            self._random = np.random.default_rng(_seed(self.random_state))
        return cells

    def _read(self, X: Any) -> Cells:
        X, numbers = lined_up(self, X, len(self._names)), self._cube.numbers
        if _is_matrix(X) and len(numbers) == len(self._names):
            return _cells_of(X)
        source, texts = as_source(X, self._names), self._texts
        return Cells.of(source.read([*numbers, *texts], text=texts, numeric=numbers))


def _is_matrix(X: Any) -> bool:
    """Plain numbers, which need no reading column by column."""
    return type(X) is np.ndarray and X.ndim == 2 and X.dtype.kind in "biuf"


def _cells_of(matrix: NDArray[Any]) -> Cells:
    return Cells(np.ascontiguousarray(matrix, np.float64), {})


def _screened(table: Table, is_named: bool) -> tuple[Table, dict[str, str]]:
    """Without ids and free text, and why each went. Numbers without names all stay."""
    suspects = table if is_named else Table({**table.texts}, table.n_rows)
    reasons = left_out(summarise(suspects, np.arange(table.n_rows)), suspects)
    kept = {name: column for name, column in table.columns.items() if name not in reasons}
    return Table(kept, table.n_rows), reasons


def _classes(labels: NDArray[Any], declared: Any, earlier: NDArray[Any] | None) -> NDArray[Any]:
    present = np.unique(labels)
    if declared is not None and len(strangers := np.setdiff1d(present, declared)):
        raise InputError(f"y has the label {strangers.tolist()[0]!r}, which is not in classes")
    others = [each for each in (declared, earlier) if each is not None]
    known: NDArray[Any] = unique_labels(present, *others) if others else present
    return known


def _first_cube(numbers: tuple[str, ...], bounds: Any) -> Cube:
    if bounds is None:
        return Cube.between(numbers)
    try:
        low, high = bounds
        cube = Cube.between(numbers, low, high)
    except (TypeError, ValueError):
        raise InputError(
            f"bounds must be (low, high), each one number or a list of {len(numbers)}"
        ) from None
    if not ((-np.inf < cube.low) & (cube.low <= cube.high) & (cube.high < np.inf)).all():
        raise InputError("bounds must be finite, with low no greater than high")
    return cube


def _seed(random_state: Any) -> Any:
    is_seed = isinstance(random_state, _WHOLE)
    return random_state if is_seed else check_random_state(random_state).randint(2**31)
