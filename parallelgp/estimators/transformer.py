"""The scikit-learn transformer."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from parallelgp.data.names import distinct_names
from parallelgp.errors import InputError
from parallelgp.estimators.base import GPEstimator
from parallelgp.expression.nodes import Call, Expression, Leaf
from parallelgp.model.export.text import NOTATION, quoted
from parallelgp.model.forms.fuzzy import FuzzyRules

LARGEST = 1e30  # scikit-learn's trees compute in float32


class GPTransformer(TransformerMixin, GPEstimator):
    __doc__ = f"The terms of a classifier's formula, as features.\n\n{GPEstimator.__doc__}"

    def transform(self, X: Any) -> NDArray[np.float64]:
        """A column for each term. Without terms, one of ones, so that a pipeline can go on.

        Firing rules give their outputs, kept finite; fuzzy rules, each class's greatest strength.
        """
        rows = self._new_rows(X)
        values = self.model_.term_values(rows)
        if not self.model_.terms:
            values = np.ones((len(values), 1))
        if self.model_.firing:
            return np.minimum(np.fmax(values, -LARGEST), LARGEST)
        return np.exp(-values) if self.model_.form else values

    def get_feature_names_out(self, input_features: Sequence[str] | None = None) -> NDArray[Any]:
        """Each term's formula. `input_features` names the columns of an array."""
        check_is_fitted(self)
        columns = self.model_.columns
        names = columns if input_features is None else tuple(map(str, input_features))
        if hasattr(self, "feature_names_in_") and names != columns:
            raise InputError("input_features is not equal to feature_names_in_")
        if len(names) != len(columns):
            raise InputError(
                f"input_features should have length equal to number of features ({len(columns)}),"
                f" got {len(names)}"
            )
        if isinstance(self.model_.form, FuzzyRules):
            return np.array([f"strength({quoted(str(c))})" for c in self.model_.classes], object)
        new_names = dict(zip(columns, names, strict=True))
        texts = [str(NOTATION.expression(_renamed(term, new_names))) for term in self.model_.terms]
        return np.array(list(distinct_names(texts or ["1"])), object)


def _renamed(term: Expression, names: Mapping[str, str]) -> Expression:
    if isinstance(term, Leaf):
        return replace(term, input=replace(term.input, column=names[term.input.column]))
    if isinstance(term, Call):
        return replace(term, arguments=tuple(_renamed(each, names) for each in term.arguments))
    return term
