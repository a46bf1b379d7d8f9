"""Values, cells and operations in words that mean the same to SQLite and DuckDB.

An undefined value is NULL in SQLite. DuckDB also has NaN, which it puts above all numbers.
"""

import math
import re
import sys
from decimal import Context, Decimal

from parallelgp.data.labels import Label
from parallelgp.expression.nodes import Equals, Input, Number
from parallelgp.model.export.steps import Sign, Step

INFINITY, LARGEST = "9e999", repr(sys.float_info.max)
NEW_LINE = "\n" + 12 * " "
BOOLEAN_WORDS = {"true": ("true", "t", "yes", "y"), "false": ("false", "f", "no", "n")}
_DECIMALS = Context(prec=28)

# Operands go in as they are if they are written {0}, and in parentheses if need be as {tight[0]}.
TEMPLATES = {
    "sqrt": "CASE WHEN {0} >= 0 THEN sqrt({0}) END",
    "log": f"CASE WHEN {{0}} > 0 THEN ln({{0}}) WHEN {{0}} = 0 THEN -{INFINITY} END",
    "sin": f"CASE WHEN abs({{0}}) < {INFINITY} THEN sin({{0}}) END",
    "cos": f"CASE WHEN abs({{0}}) < {INFINITY} THEN cos({{0}}) END",
    "maximum": "CASE WHEN {0} > {1} THEN {0} WHEN {0} <= {1} THEN {1} END",
    "minimum": f"CASE WHEN {{0}} < {{1}} AND {{1}} <= {INFINITY} THEN {{0}}"
    f" WHEN {{0}} <= {INFINITY} THEN {{1}} END",
    "if_le": f"CASE WHEN {{1}} BETWEEN {{0}} AND {INFINITY} THEN {{2}} ELSE {{3}} END",
    "finite": f"CASE WHEN abs({{0}}) < {INFINITY} THEN {{0}}"
    f" WHEN {{0}} = {INFINITY} THEN {LARGEST} ELSE -{LARGEST} END",
    "/": "coalesce({tight[0]} / {tight[1]}, {tight[0]} * pow({1}, -1))",  # SQLite's 1/0 is NULL
}


def template(step: Step, signed_zeros: bool) -> str | None:
    """None for plain arithmetic."""
    name = step.operation
    if name in ("+", "-", "*") or (name == "/" and not step.may_divide_by_zero):
        return None
    if name == "sqrt" and step.operands[0].sign >= Sign.NOT_NEGATIVE:
        return "sqrt({0})"
    if name == "abs" and signed_zeros:
        return "(abs({0}) + 0)"  # SQLite's abs leaves -0 as it is
    return TEMPLATES.get(name, f"{name}({{0}})")


def number(value: float) -> str:
    """With an exponent, without which DuckDB would take it for a decimal."""
    text = repr(float(value)).removesuffix(".0")
    error = _DECIMALS.subtract(Decimal(text), Decimal.from_float(value)).copy_abs()
    if error > Decimal.from_float(0.495 * math.ulp(value)):
        return f"{value:.17e}"  # SQLite can misread a numeral that is almost between two floats
    return text if "e" in text else f"{text}e0"


def literal(value: Label) -> str:
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return number(value) if isinstance(value, float) else str(value).upper()


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def folded(name: str) -> str:
    """The same for names that SQL cannot tell apart."""
    return re.sub("[A-Z]+", lambda letters: letters[0].lower(), name)


def numeric_cell(column: str) -> str:
    """A double or NULL. An imported CSV file has text cells, and SQLite casts any word to 0."""
    cell = _cell(column)
    text = f"CAST({cell} AS TEXT)"
    return (
        f"CASE WHEN typeof({cell}) NOT IN ('text', 'VARCHAR')"
        f" OR rtrim({text}, '. ') GLOB '*[0-9]'"
        f"{NEW_LINE}THEN CAST({cell} AS DOUBLE)"
        f"{NEW_LINE}ELSE CASE lower({text}) WHEN 'true' THEN 1e0 WHEN 'false' THEN 0e0 END END"
    )


def numeric_input(source: Input, cell: str) -> str:
    present, absent = (cell, number(source.fill)) if isinstance(source, Number) else ("0e0", "1e0")
    return f"CASE WHEN abs({cell}) < {INFINITY} THEN {present} ELSE {absent} END"


def text_input(source: Input) -> str:
    cell = _cell(source.column)
    text = f"CAST({cell} AS TEXT)"
    if not isinstance(source, Equals):
        return f"CASE WHEN {text} <> '' THEN 0e0 ELSE 1e0 END"
    test = f"{text} = {literal(str(source.category))}"
    for truth, words in BOOLEAN_WORDS.items():  # DuckDB reads a file's yes and no as booleans
        if source.category.lower() in words:
            test += f"{NEW_LINE}OR typeof({cell}) = 'BOOLEAN' AND {text} = '{truth}'"
    if re.fullmatch(r"\d{4}-\d\d-\d\d", source.category):  # a timestamp at midnight is its date
        midnight = literal(f"{source.category} 00:00:00")
        test += f"{NEW_LINE}OR typeof({cell}) LIKE 'TIMESTAMP%' AND {text} = {midnight}"
    return f"CASE WHEN {test} THEN 1e0 ELSE 0e0 END"


def _cell(column: str) -> str:
    return f"data.{identifier(column)}"  # alone, SQLite would take an unknown name for a string
