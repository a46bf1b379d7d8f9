"""The target column, and its values as classes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.limits import MAX_CLASSES, check_limit
from parallelgp.data.spelling import as_number, find_slip, loose_form
from parallelgp.data.table import Text
from parallelgp.errors import InputError, suggestion

Label = str | int | float | bool

MAX_GRADES = 12  # a target with fractions and more values than this is a measurement
_CANONICAL_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")
_ADVICE = "choose the column of class labels with --target"


@dataclass(frozen=True)
class Labels:
    classes: tuple[Label, ...]  # sorted
    codes: NDArray[np.int32]  # positions in `classes`; -1 for a row without a label


def find_target(names: Sequence[str], target: str | None) -> str:
    """The column that `target` names, or else counts from 1. By default, the last."""
    if target is None:
        return names[-1]
    if target in names:
        return target
    if _CANONICAL_INTEGER.fullmatch(target):
        if 1 <= int(target) <= len(names):
            return names[int(target) - 1]
        raise InputError(f"there is no column {target}; columns count from 1 to {len(names)}")
    matches = [name for name in names if name.casefold() == target.casefold()]
    if len(matches) != 1:
        raise InputError(f"there is no column {target!r}; {suggestion(target, names)}")
    return matches[0]


def encode_labels(column: Text, name: str) -> Labels:
    classes = find_classes(column.counts(), name)
    return Labels(classes, match_labels(column, classes))


def find_classes(counts: Mapping[str, int], name: str) -> tuple[Label, ...]:
    """From the number of rows with each label."""
    _check_classes(counts, f"the target {name!r}")
    integers = all(_CANONICAL_INTEGER.fullmatch(label) for label in counts)
    return tuple(sorted(map(int, counts)) if integers else sorted(counts))


def match_labels(column: Text, classes: Sequence[Label]) -> NDArray[np.int32]:
    """Positions in `classes`: -1 for no label, len(classes) for one that is not among them.

    Another file may write 1 as 1.0 or True as TRUE, which matches if only one class fits.
    """
    unseen = len(classes)
    exact = {str(label): code for code, label in enumerate(classes)}
    loose: dict[str | float, int] = {}
    for label, code in exact.items():
        form = loose_form(label)
        loose[form] = unseen if form in loose else code
    codes = [exact.get(label, loose.get(loose_form(label), unseen)) for label in column.categories]
    return np.array([*codes, -1], dtype=np.int32)[column.codes]


def _check_classes(counts: Mapping[str, int], target: str) -> None:
    if not counts:
        raise InputError(f"{target} has no labels; {_ADVICE}")
    examples = ", ".join(repr(label[:30]) for label in list(counts)[:3])
    if len(counts) == 1:
        raise InputError(f"{target} has only one class, {examples}; at least two are needed")
    if kind := _other_kind(counts):
        raise InputError(
            f"{target} looks {kind}, with {len(counts):,} distinct values in "
            f"{sum(counts.values()):,} rows ({examples}, ...); {_ADVICE}"
        )
    check_limit(target, len(counts), "classes", MAX_CLASSES)
    if slip := find_slip(counts):
        raise InputError(
            f"{target} has a stray {slip[0]!r} beside {counts[slip[1]]:,} rows of {slip[1]!r}; "
            "spell them the same"
        )


def _other_kind(counts: Mapping[str, int]) -> str | None:
    """What the column looks like, if not like classes."""
    seen_once = sum(count == 1 for count in counts.values())
    mostly_distinct = 2 * seen_once > sum(counts.values())
    numbers = [number for label in counts if (number := as_number(label)) is not None]
    if len(numbers) > 0.9 * len(counts):
        fractional = not all(number.is_integer() for number in numbers)
        if fractional and (len(counts) > MAX_GRADES or (mostly_distinct and len(counts) > 3)):
            return "continuous"
        if len(counts) > 20 and 4 * seen_once > len(counts):
            return "continuous, or like an id"
    return "like an id or free text" if mostly_distinct and len(counts) > 10 else None
