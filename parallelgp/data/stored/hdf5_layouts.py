"""The ways in which people lay a table out in an HDF5 group."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple, NoReturn

import h5py
import numpy as np

from parallelgp.data.limits import MAX_COLUMNS, check_limit
from parallelgp.data.names import list_briefly, numbered_names
from parallelgp.errors import InputError

_LABEL_WORDS = {"y", "label", "labels", "target", "targets", "class", "classes"}
_INPUT_WORDS = {"x", "data", "features", "inputs"}
_COLUMN_NAMES = ("columns", "column_names", "feature_names", "colnames", "names")
_CLASS_NAMES = ("class_names", "target_names", "label_names")

Datasets = Mapping[str, h5py.Dataset]


@dataclass(frozen=True)
class Folder:
    """A group, with the arrays that are stored in it."""

    group: h5py.Group
    datasets: Datasets = field(default_factory=dict)
    aliases: Sequence[str] = ()
    refusal: str | None = None

    @property
    def path(self) -> str:
        return str(self.group.name).rstrip("/")


class Field(NamedTuple):
    """Where a column is: in `dataset[rows][member][:, position]`."""

    name: str
    dataset: h5py.Dataset
    dtype: np.dtype[Any]
    member: str | None = None
    position: int | None = None
    transposed: bool = False


class Arrangement(NamedTuple):
    fields: Sequence[Field]
    n_rows: int
    is_ordered: bool = True
    notes: Sequence[str] = ()
    consulted: Sequence[str] = ()  # datasets that gave names


def find_tables(folder: Folder) -> dict[str, Callable[[], Arrangement]]:
    """By address in the file. A table's faults are raised only if it is chosen."""
    if folder.refusal:
        return {folder.path: partial(_refuse, folder.refusal)}
    tables: dict[str, Callable[[], Arrangement]] = {}
    vectors, arrays = {}, {}
    for name, dataset in folder.datasets.items():
        if dataset.dtype.names and dataset.ndim == 1:
            tables[f"{folder.path}/{name}"] = partial(_compound, dataset)
        elif _is_list_of_names(name, folder):
            continue
        elif _is_label(name) or dataset.ndim == 1 or _is_upright_vector(dataset):
            vectors[name] = dataset
        else:
            arrays[name] = dataset
    for name, array in arrays.items():
        partners = vectors
        if len(arrays) > 1:  # X_train goes with y_train, and any array with a plain y
            partners = {
                other: vector
                for other, vector in vectors.items()
                if _qualifiers(other) in (_qualifiers(name), set())
            }
        tables[f"{folder.path}/{name}"] = partial(_matrix, array, partners, folder)
    if not tables and (len(vectors) > 1 or (vectors and not folder.path)):
        tables[folder.path] = partial(_columns, vectors, folder)
    return tables


def _refuse(reason: str) -> NoReturn:
    raise InputError(reason)


def _compound(dataset: h5py.Dataset) -> Arrangement:
    fields = []
    for member in dataset.dtype.names:
        kind = dataset.dtype[member]
        if kind.ndim == 1:
            names = [f"{member}_{index + 1}" for index in range(kind.shape[0])]
            fields += [Field(name, dataset, kind.base, member, i) for i, name in enumerate(names)]
        else:
            fields.append(Field(member, dataset, kind, member))
    return Arrangement(fields, len(dataset))


