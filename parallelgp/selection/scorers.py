"""The classifiers that judge a subset of the features, in a search and after it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.groups import count_cells, deal_groups
from parallelgp.data.labels import Label
from parallelgp.errors import InputError, suggestion
from parallelgp.selection.nearest import Floats, nearest_rows
from parallelgp.selection.sample import Sample
from parallelgp.selection.vote import SoftNeighbour

FOLDS, VOTERS = 3, 5
SLOW = 10**6  # a cost for which a thread is always worth waking

Accuracy = Callable[[NDArray[np.bool_]], float]
"""Of a choice of features, by validation within a sample."""


class Prediction(NamedTuple):
    codes: NDArray[np.int64]
    categories: float | None = None
    """Of an ARTMAP network, on average."""


class Scorer:
    name: str

    def predict(self, rows: Sample, new: Floats) -> Prediction:
        """Learn from `rows`, and classify the new ones."""
        raise NotImplementedError

    def validator(self, sample: Sample, seed: int) -> Accuracy:
        """On fixed folds, which are stratified and keep groups whole."""
        cells = count_cells(sample.lots, sample.codes.astype(np.int32))
        lots, parts = deal_groups(cells, [1 / FOLDS] * FOLDS, "selection folds", seed)
        folds = parts[lots.searchsorted(sample.lots)]
        if folds.min() == folds.max():  # a few groups, with no class in common
            folds = lots.searchsorted(sample.lots) % FOLDS
        splits = [(sample.take(folds != n), sample.take(folds == n)) for n in np.unique(folds)]

        def accuracy(features: NDArray[np.bool_]) -> float:
            right = 0.0
            for known, held in splits:
                codes = self._predict_quickly(known.only(features), held.x[:, features])
                right += held.weights[codes == held.codes].sum()
            return float(right / sample.weights.sum())

        return accuracy

    def cost(self, sample: Sample) -> int:
        return SLOW

    def _predict_quickly(self, rows: Sample, new: Floats) -> NDArray[np.int64]:
        return self.predict(rows, new).codes


class Neighbour(Scorer):
    name = "nearest neighbour"

    def predict(self, rows: Sample, new: Floats) -> Prediction:
        """Rows that are alike, as many are in a few columns, first vote on their class."""
        distinct, firsts, places = np.unique(rows.x, True, True, axis=0)
        votes = np.zeros((len(distinct), rows.codes.max() + 1))
        np.add.at(votes, (places.ravel(), rows.codes), rows.weights)
        order = firsts.argsort()  # back to the random order, which settles other ties
        return Prediction(votes.argmax(axis=1)[order][nearest_rows(distinct[order], new)])

    def validator(self, sample: Sample, seed: int) -> Accuracy:
        return SoftNeighbour(sample)

    def cost(self, sample: Sample) -> int:
        return len(sample.x) * sample.x.size // 32


class Artmap(Scorer):
    name = "Fuzzy ARTMAP"

    def predict(self, rows: Sample, new: Floats, voters: int = VOTERS) -> Prediction:
        """Each voter starts at another place in the rows' random order."""
        from parallelgp.selection.artmap import Network

        votes, sizes = np.zeros((len(new), rows.codes.max() + 1)), []
        for voter in range(voters):
            x, codes = (np.roll(a, voter * len(a) // voters, 0) for a in (rows.x, rows.codes))
            network = Network.empty(x.shape[1]).taught(x, codes)
            votes[np.arange(len(new)), network.predict(new)] += 1
            sizes.append(len(network.codes))
        return Prediction(votes.argmax(axis=1), float(np.mean(sizes)))

    def _predict_quickly(self, rows: Sample, new: Floats) -> NDArray[np.int64]:
        return self.predict(rows, new, voters=1).codes


class ScikitLearn(Scorer):
    def __init__(self, classifier: Any, seed: int, labels: NDArray[Any]) -> None:
        """The classifier sees `labels` for the class codes, as its parameters may name them."""
        from sklearn.base import clone
        from sklearn.utils.validation import has_fit_parameter
        from threadpoolctl import ThreadpoolController  # type: ignore[import-untyped]

        self.name, self._classifier = type(classifier).__name__, clone(classifier)
        self._takes_weights = has_fit_parameter(classifier, "sample_weight")
        for name, value in self._classifier.get_params().items():
            if name.split("__")[-1] == "random_state" and value is None:
                self._classifier.set_params(**{name: seed % 2**32})
        self._labels, self._order = labels, labels.argsort()
        self._pools = ThreadpoolController()

    def predict(self, rows: Sample, new: Floats) -> Prediction:
        from sklearn.base import clone

        if np.ptp(rows.codes) == 0:
            return Prediction(rows.codes[:1].repeat(len(new)))
        x, y = rows.x.astype(np.float64), self._labels[rows.codes]
        is_weighted = self._takes_weights and np.ptp(rows.weights) > 0
        weights = {"sample_weight": rows.weights / rows.weights.mean()} if is_weighted else {}
        try:
            with self._pools.limit(limits=1):  # sums then have one order, on any ranks
                fitted = clone(self._classifier).fit(x, y, **weights)
                found = np.ravel(fitted.predict(new.astype(np.float64)))
        except (ValueError, TypeError, IndexError) as error:
            raise InputError(f"{self.name} cannot score these rows: {error}") from error
        return Prediction(self._order[self._labels.searchsorted(found, sorter=self._order)])


def make_scorer(given: Any, seed: int, classes: Sequence[Label]) -> Scorer:
    """From a classifier or a name. A name may come from a checkpoint, so it imports nothing."""
    own = {"neighbour": Neighbour, "neighbor": Neighbour, "artmap": Artmap}
    if isinstance(given, str) and given in own:
        return own[given]()
    from sklearn.base import BaseEstimator, is_regressor
    from sklearn.utils import all_estimators

    if not isinstance(given, str):
        if not isinstance(given, BaseEstimator) or is_regressor(given):
            raise InputError(f"a scorer must be an instance of a classifier, not {given!r}")
        return ScikitLearn(given, seed, np.array(classes))
    known = dict(all_estimators("classifier"))
    if given not in known:
        raise InputError(f"there is no scorer {given!r}; {suggestion(given, [*own, *known])}")
    try:
        classifier = known[given]()
        is_regressor(classifier)  # fails for a wrapper that has nothing to wrap
    except (TypeError, AttributeError):
        raise InputError(f"{given} needs arguments: give it to GeneticSelector") from None
    return ScikitLearn(classifier, seed, np.arange(len(classes)))  # a file's labels may be 1.5
