"""A primitive's formula as a function of any kind of value: arrays, vector code or text.

A formula may come from a model file, so it is interpreted, and never run as Python.
"""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from reprlib import repr as brief
from typing import Any

from parallelgp.expression.primitives import BASE_FUNCTIONS, PARAMETERS

LONGEST_FORMULA = 500  # characters
_OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}

Function = Callable[..., Any]


def interpret(
    formula: str, arity: int, functions: Mapping[str, Function], number: Function = float
) -> Function:
    """`functions` has the base functions, and the values' own operators do + - * /.

    `number` makes a value of each number in the formula. A ValueError says what is not allowed.
    """
    parameters = PARAMETERS[:arity]

    def build(node: ast.expr) -> Function:
        match node:
            case ast.Name(name) if name in parameters:
                position = parameters.index(name)
                return lambda *values: values[position]
            case ast.Constant(float(value)) if math.isfinite(value):
                return lambda *values: number(value)
            case ast.UnaryOp(ast.USub(), operand):
                return apply(operator.neg, [operand])
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                return apply(_OPERATORS[type(sign)], [left, right])
            case ast.Call(ast.Name(name), operands, []) if BASE_FUNCTIONS.get(name) == len(
                operands
            ):
                return apply(functions[name], operands)
        raise ValueError(
            f"a formula cannot contain {brief(ast.unparse(node))}; use + - * / and"
            f" {' '.join(BASE_FUNCTIONS)}"
        )

    def apply(function: Function, operands: list[ast.expr]) -> Function:
        if [getattr(operand, "id", None) for operand in operands] == list(parameters):
            return function  # as in a + b: single rows cannot afford the layers
        parts = [build(operand) for operand in operands]
        return lambda *values: function(*[part(*values) for part in parts])

    if len(formula) > LONGEST_FORMULA:
        raise ValueError(f"a formula may have at most {LONGEST_FORMULA} characters")
    try:
        return build(ast.parse(formula, mode="eval").body)
    except (SyntaxError, RecursionError):
        raise ValueError(f"{formula!r} is not a formula") from None
