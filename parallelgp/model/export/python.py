"""The model as a Python module that needs only NumPy, and gives the same scores bit for bit."""

import re
from collections.abc import Iterator, Sequence
from inspect import getsource
from keyword import iskeyword
from string import Template
from textwrap import indent

from parallelgp.data.spelling import MISSING_NUMBER, TRUTH_VALUES
from parallelgp.expression.formula import BASE_FUNCTIONS
from parallelgp.expression.nodes import Constant, Equals, Expression, Input, Missing, Number
from parallelgp.expression.primitives import Primitive
from parallelgp.expression.printing import (
    Notation,
    Printed,
    applied,
    arithmetic_sign,
    atom,
    base_function,
    primitives_in,
    signature,
    wrapped,
)
from parallelgp.model import rule
from parallelgp.model.export import python_cells
from parallelgp.model.model import Model

LONGEST_OPERAND = 160  # characters; a longer one gets a name, as Python limits how deep code nests
INDENT = "    "

# Names and labels enter as string literals only, never in a comment or a docstring.
MODULE = Template('''\
"""A classifier found by parallelgp. It needs only NumPy.

`columns` is a data frame, or a mapping from each name in COLUMNS to its values.
Other columns are ignored. None and NaN are missing.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

TARGET = $target
CLASSES = $classes
COLUMNS = $columns


def predict(columns):
    """The label of each row."""
    return np.array(CLASSES, dtype=$dtype)[winners(class_scores(columns).T)]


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


def python_module(model: Model) -> str:
    return MODULE.substitute(
        target=repr(str(model.target)),
        classes=_list(model.labels.tolist()),
        columns=_list([str(name) for name in model.used_columns]),
        dtype=f'"{model.labels.dtype}"',
        formula=indent(_formula(model), INDENT),
        helpers="\n\n".join(_helpers(model)),
    ).rstrip()


def _helpers(model: Model) -> Iterator[str]:
    """The source of what the formula calls, and no more."""
    for primitive in primitives_in(model.terms):
        if not (arithmetic_sign(primitive) or base_function(primitive)):
            yield _definition(primitive)
    for function in (rule.finite, rule.winners, rule.softmax, python_cells.count_rows):
        yield getsource(function)
    if model.used_columns:
        yield getsource(python_cells.as_cells)
    if set(model.used_columns) - model.text_columns:
        yield f"MISSING_NUMBER = {_list(sorted(MISSING_NUMBER))}\n{TRUTH_VALUES = }\n"
        yield getsource(python_cells.read_numbers)
    if set(model.used_columns) & model.text_columns:
        yield getsource(python_cells.read_text)
        yield getsource(python_cells.equals)


class PythonNotation(Notation):
    """Collects in `lines` the assignments that the expressions it has printed rely on."""

    product_gap = " "

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.variables: dict[Input, str] = {}
        self._taken: set[str] = set()

    def assign(self, hint: str, value: object) -> str:
        """Give `value` a new name. Hints have prefixes that no other name in the module has."""
        name = stem = re.sub(r"\W+", "_", hint, flags=re.ASCII)[:40].rstrip("_")
        number = 1
        while name in self._taken:
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        self.lines.append(f"{name} = {value}")
        return name

    def number(self, value: float) -> str:
        return repr(float(value))

    def input(self, source: Input) -> str:
        return self.variables[source]

    def function(self, primitive: Primitive, arguments: tuple[Expression, ...]) -> Printed:
        return applied(_function_name(primitive), [*map(self.expression, arguments)])

    def expression(self, expression: Expression) -> Printed:
        if isinstance(expression, Constant):  # Python's own floats would raise on 1 / 0
            return applied("np.float64", [self.number(expression.value)])
        printed = super().expression(expression)
        if len(str(printed)) > LONGEST_OPERAND:
            return atom(self.assign(f"part{len(self.lines)}", printed))
        return printed


def _formula(model: Model) -> str:
    notation = PythonNotation()
    cells = {}
    for name in model.used_columns:
        reader = "read_text" if name in model.text_columns else "read_numbers"
        cells[name] = notation.assign(f"x_{name}", f"{reader}(columns[{str(name)!r}])")
    # The numbers come last, since filling a column in loses track of its missing cells.
    for source in sorted(model.inputs, key=lambda source: isinstance(source, Number)):
        column = variable = cells[source.column]
        match source:
            case Equals(name, category):
                test = f"equals({column}, {str(category)!r})"
                variable = notation.assign(f"x_{name}_is_{category}", test)
            case Missing(name) if name in model.text_columns:
                variable = notation.assign(f"x_{name}_missing", f"equals({column}, '')")
            case Missing(name):
                variable = notation.assign(f"x_{name}_missing", f"1.0 * np.isnan({column})")
            case Number(_, fill):
                notation.lines.append(f"{column}[np.isnan({column})] = {notation.number(fill)}")
        notation.variables[source] = variable
    notation.lines.append("")
    terms = [
        atom(notation.assign(f"t{number}", notation.expression(term)))
        for number, term in enumerate(model.terms, start=1)
    ]
    notation.lines.append("")
    for index, score in enumerate(model.scores):
        total = notation.weighted_sum(score.bias, [(w, terms[i]) for i, w in score.summands])
        name = f"score[{index}]"
        notation.lines.extend(wrapped(f"{name} = ", total.parts, f"{name} = {name} "))
    return "\n".join(notation.lines).strip()


def _function_name(primitive: Primitive) -> str:
    if base := base_function(primitive):
        return f"np.{base}"
    return f"{primitive.name}_" if iskeyword(primitive.name) else primitive.name


def _definition(primitive: Primitive) -> str:
    body = re.sub(rf"\b({'|'.join(BASE_FUNCTIONS)})\b", r"np.\1", primitive.formula)
    return f"def {signature(_function_name(primitive), primitive)}:\n{INDENT}return {body}\n"


def _list(items: Sequence[object]) -> str:
    if len(repr(items)) < 80:
        return repr(items)
    return "\n".join(["[", *wrapped(INDENT, [f"{item!r}," for item in items], INDENT), "]"])
