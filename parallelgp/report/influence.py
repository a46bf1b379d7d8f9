"""How much each column matters to a model, and which way it moves the probabilities."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from parallelgp.data.table import Column, Table, Text
from parallelgp.expression.nodes import Equals, Missing
from parallelgp.model.model import Model
from parallelgp.report.curves import Floats
from parallelgp.report.rows import Sample

SHUFFLED_ROWS, MOST_SHUFFLES = 10_000, 30  # a few rows are shuffled more often
FEWEST_ROWS, NODE_ROWS = 500, 2 * 10**9  # a large model gets fewer rows, to keep to this work
AVERAGED_ROWS, GRID_POINTS, MOST_LEVELS = 400, 25, 12
NAMED_OTHERS, ROWS_TO_BE_NAMED = 3, 5  # a rare category could point to a person
LEAST_PROBABILITY = float(np.finfo(np.float64).eps)


class Importance(NamedTuple):
    """What shuffling the column among the rows costs."""

    column: str
    accuracy_lost: float
    log_loss_gained: float


class Case(NamedTuple):
    categories: list[str]
    wording: str
    """What it covers besides `categories`."""
    probabilities: Floats


@dataclass(frozen=True)
class Effect:
    """The mean probability of each class when every row is given the same value of a column."""

    column: str
    grid: Floats
    """Empty unless the column is used as a number."""
    curves: Floats
    """[grid point][class]"""
    cases: list[Case]

    def swings(self) -> Floats:
        """How far each class's probability moves."""
        return np.ptp([*self.curves, *(case.probabilities for case in self.cases)], axis=0)


def importances(model: Model, sample: Sample) -> list[Importance]:
    """Of the used columns, the most important first. All get the same shuffles."""
    work = max(1, len(model.used_columns) * model.size)
    budget = min(SHUFFLED_ROWS, max(FEWEST_ROWS, NODE_ROWS // work))
    sample = sample.first(budget)
    n_rows, random = len(sample.codes), np.random.default_rng(0)
    shuffles = np.concatenate(
        [random.permutation(n_rows) for _ in range(min(MOST_SHUFFLES, budget // n_rows))]
    )
    copies = np.arange(len(shuffles)) % n_rows
    table, codes = sample.table.take(copies), sample.codes[copies]
    known = np.flatnonzero(codes < len(model.classes))

    def scores(table: Table) -> Floats:
        chances = model.predict_proba(table)[known, codes[known]]
        loss = -np.log(np.maximum(chances, LEAST_PROBABILITY)).sum() / max(1, len(known))
        wrong = len(codes) - np.count_nonzero(model.class_indices(table)[known] == codes[known])
        return np.array([wrong / len(codes), loss])

    before, found = scores(table), []
    for name in model.used_columns:
        shuffled = _with(table, name, sample.table.columns[name][shuffles])
        found.append(Importance(name, *(scores(shuffled) - before).tolist()))
    return sorted(found, key=lambda each: -each.log_loss_gained)


def effect(model: Model, sample: Sample, name: str) -> Effect:
    column, table = sample.table.columns[name], sample.first(AVERAGED_ROWS).table

    def averages(values: Column) -> Floats:
        points, rows = np.divmod(np.arange(len(values) * table.n_rows), table.n_rows)
        probabilities = model.predict_proba(_with(table.take(rows), name, values[points]))
        return probabilities.reshape(len(values), table.n_rows, len(model.classes)).mean(axis=1)

    tests_missing, grid = Missing(name) in model.inputs, np.empty(0)
    if isinstance(column, Text):
        tested = sorted(
            each.category
            for each in model.inputs
            if isinstance(each, Equals) and each.column == name
        )
        untested = max(tested, key=len, default="") + "?"
        *known, other, missing = averages(
            Text(np.array([*range(len(tested) + 1), -1], np.int32), (*tested, untested))
        )
        cases = [Case([each], "", value) for each, value in zip(tested, known, strict=True)]
        cases += _other_categories(column, tested, other)
        curves = np.empty((0, len(model.classes)))
    else:
        if name in model.fill_ins:
            grid = _grid(np.asarray(column, np.float64), model.fill_ins[name])
        values = averages(np.array([*grid, 0.0, np.nan]))
        curves, (present, missing) = values[:-2], values[-2:]
        cases = [] if len(grid) else [Case([], "any value", present)]
    if tests_missing:
        cases.append(Case([], "missing", missing))
    return Effect(name, grid, curves, cases)


def _other_categories(column: Text, tested: list[str], probabilities: Floats) -> list[Case]:
    others = {name: count for name, count in column.counts().items() if name not in tested}
    if tested and not others and (column.codes >= 0).all():
        return []
    if 0 < len(others) <= NAMED_OTHERS and min(others.values()) >= ROWS_TO_BE_NAMED:
        return [Case(list(others), "", probabilities)]
    return [Case([], "any other value" if tested else "any value", probabilities)]


def _grid(cells: Floats, fill: float) -> Floats:
    """Evenly spaced over the middle 95% of the cells, so that it repeats nobody's values."""
    cells = cells[np.isfinite(cells)]
    if not len(cells):
        return np.array([fill])
    low, high = np.quantile(cells, [0.025, 0.975])
    if low == high:  # mostly one value, as in a rare flag
        low, high = cells.min(), cells.max()
    if high - low < MOST_LEVELS and (cells == cells.round()).all():
        return np.unique(np.linspace(np.floor(low), np.ceil(high), GRID_POINTS).round())
    return np.linspace(low, high, GRID_POINTS)


def _with(table: Table, name: str, column: Column) -> Table:
    return Table(table.columns | {name: column}, table.n_rows)