def _matrix(array: h5py.Dataset, vectors: Datasets, folder: Folder) -> Arrangement:
    """A 2-D array, then the vectors that have a value for each of its rows."""
    if array.ndim != 2:
        raise InputError(f"{array.name!r} has shape {array.shape}; reshape it to rows by columns")
    labels = [vector for name, vector in vectors.items() if _is_label(name)]
    n_rows, width = array.shape
    # MATLAB and Julia store everything with their axes reversed.
    sizes = {label.size for label in labels}
    transposed = n_rows not in sizes and width in sizes
    if transposed:
        n_rows, width = width, n_rows
    check_limit(repr(array.name), width, "columns", MAX_COLUMNS)
    labels = [label for label in labels if _length(label) == n_rows] or labels
    _check_lengths(labels, n_rows, array)
    names, consulted = _find_names(array, folder)
    notes = ["the array is stored as columns by rows"] if transposed else []
    if names is None:
        names = numbered_names(width)
        notes.append(f"the array's columns have no names, so they are x1 to x{width}")
    if len(names) != width:
        raise InputError(
            f"{array.name!r} has {width:,} columns, but there are {len(names):,} names"
        )
    kind = array.dtype
    fields = [Field(name, array, kind, None, i, transposed) for i, name in enumerate(names)]
    beside = sorted((n for n in vectors if vectors[n].size == n_rows), key=_is_label)
    # Beside X_train, y_train is the column y, so that the table X_test has the same columns.
    shared = _qualifiers(array.name.rpartition("/")[2])
    for name in beside:
        rest = [word for word in _split(name) if word.lower() not in shared]
        short = "_".join(rest) if shared and rest and _qualifiers(name) == shared else name
        fields.append(_vector(short, vectors[name]))
    return Arrangement(fields, n_rows, len(beside) < 2 or len(labels) == 1, notes, consulted)


def _columns(vectors: Datasets, folder: Folder) -> Arrangement:
    """HDF5 lists a group by name, unless it was made to track the order of creation."""
    first = next(iter(vectors.values()))
    _check_lengths(list(vectors.values()), _length(first), first)
    order, consulted = _find_names(folder.group, folder)
    is_ordered = True
    if order is None or sorted(order) != sorted(vectors):
        order = list(vectors)
        if not folder.group.id.get_create_plist().get_link_creation_order():
            labels = [name for name in order if _is_label(name) and not _qualifiers(name)]
            order.sort(key=labels.__contains__)
            is_ordered = len(labels) == 1
    fields = [_vector(name, vectors[name]) for name in order]
    return Arrangement(fields, _length(first), is_ordered, consulted=consulted)


def _vector(name: str, dataset: h5py.Dataset) -> Field:
    if dataset.ndim == 1:
        return Field(name, dataset, dataset.dtype)
    return Field(name, dataset, dataset.dtype, None, 0, dataset.shape[1] != 1)


def _is_upright_vector(dataset: h5py.Dataset) -> bool:
    return dataset.shape[1:] == (1,) and not _words(dataset.name.rpartition("/")[2]) & _INPUT_WORDS


def _length(vector: h5py.Dataset) -> int:
    if vector.ndim != 1 and (vector.ndim != 2 or 1 not in vector.shape):
        raise InputError(
            f"{vector.name!r} has shape {vector.shape}; store one label for each row, not one-hot"
        )
    return int(vector.size)


def _check_lengths(vectors: Sequence[h5py.Dataset], n_rows: int, model: h5py.Dataset) -> None:
    if odd := [vector.name for vector in vectors if _length(vector) != n_rows]:
        raise InputError(f"{model.name!r} has {n_rows:,} rows, but {list_briefly(odd)} does not")


def _find_names(owner: h5py.HLObject, folder: Folder) -> tuple[list[str] | None, list[str]]:
    """Column names from an attribute or from a dataset, and that dataset's path."""
    lists = {name: d for name, d in folder.datasets.items() if _is_list_of_names(name, folder)}
    for place in (owner.attrs, folder.group.attrs, lists):
        for key in _COLUMN_NAMES:
            if key in place and np.ndim(place[key]):
                names = [
                    name.decode(errors="replace") if isinstance(name, bytes) else str(name)
                    for name in np.ravel(place[key]).tolist()
                ]
                return names, [f"{folder.path}/{key}"] if place is lists else []
    return None, []


def _is_list_of_names(name: str, folder: Folder) -> bool:
    """Of the columns or the classes. Two such names may as well be a column's own."""
    if name in ("names", "classes"):
        sizes = (other.shape for key, other in folder.datasets.items() if key != name)
        return len(folder.datasets[name]) != max((shape[0] for shape in sizes), default=0)
    return name in _COLUMN_NAMES or name in _CLASS_NAMES


def _split(name: str) -> list[str]:
    return re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)


def _words(name: str) -> set[str]:
    return set(map(str.lower, _split(name)))


def _is_label(name: str) -> bool:
    return bool(_words(name) & _LABEL_WORDS)


def _qualifiers(name: str) -> set[str]:
    return _words(name) - _LABEL_WORDS - _INPUT_WORDS
