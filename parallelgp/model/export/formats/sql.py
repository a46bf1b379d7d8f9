"""One query, for SQLite 3.35 with its maths functions, or DuckDB.

SQL has no variables, so a value that is shared or deeply nested becomes a column of a stage,
and each stage selects from the one before.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce

from parallelgp.errors import InputError
from parallelgp.expression.nodes import Input
from parallelgp.expression.printing import Binding, Printed, atom, wrapped
from parallelgp.model.export import sql_spelling as spelling
from parallelgp.model.export.code import INDENT
from parallelgp.model.export.names import (
    Names,
    input_hint,
    labels_of_one_type,
    require_plain_strings,
)
from parallelgp.model.export.steps import Step, Steps
from parallelgp.model.export.text import TextNotation
from parallelgp.model.forms.halves import by_halves
from parallelgp.model.model import Model

SUFFIX = ".sql"

MAX_COLUMNS = 2000  # SQLite's limit
MAX_STAGES = 450  # DuckDB 1.1 cannot plan 500
DEEPEST = 10  # levels in one column; the parser of SQLite before 3.46 has a short stack
LONGEST = 1500  # characters in one column, so that a sum stays below 1,000 levels
LONGEST_REPEAT = 100  # characters that are written again rather than given a column
BARRIER = "LIMIT 1e18 OFFSET 0"

# Names and labels enter in quotes only, never in a comment.
HEADER = f"""\
-- A classifier found by parallelgp, for SQLite 3.35 or later and DuckDB.
-- For each row of the table data, in order, it gives the prediction and the probabilities.
-- NULL and empty text are missing, and so is a number that is not finite.
-- To keep a column such as an id, add it to stage1 and to the last SELECT.
-- {BARRIER} drops no row. It stops SQLite from pasting each stage into the next."""


def export(model: Model) -> str:
    require_plain_strings(model, "SQL")
    _require_distinct_columns(model)
    steps = Steps(model)
    scores = [steps.operation("finite", score) for score in steps.scores]
    # By halves, as the two engines have no function for the largest in common.
    best = by_halves(partial(steps.operation, "maximum"), scores)
    odds = [steps.operation("exp", steps.operation("-", score, best)) for score in scores]
    total = reduce(partial(steps.operation, "+"), odds)
    hints = {
        term: f"t{number}" for number, term in enumerate(steps.terms, start=1) if term.operands
    }
    hints = {step: f"sum{number}" for number, step in enumerate(steps.scores, start=1)} | hints
    results = {score: f"score{number}" for number, score in enumerate(scores, start=1)}
    results |= {total: "total_odds", best: "best"}

    query = Query(model, once=steps.terms if model.firing else ())
    values = query.compute(steps.leading_to(results), hints, results)
    names = {step: str(values[step].printed) for step in results}
    outputs = [
        f"{_prediction(model, [names[score] for score in scores], names[best])} AS prediction"
    ]
    for label, score in zip(model.classes, scores, strict=True):
        heading = spelling.identifier(f"p_{label}")
        outputs.append(f"exp({names[score]} - {names[best]}) / {names[total]} AS {heading}")
    return query.text(outputs, names.values())


def _prediction(model: Model, scores: list[str], best: str) -> str:
    """The label of the first score that is the largest, or NULL if the model abstains."""
    labels = map(spelling.literal, labels_of_one_type(model))
    cases = [f"WHEN {score} THEN {label}" for score, label in zip(scores, labels, strict=True)]
    parts = [f"CASE {best}", *cases, "END"]
    if model.threshold is not None:
        parts = [f"CASE WHEN {best} >= {spelling.number(model.threshold)} THEN", *parts, "END"]
    return _broken(parts)


def _require_distinct_columns(model: Model) -> None:
    """Given both names, DuckDB would silently read the first."""
    used, first = set(model.used_columns), dict[str, str]()
    for name in model.columns:
        twin = first.setdefault(spelling.folded(name), name)
        if twin != name and name in used:
            raise InputError(
                f"SQL cannot tell the column {name!r} from {twin!r}, as it ignores case; "
                "rename one in the data and in model.json"
            )


@dataclass(frozen=True)
class Value:
    printed: Printed
    columns: frozenset[str] = frozenset()
    """Those of earlier stages that it reads."""
    depth: int = 0


class Query:
    def __init__(self, model: Model, once: Iterable[Step]) -> None:
        """The steps in `once` are never written twice, however short they are."""
        self._once = set(once)
        self._text_columns = model.text_columns
        self._arithmetic = TextNotation()
        self._arithmetic.product_gap = " "
        self._names = Names()
        self._stages: dict[int, dict[str, Value]] = defaultdict(dict)
        self._stage_of: dict[str, int] = {}
        self._cells: dict[str, Value] = {}

    def compute(
        self, steps: list[Step], hints: dict[Step, str], results: dict[Step, str]
    ) -> dict[Step, Value]:
        """Each of `results` becomes a column. `hints` has names for other steps that need one."""
        signed_zeros = any(step.may_divide_by_zero for step in steps)
        templates = {step: spelling.template(step, signed_zeros) for step in steps}
        uses: Counter[Step] = Counter()
        for step, template in templates.items():
            for position, operand in enumerate(step.operands):
                written = f"{{{position}}}", f"[{position}]}}"
                uses[operand] += sum(map(template.count, written)) if template else 1
        values: dict[Step, Value] = {}
        for step in steps:
            if step.source is not None:
                value = self._input(step.source)
            elif step.number is not None:
                value = Value(atom(spelling.number(step.number)))
            else:
                operands = [values[operand] for operand in step.operands]
                value = self._operation(step.operation, templates[step], operands)
                length = len(str(value.printed))
                unwieldy = value.depth >= DEEPEST or length > LONGEST
                repeated = (uses[step] - 1) * length > (0 if step in self._once else LONGEST_REPEAT)
                if step in results or unwieldy or repeated:
                    value = self._column(results.get(step) or hints.get(step, "part"), value)
            values[step] = value
        return values

    def text(self, outputs: list[str], needed: Iterable[str]) -> str:
        """`outputs` read the columns `needed`."""
        if (count := len(self._stages)) > MAX_STAGES:
            raise InputError(f"the model needs {count:,} stages in SQL; the limit is {MAX_STAGES}")
        # Selecting every column keeps SQLite from reading the rows in the order of an index.
        stages = [f"stage0 AS (SELECT * FROM data {BARRIER})"]
        for stage, items in enumerate(self._select_lists(needed), start=1):
            source = "stage0 AS data" if stage == 1 else f"stage{stage - 1}"
            selected = f",\n{INDENT * 2}".join(items)
            stages.append(
                f"stage{stage} AS (\n{INDENT}SELECT\n{INDENT * 2}{selected}\n"
                f"{INDENT}FROM {source} {BARRIER}\n)"
            )
        parts = ",\n".join(stages), f",\n{INDENT}".join(outputs)
        return f"{HEADER}\nWITH {parts[0]}\nSELECT\n{INDENT}{parts[1]}\nFROM stage{count}"

    def _select_lists(self, needed: Iterable[str]) -> Iterator[list[str]]:
        """A stage passes on all columns or, if they are too many, those still to be read."""
        last_read = {
            column: stage
            for stage in sorted(self._stages)
            for value in self._stages[stage].values()
            for column in value.columns
        } | dict.fromkeys(needed, len(self._stages) + 1)
        columns: list[str] = []
        for stage, new in sorted(self._stages.items()):
            passed = ["*"] if columns else []
            if len(columns) + len(new) > MAX_COLUMNS:
                passed = columns = [name for name in columns if last_read[name] > stage]
            columns = [*columns, *new]
            if len(columns) > MAX_COLUMNS:
                raise InputError(
                    f"the model needs {len(columns):,} columns in SQL; the limit is {MAX_COLUMNS:,}"
                )
            yield [*passed, *(f"{_broken(new[name].printed.parts)} AS {name}" for name in new)]

    def _column(self, hint: str, value: Value) -> Value:
        name = self._names.identifier(hint.lower())
        stage = self._stage_of[name] = 1 + max(
            map(self._stage_of.__getitem__, value.columns), default=0
        )
        self._stages[stage][name] = value
        return Value(atom(name), frozenset([name]))

    def _input(self, source: Input) -> Value:
        column = source.column
        if column in self._text_columns:
            return self._column(input_hint(source), Value(atom(spelling.text_input(source))))
        if column not in self._cells:
            read = Value(atom(spelling.numeric_cell(column)))
            self._cells[column] = self._column(f"cell_{column}", read)
        cell = self._cells[column]
        filled = atom(spelling.numeric_input(source, str(cell.printed)))
        return self._column(input_hint(source), Value(filled, cell.columns))

    def _operation(self, name: str, template: str | None, operands: list[Value]) -> Value:
        printed = [operand.printed for operand in operands]
        depths = [operand.depth + 1 for operand in operands]
        if template is None:
            result = self._arithmetic.operation(name, *printed)
            depths[0] -= name in "+-"  # a longer sum is no deeper
        else:
            tight = [each.operand(Binding.ATOM) for each in printed]
            result = atom(template.format(*printed, tight=tight))
        columns = frozenset().union(*(operand.columns for operand in operands))
        return Value(result, columns, max(depths))


def _broken(parts: Iterable[str]) -> str:
    return "\n".join(wrapped("", parts, INDENT * 3))
