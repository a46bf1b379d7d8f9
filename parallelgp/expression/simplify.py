"""Tidying a term without changing its value or adding a node."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

from parallelgp.expression.nodes import Call, Constant, Expression, Input, Leaf, Number, walk
from parallelgp.expression.primitives import PRIMITIVES

FAR_CENTRE = 100  # spreads from zero; beyond it, a bias that took the centre in would be unreadable
_EVEN = {"abs", "square", "bump", "gauss", "hypot", "sqrtabs"}
_MIRRORED = {"add": "add", "sub": "sub", "min": "max", "max": "min"}
_MIRRORED |= {"softsign": "softsign", "tanh": "tanh"}


def simplify_term(
    term: Expression, spreads: Mapping[Input, float]
) -> tuple[float, Expression, float]:
    """(factor, simpler, offset) with term = factor * simpler + offset. Weights absorb the rest."""
    factor, simpler = _without_factor(_tidy(term))
    if not 1e-150 < abs(factor) < 1e150:  # products of huge or tiny units need their scales
        factor, simpler = 1.0, _tidy(term)
    summands, offset = list(_summands(simpler)), 0.0
    for index, leaf in enumerate(summands):
        if isinstance(leaf, Leaf) and abs(leaf.centre) < FAR_CENTRE * spreads[leaf.input]:
            summands[index] = replace(leaf, centre=0.0)
            offset -= factor * leaf.scale * leaf.centre
    return factor, _chain("add", summands), offset


def _tidy(expression: Expression) -> Expression:
    if not isinstance(expression, Call):
        return expression
    name, arguments = expression.primitive, [_tidy(a) for a in expression.arguments]
    if name in _EVEN:
        arguments = [_upright(argument) for argument in arguments]
    if name == "add":
        return _tidy_sum([part for argument in arguments for part in _summands(argument)])
    if name in ("min", "max", "hypot"):
        return _chain(name, [part for argument in arguments for part in _operands(name, argument)])
    if name == "mul":
        factor, second = _without_factor(arguments[1])
        if 1e-100 < abs(factor) < 1e100 and (first := _times(factor, arguments[0])):
            arguments = [first, second]
    return Call(name, tuple(arguments))


def _tidy_sum(summands: list[Expression]) -> Expression:
    """Leaves of one input merge, and a positive summand goes first."""
    merged: list[Expression] = []
    for part in summands:
        for index, other in enumerate(merged):
            if isinstance(part, Leaf) and isinstance(other, Leaf) and part.input == other.input:
                scale = part.scale + other.scale
                if abs(scale) > 1e-3 * abs(part.scale):
                    centre = other.centre + part.scale / scale * (part.centre - other.centre)
                    merged[index] = Leaf(part.input, scale, centre)
                    break
        else:
            merged.append(part)
    return _chain("add", sorted(merged, key=lambda part: isinstance(part, Leaf) and part.scale < 0))


def _summands(expression: Expression) -> Iterator[Expression]:
    return _operands("add", expression)


def _operands(name: str, expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, Call) and expression.primitive == name:
        for argument in expression.arguments:
            yield from _operands(name, argument)
    else:
        yield expression


def _chain(name: str, operands: list[Expression]) -> Expression:
    result = operands[0]
    for operand in operands[1:]:
        result = Call(name, (result, operand))
    return result


def _first_scale(expression: Expression) -> float:
    """That of the first numeric leaf, or else of the first leaf."""
    leaves = [node for node in walk(expression) if isinstance(node, Leaf)]
    leaves.sort(key=lambda leaf: not isinstance(leaf.input, Number))
    return leaves[0].scale if leaves else 1.0


def _upright(expression: Expression) -> Expression:
    """It or its negative, whichever starts with a positive scale."""
    return (_first_scale(expression) < 0 and _times(-1.0, expression)) or expression


def _without_factor(expression: Expression) -> tuple[float, Expression]:
    """(k, e) with expression = k * e, where the first leaf of e has scale 1 if that can be."""
    if isinstance(expression, Call) and expression.primitive in ("mul", "div", "square"):
        factors, arguments = zip(*map(_without_factor, expression.arguments), strict=True)
        other = 1 / factors[-1] if expression.primitive == "div" else factors[-1]
        return factors[0] * other or math.inf, Call(expression.primitive, arguments)
    scale = _first_scale(expression)
    for factor in scale, abs(scale), math.copysign(1, scale):
        if scaled := _times(1 / factor, expression):
            return factor, scaled
    return 1.0, expression


def _times(factor: float, expression: Expression) -> Expression | None:
    """factor * expression, if its leaves can take the factor in."""
    match expression:
        case _ if factor == 1:
            return expression
        case Leaf(scale=scale):
            return replace(expression, scale=factor * scale)
        case Constant(value):
            return Constant(factor * value)
    name, arguments = expression.primitive, expression.arguments
    scaling = PRIMITIVES[name].scaling
    if scaling == "separately":
        if first := _times(factor, arguments[0]):
            return Call(name, (first, arguments[1]))
        second = _times(factor, arguments[1])
        return second and Call(name, (arguments[0], second))
    if name == "square" and factor > 0:
        factor = math.sqrt(factor)
    elif (scaling != "together" and factor != -1) or (factor < 0 and name not in _MIRRORED):
        return None
    scaled = tuple(filter(None, (_times(factor, argument) for argument in arguments)))
    name = _MIRRORED[name] if factor < 0 else name
    return Call(name, scaled) if len(scaled) == len(arguments) else None
