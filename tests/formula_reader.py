"""Predicts from a printed formula as a reader with a calculator would.

It shares no code with the package: all that it knows beyond school notation comes from the text.
"""

import ast
import math
import operator
import re
import sys
from collections.abc import Mapping, Sequence
from functools import reduce

import numpy as np

QUOTED = r'"(?:[^"\\]|\\.)*"'
COLUMN = rf"(?:{QUOTED}|[^\W\d][\w.]*)"
VALUE = rf"(?:{QUOTED}|[\w.+-]+)"
NUMBER = r"\d[\d.]*(?:e-?\d+)?"
TOKEN = re.compile(rf"\[{COLUMN} !?= {VALUE}\]|{NUMBER}|{COLUMN}|<=|\S")
OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}
SCHOOL_FUNCTIONS = {
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "if_le": lambda a, b, c, d: np.where(a <= b, c, d),
    "ln": np.log,
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log")},
    **{
        name: getattr(np, name)
        for stem in ("sin", "cos", "tan")
        for name in (stem, f"a{stem}", f"{stem}h", f"a{stem}h")
    },
}


def predict_from_text(text: str, columns: Mapping[str, Sequence]) -> list[str]:
    """The label of each row, as a string."""
    scores = scores_from_text(text, columns)
    labels = list(scores)
    return [labels[row.index(max(row))] for row in zip(*scores.values(), strict=True)]


def scores_from_text(text: str, columns: Mapping[str, Sequence]) -> dict[str, list[float]]:
    """Each label's score on each row, with undefined and infinite ones made finite."""
    sheet = Sheet(text, columns)
    n_rows = len(columns[next(iter(columns))])
    with np.errstate(all="ignore"):
        scores = {label: Reading(sheet, body).whole() for label, body in sheet.scores.items()}
    return {
        label: np.nan_to_num(np.broadcast_to(score, n_rows), nan=-sys.float_info.max).tolist()
        for label, score in scores.items()
    }


def unquoted(word):
    return ast.literal_eval(word) if word.startswith('"') else word


class Sheet:
    """The statements of a formula, and the cells that they refer to."""

    def __init__(self, text, columns):
        self.columns = columns
        self.scores, self.terms, self.functions, self.fill_ins = {}, {}, {}, {}
        for line in re.sub(r"\n +", " ", text).split("\n"):
            if match := re.fullmatch(rf"score\(({VALUE})\) = (.*)", line):
                self.scores[unquoted(match[1])] = match[2]
            elif match := re.fullmatch(r"(\w+) = (.*)", line):
                self.terms[match[1]] = match[2]
            elif match := re.fullmatch(rf"({COLUMN})\(([\w, ]+)\) = (.*)", line):
                self.functions[match[1]] = (match[2].split(", "), match[3])
            elif match := re.fullmatch(r"Where a number is missing, use: (.*)", line):
                for name, fill in re.findall(rf"({COLUMN}) = (-?{NUMBER})", match[1]):
                    self.fill_ins[unquoted(name)] = float(fill)
        assert self.scores, "the text has no scores"

    def text(self, name):
        def written(cell):
            if isinstance(cell, float) and math.isfinite(cell):
                return str(int(cell) if cell.is_integer() else cell)
            return "" if cell is None or isinstance(cell, float) else str(cell)

        return [written(cell) for cell in self.columns[name]]

    def numbers(self, name):
        cells = [math.nan if cell in (None, "") else float(cell) for cell in self.columns[name]]
        return np.array([cell if math.isfinite(cell) else self.fill_ins[name] for cell in cells])


class Reading:
    """A recursive-descent evaluation of one right-hand side."""

    def __init__(self, sheet, body, parameters=None):
        self.sheet, self.parameters = sheet, parameters or {}
        self.tokens = ["end of line", *reversed(TOKEN.findall(body))]

    def take(self, *wanted):
        return self.tokens.pop() if self.tokens[-1] in wanted else None

    def expect(self, token, value):
        assert self.take(token), f"expected {token}, found {self.tokens[-1]}"
        return value

    def whole(self):
        return self.expect("end of line", self.sum())

    def choice(self):
        value = self.sum()
        if not self.take("if"):
            return value
        left = self.expect("<=", self.sum())
        right = self.expect("else", self.sum())
        return np.where(left <= right, value, self.sum())

    def sum(self):
        value = self.product()
        while sign := self.take("+", "-"):
            value = OPERATORS[sign](value, self.product())
        return value

    def product(self):
        value = -self.power() if self.take("-") else self.power()
        while sign := self.take("*", "/"):
            value = OPERATORS[sign](value, self.power())
        return value

    def power(self):
        value = self.atom()
        return self.expect("2", value * value) if self.take("^") else value

    def atom(self):
        token = self.tokens.pop()
        if token == "(":
            return self.expect(")", self.choice())
        if re.fullmatch(NUMBER, token):
            return np.float64(token)
        if match := re.fullmatch(rf"\[({COLUMN}) (!?=) ({VALUE})\]", token):
            equal = [cell == unquoted(match[3]) for cell in self.sheet.text(unquoted(match[1]))]
            return np.array([float(same == (match[2] == "=")) for same in equal])
        if self.take("("):
            return self.expect(")", self.call(token))
        if token in self.parameters:
            return self.parameters[token]
        if token in self.sheet.terms:
            assert token not in self.sheet.fill_ins, f"{token} is both a term and a column"
            return Reading(self.sheet, self.sheet.terms[token]).whole()
        return self.sheet.numbers(unquoted(token))

    def call(self, name):
        if name == "missing":
            cells = self.sheet.text(unquoted(self.tokens.pop()))
            return np.array([float(cell == "") for cell in cells])
        arguments = [self.sum()]
        while self.take(","):
            arguments.append(self.sum())
        if name not in self.sheet.functions:
            return SCHOOL_FUNCTIONS[name](*arguments)
        assert name not in SCHOOL_FUNCTIONS, f"{name} has two meanings"
        parameters, body = self.sheet.functions[name]
        return Reading(self.sheet, body, dict(zip(parameters, arguments, strict=True))).whole()
