"""The rows of a cross-validation, held in memory, and the fold that each is in."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.groups import Keys, count_cells, deal_groups
from parallelgp.data.hashing import row_keys
from parallelgp.data.labels import Label, Labels, match_labels
from parallelgp.data.names import list_briefly
from parallelgp.data.spelling import missing_words, note_missing_words
from parallelgp.data.table import Table, Text
from parallelgp.data.table_source import TableSource
from parallelgp.errors import InputError, suggestion
from parallelgp.parallel.group import Group
from parallelgp.parallel.layout import Layout
from parallelgp.training.census import agree_on_classes, count_skipped, note_skipped
from parallelgp.training.examples import Examples
from parallelgp.validation.plan import FOLDS, Plan


@dataclass(frozen=True)
class Study:
    examples: Examples
    labels: Labels
    positive: int | None
    n_folds: int
    folds: NDArray[np.int16]
    """By repeat and row; -1 for a row that is skipped."""
    n_groups: int
    """Without groups, each row counts as one."""
    groups: NDArray[np.intp]
    """Each row's, by number."""
    notes: tuple[str, ...]


def design_study(examples: Examples, plan: Plan, seed: int) -> Study:
    classes, everything = agree_on_classes(examples, Layout(Group())), slice(0, None)
    positive = find_positive(plan.positive, classes)
    block = examples.read(lambda s, rows: s.read(examples.inputs, rows), everything, classes)
    table, codes, notes = block.table, block.codes, [*examples.source.notes, *examples.notes]
    if examples.source.on_disk:  # a text file's reader has done this
        words = {name: missing_words(column.categories) for name, column in table.texts.items()}
        texts = {name: column.without(words[name]) for name, column in table.texts.items()}
        table = Table(table.columns | texts, table.n_rows)
        notes += note_missing_words(set().union(*words.values()))
    notes += note_skipped(*count_skipped(block).tolist())

    unit = "row" if block.groups is None else "group"
    keys = np.arange(len(codes), dtype=np.uint64) if block.groups is None else block.groups
    cells = count_cells(keys, codes)
    n_groups, by_class = len(np.unique(cells.keys)), np.bincount(cells.codes, None, len(classes))
    if np.count_nonzero(by_class > 1) < 2:
        raise InputError(f"cross-validation needs two classes with two or more {unit}s each")
    n_folds = plan.folds or min(FOLDS, n_groups)
    if n_folds > n_groups:
        raise InputError(f"--folds {n_folds} is more than the {n_groups:,} {unit}s")
    repeats = plan.repeats
    if n_folds == n_groups and repeats > 1:
        repeats = 1
        notes.append(f"each fold is one {unit}, so repeats would be alike, and only one is run")
    notes += _note_rare_classes(classes, by_class, n_folds, unit)
    folds = [deal_folds(codes, block.groups, n_folds, repeat, seed) for repeat in range(repeats)]

    labels, groups = Labels(classes, codes), examples.group_cells(everything)
    held = replace(examples, source=TableSource(table), weights=block.weights, groups=groups)
    numbers = np.unique(keys, return_inverse=True)[1]
    return Study(held, labels, positive, n_folds, np.array(folds), n_groups, numbers, tuple(notes))


def deal_folds(
    codes: NDArray[np.int32], groups: Keys | None, count: int, repeat: int, seed: int
) -> NDArray[np.int16]:
    """Each row's fold, with classes spread as evenly as groups allow; -1 if it has no label."""
    folds, rows = np.full(len(codes), -1, np.int16), np.flatnonzero(codes >= 0)
    purpose = f"folds {repeat}"
    if groups is None:
        order = np.lexsort((row_keys(rows, purpose, seed), codes[rows]))
        folds[rows[order]] = np.arange(len(rows)) % count
    else:
        names, parts = deal_groups(count_cells(groups, codes), [1 / count] * count, purpose, seed)
        folds[rows] = parts[names.searchsorted(groups[rows])]
    return folds


def find_positive(label: str | None, classes: Sequence[Label]) -> int | None:
    if label is None:
        return 1 if len(classes) == 2 else None
    (code,) = match_labels(Text(np.zeros(1, np.int32), (label,)), classes).tolist()
    if code == len(classes):
        raise InputError(f"there is no class {label!r}; {suggestion(label, map(str, classes))}")
    return int(code)


def _note_rare_classes(
    classes: Sequence[Label], sizes: NDArray[np.int64], n_folds: int, unit: str
) -> list[str]:
    def named(chosen: NDArray[np.bool_]) -> str:
        return list_briefly([str(classes[code]) for code in np.flatnonzero(chosen).tolist()])

    notes = []
    if (rare := (sizes > 1) & (sizes < n_folds)).any():
        notes.append(f"some folds lack a class with fewer {unit}s than folds: {named(rare)}")
    if (lone := sizes == 1).any():
        notes.append(f"a class with one {unit} is never learnt when it is tested: {named(lone)}")
    return notes
