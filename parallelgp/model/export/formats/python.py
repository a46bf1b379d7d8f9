"""A Python module that needs only NumPy."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from inspect import getsource
from string import Template
from textwrap import indent
from typing import Any

from parallelgp.data.spelling import MISSING_NUMBER, TRUTH_VALUES
from parallelgp.expression.evaluate import if_le
from parallelgp.expression.nodes import Constant, Equals, Expression, Missing, Number
from parallelgp.expression.printing import Printed, applied, wrapped
from parallelgp.model import rule
from parallelgp.model.export import python_cells
from parallelgp.model.export.code import INDENT, CodeNotation
from parallelgp.model.export.expansion import SIGNS, operations_of
from parallelgp.model.export.names import input_hint
from parallelgp.model.model import Model

SUFFIX = ".py"

NUMERAL = re.compile(r"-?\d[\d.]*(e[+-]\d+)?")

# Names and labels enter as string literals only, never in a comment or a docstring.
MODULE = Template('''\
"""A classifier found by parallelgp. $about

`columns` is a data frame, or a mapping from each name in COLUMNS to its values.
Other columns are ignored. None and NaN are missing.
"""

from collections.abc import Mapping
from typing import Any

$imports

TARGET = $target
CLASSES = $classes
COLUMNS = $columns


def predict(columns):
    """The label of each row$or_none."""
    return $prediction


def predict_proba(columns):
    """The probabilities: a row for each row, and a column for each of CLASSES."""
    return softmax(class_scores(columns).T).T


@np.errstate(all="ignore")
def class_scores(columns):
    """The formula. Sums are taken from left to right."""
    score = np.empty((len(CLASSES), count_rows(columns, COLUMNS)))

$formula
    return finite(score).T


$helpers''')


def export(model: Model) -> str:
    notation = PythonNotation(model)
    notation.assign_inputs()
    notation.lines.append("")
    terms = notation.assign_terms()
    notation.lines.append("")
    notation.assign_scores(terms)
    helpers = [*notation.definitions()]
    if "if_le" in operations_of(model):
        helpers.append(_source_of(if_le))
    return module_text(model, "It needs only NumPy.", "import numpy as np", notation.lines, helpers)


def module_text(
    model: Model, about: str, imports: str, formula: Iterable[str], helpers: Iterable[str]
) -> str:
    """The lines of `formula` fill in `score` from `columns`."""
    return MODULE.substitute(
        about=about,
        imports=imports,
        target=repr(str(model.target)),
        classes=_list(model.labels.tolist()),
        columns=_list([str(name) for name in model.used_columns]),
        or_none="" if model.threshold is None else ", or None where no rule fires",
        prediction=_prediction(model),
        formula=indent("\n".join(formula).strip(), INDENT),
        helpers="\n\n".join([*helpers, *_copied_functions(model)]),
    ).rstrip()


def _prediction(model: Model) -> str:
    scores = "class_scores(columns).T"
    if model.threshold is None:
        return f'np.array(CLASSES, dtype="{model.labels.dtype}")[winners({scores})]'
    return f"np.array([*CLASSES, None])[answers({scores}, {model.threshold!r})]"


class PythonNotation(CodeNotation):
    float_type = "np.float64"
    """Python's own floats will not do among themselves: they raise on 1 / 0."""

    def definition(self, name: str, parameters: tuple[str, ...], body: Printed) -> str:
        return f"def {applied(name, parameters)}:\n{INDENT}return {self.typed(body)}\n"

    def base(self, name: str, operands: tuple[Printed, ...]) -> Printed:
        return applied(name if name == "if_le" else f"np.{name}", operands)

    def operation(self, name: str, *operands: Printed) -> Printed:
        if name in SIGNS and NUMERAL.fullmatch(str(operands[1])):
            operands = (self.typed(operands[0]), operands[1])
        return super().operation(name, *operands)

    def expression(self, expression: Expression) -> Printed:
        printed = super().expression(expression)
        return self.typed(printed) if isinstance(expression, Constant) else printed

    def typed(self, value: Printed) -> Printed:
        return applied(self.float_type, [value]) if NUMERAL.fullmatch(str(value)) else value

    def assign_inputs(self) -> None:
        """From `columns` to `variables`."""
        cells = {}
        for name in self.model.used_columns:
            reader = "read_text" if name in self.model.text_columns else "read_numbers"
            cells[name] = self.assign(f"x_{name}", f"{reader}(columns[{str(name)!r}])")
        # The numbers come last, since filling a column in loses track of its missing cells.
        for source in sorted(self.model.inputs, key=lambda source: isinstance(source, Number)):
            column = variable = cells[source.column]
            match source:
                case Equals(_, category):
                    variable = self.assign(
                        input_hint(source), f"equals({column}, {str(category)!r})"
                    )
                case Missing(name) if name in self.model.text_columns:
                    variable = self.assign(input_hint(source), f"equals({column}, '')")
                case Missing():
                    variable = self.assign(input_hint(source), f"1.0 * np.isnan({column})")
                case Number(_, fill):
                    self.lines.append(f"{column}[np.isnan({column})] = {self.number(fill)}")
            self.variables[source] = variable


def _copied_functions(model: Model) -> Iterator[str]:
    """The source of the rule and of the readers that the model needs."""
    for function in (rule.finite, rule.winners, rule.softmax, python_cells.count_rows):
        yield _source_of(function)
    if model.threshold is not None:
        yield _source_of(rule.answers)
    if model.used_columns:
        yield _source_of(python_cells.as_cells)
    if set(model.used_columns) - model.text_columns:
        yield f"MISSING_NUMBER = {_list(sorted(MISSING_NUMBER))}\n{TRUTH_VALUES = }\n"
        yield _source_of(python_cells.read_numbers)
    if set(model.used_columns) & model.text_columns:
        yield _source_of(python_cells.read_text)
        yield _source_of(python_cells.equals)


def _source_of(function: Any) -> str:
    """Two blank lines end it. Asking `inspect` for that would take a third of an export's time."""
    module = getsource(sys.modules[function.__module__])
    return (
        module[module.index(f"\ndef {function.__name__}(") + 1 :].split("\n\n\n")[0].rstrip() + "\n"
    )


def _list(items: Sequence[object]) -> str:
    if len(repr(items)) < 80:
        return repr(items)
    return "\n".join(["[", *wrapped(INDENT, [f"{item!r}," for item in items], INDENT), "]"])
