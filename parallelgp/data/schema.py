"""The features that a table offers the search, and their values as float32."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.inputs import read_inputs
from parallelgp.data.limits import CATEGORIES_PER_COLUMN, MAX_CATEGORIES, check_limit
from parallelgp.data.scaling import centres_and_spreads
from parallelgp.data.screening import distinct, label_copies, left_out, note_shared_subjects
from parallelgp.data.spelling import MISSING_TEXT, find_slip
from parallelgp.data.summary import Summary
from parallelgp.data.table import Column, Source, Table, Text
from parallelgp.expression.nodes import Equals, Input, Missing, Number

LARGEST = 1e30  # encoded values stay well inside float32's range
SQUARABLE = 1e150  # spreads


@dataclass(frozen=True)
class Feature:
    """The search sees (input - centre) / spread."""

    input: Input
    centre: float = 0.0
    spread: float = 1.0


@dataclass(frozen=True)
class Schema:
    features: tuple[Feature, ...]
    columns: tuple[str, ...]  # offered to the search: all but ids and free text
    text_columns: frozenset[str]
    notes: tuple[str, ...]
    overflowing: frozenset[str] = frozenset()
    """Columns with a training value so far out that its square may not be finite."""

    def read(self, source: Source, rows: slice) -> Table:
        inputs = (feature.input for feature in self.features)
        return read_inputs(source, rows, inputs, self.text_columns)

    def encode(self, table: Table) -> NDArray[np.float32]:
        """An array of features x rows."""
        encoded = np.empty((len(self.features), table.n_rows), dtype=np.float32)
        positions, names, constants = [], [], []
        for position, feature in enumerate(self.features):
            if isinstance(feature.input, Number):
                positions.append(position)
                names.append(feature.input.column)
                constants.append((feature.input.fill, feature.centre, feature.spread))
            else:
                encoded[position] = _indicator(feature.input, table.columns[feature.input.column])
        for part, values in table.blocks(names):
            fills, centres, spreads = np.array(constants[part]).T[:, :, None]
            np.copyto(values, fills, where=~np.isfinite(values))
            with np.errstate(over="ignore"):
                values -= centres
                values /= spreads
            encoded[positions[part]] = np.clip(values, -LARGEST, LARGEST, out=values)
        return encoded


def _indicator(test: Equals | Missing, column: Column) -> NDArray[np.bool_] | bool:
    if isinstance(test, Missing):
        return column.codes < 0 if isinstance(column, Text) else ~np.isfinite(column)
    if isinstance(column, Text) and test.category in column.categories:
        return column.codes == column.categories.index(test.category)
    return False


def build_schema(
    summary: Summary,
    pilot: Table,
    keep: Collection[str] = (),
    codes: NDArray[np.int32] | None = None,
) -> Schema:
    """`pilot` holds the training rows picked by `pilot_rows`, and `codes` their classes.

    No column in `keep` is left out.
    """
    kept = set(keep)
    reasons = {name: why for name, why in left_out(summary, pilot).items() if name not in kept}
    copies = [] if codes is None else label_copies(summary, pilot, codes)
    copies, notes = [name for name in copies if name not in kept], []
    if len(copies) == 1 == len(summary.names) - len(reasons):
        notes.append(f"{copies[0]!r} maps one-to-one onto the labels, but is the only input")
    else:
        reasons |= dict.fromkeys(copies, "it maps one-to-one onto the labels")
    notes += [f"left out {name!r}, as {why}; --keep overrides" for name, why in reasons.items()]
    notes += note_shared_subjects(pilot)
    columns = tuple(name for name in summary.names if name not in reasons)
    scales = centres_and_spreads(summary, pilot)
    present = dict(zip(summary.numeric_names, summary.numbers["present"], strict=True))
    present |= summary.filled
    features = []
    for name in columns:
        if name in scales:
            centre, spread = scales[name]
            features.append(Feature(Number(name, centre), centre, spread))
        elif name in summary.categories:
            features += [Feature(Equals(name, each)) for each in _categories(name, summary, notes)]
            # A model keeps only the categories that it tests. If NA is one here, a model with
            # missing(name) but no [name = NA] could not tell how to read it in another file.
            if any(word.lower() in MISSING_TEXT for word in summary.categories[name]):
                continue
        if 0 < present[name] < summary.n_rows:
            features.append(Feature(Missing(name)))
    n_categories = sum(isinstance(feature.input, Equals) for feature in features)
    check_limit("the table", n_categories, "categories in its text columns", MAX_CATEGORIES)
    text_columns = frozenset(columns).intersection(summary.categories)
    lows, highs = summary.numbers["low"], summary.numbers["high"]
    overflowing = frozenset(
        name
        for name, low, high in zip(summary.numeric_names, lows, highs, strict=True)
        if name in scales and not (high - low) / scales[name][1] < SQUARABLE
    )
    return Schema(tuple(features), columns, text_columns, tuple(notes), overflowing)


def _categories(name: str, summary: Summary, notes: list[str]) -> list[str]:
    counts, complete = summary.categories[name], summary.filled[name] == summary.n_rows
    repeated = sorted(category for category, count in counts.items() if count > 1)
    if len(repeated) > CATEGORIES_PER_COLUMN:
        notes.append(
            f"{name!r} has {distinct(summary, name)} categories; "
            f"only the {CATEGORIES_PER_COLUMN} most frequent are used"
        )
        by_frequency = sorted(repeated, key=lambda category: -counts[category])
        return sorted(by_frequency[:CATEGORIES_PER_COLUMN])
    if slip := find_slip(counts):
        notes.append(f"{name!r} has a stray {slip[0]!r}, which does not count as {slip[1]!r}")
    if complete and len(counts) <= 2:  # one test tells two categories apart
        return repeated[-1:] if len(counts) == 2 else []
    return repeated
