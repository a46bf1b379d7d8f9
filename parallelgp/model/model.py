"""The fitted model: shared terms, and a weighted sum of them for each class."""

from __future__ import annotations

import operator
import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.frames import as_source
from parallelgp.data.inputs import read_inputs
from parallelgp.data.labels import Label
from parallelgp.data.table import Source, Table, Text
from parallelgp.errors import InputError, suggestion
from parallelgp.expression.evaluate import NUMPY_FUNCTIONS, Evaluator, evaluator, inputs
from parallelgp.expression.nodes import Equals, Expression, Input, Number, size
from parallelgp.model import rule
from parallelgp.model.export import find_export
from parallelgp.model.forms.decision import FIRED, Arithmetic, firing_scores
from parallelgp.model.forms.firing import Firing
from parallelgp.model.inputs import input_reader

if TYPE_CHECKING:
    from parallelgp.model.forms.fuzzy import FuzzyRules
    from parallelgp.model.quick.feeds import Feeder
    from parallelgp.model.quick.program import Program

BLOCK_ROWS = 8192  # a term's temporaries stay in cache, and NumPy's cost per call is small
BLOCK_VALUES = 1 << 22  # a wide model gets shorter blocks, to hold no more numbers than this
QUICK_ROWS = 1 << 17  # fewer rows of Tables, in all, do not repay the making of a program
SCALAR_ROWS = 4  # up to here, NumPy's scalars are faster than its arrays
SHARPNESS_LIMIT = 1e9  # within it and its inverse, a factor on the scores keeps their order
OPERATIONS: dict[str, Any] = {
    **NUMPY_FUNCTIONS,
    **{"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv},
}
_COMPILING = threading.Lock()  # or threads that start together would each make the program


@dataclass(frozen=True)
class Score:
    """The bias plus, from left to right, weight * term for each (term index, weight)."""

    bias: float
    weights: tuple[tuple[int, float], ...] = ()

    @cached_property
    def summands(self) -> tuple[tuple[int, float], ...]:
        """The weights that count. One of zero is skipped, even if its term is infinite."""
        return tuple((int(term), float(weight)) for term, weight in self.weights if weight != 0)

    def total(self, terms: list[Any]) -> Any:
        # A zero bias is not printed. Adding to -0.0, unlike 0.0, never changes a bit.
        total = -0.0 if self.summands and self.bias == 0 else float(self.bias)
        for term, weight in self.summands:
            total += weight * terms[term]
        return total


@dataclass(frozen=True)
class Model:
    """A classifier as a formula. The class with the largest score wins, the first on a tie.

    `data` is a Table, a data frame, a mapping from names to columns, or a 2-D array in the order
    of `columns`. Columns that the formula does not use are ignored.
    """

    classes: tuple[Label, ...]
    target: str
    columns: tuple[str, ...]
    """All input columns of the training table, in order."""
    text_columns: frozenset[str]
    terms: tuple[Expression, ...]
    scores: tuple[Score, ...]
    """Empty for firing rules, whose scores are not sums: see `forms/decision.py`."""
    form: Firing | FuzzyRules | None = None
    """The rules that the terms came from. They are what is printed, stored and counted."""

    def __post_init__(self) -> None:
        """Refuse parts that do not fit together, since the formula could not be printed."""
        if self.form:
            self.form.check(len(self.classes))
            if self.terms != self.form.terms:
                raise ValueError("the terms are not those of the rules")
            if not 1 / SHARPNESS_LIMIT <= self.form.sharpness <= SHARPNESS_LIMIT:
                raise ValueError(f"a sharpness of {self.form.sharpness} is out of range")
        if not self.classes or len(self.scores) != (0 if self.firing else len(self.classes)):
            raise ValueError(f"{len(self.scores)} scores for {len(self.classes)} classes")
        for term, _ in (pair for score in self.scores for pair in score.weights):
            if not 0 <= term < len(self.terms):
                raise ValueError(f"a score uses term {term}, of {len(self.terms)} counted from 0")
        columns = set(self.columns)
        for source in self.inputs:
            name = source.column
            if name not in columns:
                raise ValueError(f"a term uses {name!r}, which is not among the columns")
            if isinstance(source, Number if name in self.text_columns else Equals):
                raise ValueError(f"column {name!r} is used both as text and as numbers")
            if isinstance(source, Number) and source.fill != self.fill_ins[name]:
                raise ValueError(f"column {name!r} has two different fill-ins")

    @property
    def firing(self) -> Firing | None:
        return self.form if isinstance(self.form, Firing) else None

    @property
    def threshold(self) -> float | None:
        """If the model can abstain, it does so where no score reaches this."""
        firing = self.firing
        return FIRED * float(firing.sharpness) if firing and firing.abstains else None

    @property
    def size(self) -> int:
        """The nodes in the terms plus the non-zero weights, biases included; or the rules'."""
        if self.form:
            return self.form.size
        weights = sum(len(score.summands) + bool(score.bias) for score in self.scores)
        return sum(map(size, self.terms)) + weights

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        bounded = self.firing.bounded if self.firing else ()
        return tuple(dict.fromkeys((*inputs(*self.terms), *bounded)))

    @cached_property
    def used_columns(self) -> tuple[str, ...]:
        """Those that the model reads, in the order of `columns`."""
        used = {source.column for source in self.inputs}
        return tuple(name for name in self.columns if name in used)

    @cached_property
    def fill_ins(self) -> dict[str, float]:
        """What stands in for a missing cell, for each column that is used as a number."""
        return {source.column: source.fill for source in self.inputs if isinstance(source, Number)}

    @cached_property
    def labels(self) -> NDArray[Any]:
        """`classes` as an array: of numbers if that changes no label, else of objects."""
        plain = [label.item() if isinstance(label, np.generic) else label for label in self.classes]
        array = np.array(plain)
        unchanged = array.dtype.kind != "U" and repr(array.tolist()) == repr(plain)
        return array if unchanged else np.array(plain, dtype=object)

    def read(self, source: Source, rows: slice = slice(None)) -> Table:
        """The used columns, each as the kind that it had in training."""
        self.require_columns(source.names)
        return read_inputs(source, rows, self.inputs, self.text_columns)

    def require_columns(self, names: Collection[str]) -> None:
        present = set(names)
        if absent := [name for name in self.used_columns if name not in present]:
            known = set(self.columns)  # a name that training had is not a misspelling of another
            strangers = [name for name in names if name not in known]
            more = f" and {len(absent) - 1} more" if absent[1:] else ""
            hint = f"; {suggestion(absent[0], strangers)}" if strangers else ""
            raise InputError(f"the data lack the model's column {absent[0]!r}{more}{hint}")

    def predict(self, data: Any) -> NDArray[Any]:
        """The label of each row, or None where the model abstains."""
        labels = self.labels if self.threshold is None else np.array([*self.labels.tolist(), None])
        return labels[self.class_indices(data)]

    def predict_proba(self, data: Any) -> NDArray[np.float64]:
        """Shape (rows, classes)."""
        return self._outcome(data, "probabilities")

    def class_indices(self, data: Any) -> NDArray[np.intp]:
        """The position in `classes` of each row's label, or -1 where the model abstains."""
        return self._outcome(data, "answers")[:, 0].astype(np.intp)

    def class_scores(self, data: Any) -> NDArray[np.float64]:
        """Shape (rows, classes), and always finite: see `rule.finite`."""
        return self._outcome(data, "scores")

    def term_values(self, data: Any) -> NDArray[np.float64]:
        """Shape (rows, terms), as computed: a value may be infinite or NaN."""
        table = self._table(data)
        values = np.empty((len(self.terms), table.n_rows))
        with np.errstate(all="ignore"):
            for rows, _, terms in self._blocks(table):
                for index, term in enumerate(terms):
                    values[index, rows] = term
        return values.T

    def export(self, format: str = "text") -> Any:
        """In one of the formats of `parallelgp export`: a string, or bytes if it is binary."""
        return find_export(format)(self)

    def __str__(self) -> str:
        return self.export("text")

    def __reduce__(self) -> tuple[type[Model], tuple[Any, ...]]:
        """Leave out the cached evaluators and programs, which hold closures and addresses."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def _outcome(self, data: Any, outcome: str) -> NDArray[np.float64]:
        """A search tries many models, each on one Table, and a user one model again and again."""
        if isinstance(data, Table):
            data = self._table(data)
            self._rows_asked[outcome] += data.n_rows
            if self._rows_asked[outcome] < QUICK_ROWS and outcome not in self._programs:
                return self._by_numpy(data, outcome)
        feed = self._feeder.feed(data)
        return (self._programs.get(outcome) or self._compile(outcome))(feed)

    def _compile(self, outcome: str) -> Program:
        from parallelgp.model.quick.program import Program

        with _COMPILING:
            program = self._programs.get(outcome) or Program(self, outcome)
            return self._programs.setdefault(outcome, program)

    @cached_property
    def _rows_asked(self) -> Counter[str]:
        return Counter()

    @cached_property
    def _programs(self) -> dict[str, Program]:
        return {}

    @cached_property
    def _feeder(self) -> Feeder:
        from parallelgp.model.quick.feeds import Feeder

        return Feeder(self)

    def _by_numpy(self, table: Table, outcome: str) -> NDArray[np.float64]:
        rules: dict[str, Callable[[Any], Any]] = {
            "scores": np.asarray,
            "answers": lambda scores: rule.answers(scores, self.threshold)[None],
            "probabilities": rule.softmax,
        }
        result = np.empty((table.n_rows, 1 if outcome == "answers" else len(self.classes)))
        with np.errstate(all="ignore"):
            for rows, values, terms in self._blocks(table):
                scores = np.empty((len(self.classes), rows.stop - rows.start))
                for index, total in enumerate(self._totals(values, terms)):
                    scores[index] = total
                result[rows] = rules[outcome](rule.finite(scores)).T
        return result

    def _totals(self, values: list[Any], terms: list[Any]) -> Iterable[Any]:
        if not self.firing:
            return (score.total(terms) for score in self.scores)
        arrays = Arithmetic(
            lambda name, *operands: OPERATIONS[name](*operands),
            np.float64,
            dict(zip(self.inputs, values, strict=True)).__getitem__,
        )
        return firing_scores(self.firing, len(self.classes), terms, arrays)

    def _blocks(self, table: Table) -> Iterator[tuple[slice, list[Any], list[Any]]]:
        """Ranges of rows, each with the values of the inputs and of the terms on it."""
        readers = [input_reader(source, table.columns[source.column]) for source in self.inputs]
        width = len(readers) + len(self.terms) + len(self.classes)
        step = 1 if table.n_rows <= SCALAR_ROWS else min(BLOCK_ROWS, 1 + BLOCK_VALUES // width)
        for start in range(0, table.n_rows, step):
            rows = slice(start, min(start + step, table.n_rows))
            values = [read(start if step == 1 else rows) for read in readers]
            yield rows, values, [term(values) for term in self._evaluators]

    @cached_property
    def _evaluators(self) -> list[Evaluator]:
        positions = {source: position for position, source in enumerate(self.inputs)}
        return [evaluator(term, positions.__getitem__) for term in self.terms]

    def _table(self, data: Any) -> Table:
        if not isinstance(data, Table):
            return self.read(as_source(data, self.columns))
        self.require_columns(data.columns)
        for name in self.used_columns:
            if isinstance(data.columns[name], Text) != (name in self.text_columns):
                kind = "text" if name in self.text_columns else "numbers"
                raise InputError(f"column {name!r} must hold {kind}, as it did in training")
        return data
