"""A labelled table as the root first sees it: inputs still unread, labels and weights known."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from parallelgp.config import Settings
from parallelgp.data.labels import Labels, encode_labels, find_target, match_labels
from parallelgp.data.schema import Schema
from parallelgp.data.sources import open_source
from parallelgp.data.table import Source, Table, Text
from parallelgp.errors import InputError, suggestion


@dataclass(frozen=True)
class Examples:
    source: Source
    inputs: tuple[str, ...]
    target: str
    labels: Labels
    weights: NDArray[np.floating] | None = None

    def __post_init__(self) -> None:
        if not self.inputs:
            raise InputError(f"there is no column to learn from besides {self.target!r}")
        if self.weights is not None and not (np.isfinite(self.weights) & (self.weights >= 0)).all():
            raise InputError("each row's weight must be a number, 0 or more")


def read_examples(path: Path, settings: Settings) -> Examples:
    source = open_source(path)
    if isinstance(settings.test, str) and os.path.realpath(settings.test) == os.path.realpath(path):
        raise InputError(f"--test {path} is the training data; give another file, or a fraction")
    target = find_target(source.names, settings.target)
    labels = encode_labels(_read_text(source, target), target)
    if settings.sample_weight is None:
        return Examples(source, _others(source.names, target), target, labels)
    name = find_target(source.names, settings.sample_weight)
    if name == target:
        raise InputError(f"{name!r} cannot be both the labels and the weights; give --target")
    weights = np.asarray(source.read([name], numeric=[name]).columns[name])
    weights = np.where(labels.codes < 0, 0, weights)
    return Examples(source, _others(source.names, target, name), target, labels, weights)


def read_test_file(
    path: Path, examples: Examples, schema: Schema
) -> tuple[Table, NDArray[np.int32]]:
    """The labelled rows, with each column read as it was in training."""
    source = open_source(path)
    codes = match_labels(_read_text(source, examples.target), examples.labels.classes)
    if not ((codes >= 0) & (codes < len(examples.labels.classes))).any():
        raise InputError(f"no row of {path} has one of the training labels")
    used = list(dict.fromkeys(feature.input.column for feature in schema.features))
    table = source.read(used, text=schema.text_columns, numeric=set(used) - schema.text_columns)
    return table.take(codes >= 0), codes[codes >= 0]


def training_weights(
    examples: Examples, is_training: NDArray[np.bool_], class_weight: str | dict[str, float] | None
) -> NDArray[np.float32]:
    """A weight for each training row. They average 1, so that prices keep their meaning."""
    codes, classes = examples.labels.codes[is_training], examples.labels.classes
    weights = np.ones(len(codes)) if examples.weights is None else examples.weights[is_training]
    weights = _at_most_one(weights)
    if isinstance(class_weight, dict):
        names = [str(label) for label in classes]
        for label in class_weight:
            if label not in names:
                raise InputError(
                    f"there is no class {label!r} to weigh; {suggestion(label, names)}"
                )
        factors = np.array([class_weight.get(name, 1.0) for name in names])
        weights = weights * _at_most_one(factors)[codes]
    totals = np.bincount(codes, weights, len(classes))
    if np.count_nonzero(totals) < 2:
        raise InputError("the weights are zero for all but at most one class; two must count")
    if class_weight == "balanced":
        weights = weights / np.where(totals > 0, totals, 1)[codes]
    return (weights / weights.mean()).astype(np.float32)


def _at_most_one(weights: NDArray[np.floating]) -> NDArray[np.floating]:
    """Only their ratios matter, and huge ones would overflow when added."""
    return weights / (weights.max() or 1)


def _read_text(source: Source, name: str) -> Text:
    column = source.read([name], text=[name]).columns[name]
    assert isinstance(column, Text)
    return column


def _others(names: Sequence[str], *taken: str) -> tuple[str, ...]:
    return tuple(name for name in names if name not in taken)
