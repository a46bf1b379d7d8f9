"""Tidying a term without changing its value or adding a node."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from parallelgp.expression.evaluate import evaluate
from parallelgp.expression.nodes import Call, Constant, Expression, Input, Leaf, Number, call, walk

FAR_CENTRE = 30  # spreads from zero; a centre beyond it stays put, or rounding would swamp it
CANCELLED = 1e-14  # of a scale; what is left of it below this is rounding
_EVEN = {"abs", "square", "bump", "gauss", "hypot", "sqrtabs", "cos"}
_MIRRORED = {"add": "add", "sub": "sub", "min": "max", "max": "min"}
_MIRRORED |= {"softsign": "softsign", "tanh": "tanh", "sin": "sin"}


def simplify_term(
    term: Expression, spreads: Mapping[Input, float]
) -> tuple[float, Expression, float]:
    """(factor, simpler, offset) with term = factor * simpler + offset. Weights absorb the rest."""
    summands, offset = _without_shifts(list(_summands(tidy(term, spreads))), spreads)
    if not summands:
        return 0.0, Constant(1.0), offset
    whole = _chain("add", summands)
    factor, simpler = _without_factor(whole)
    if not 1e-150 < abs(factor) < 1e150:  # products of huge or tiny units need their scales
        return 1.0, whole, offset
    return factor, simpler, offset


def tidy(expression: Expression, spreads: Mapping[Input, float]) -> Expression:
    if not isinstance(expression, Call):
        return expression
    primitive, arguments = expression.primitive, [tidy(a, spreads) for a in expression.arguments]
    name = primitive.name
    if all(isinstance(argument, Constant) for argument in arguments):
        return Constant(float(evaluate(Call(primitive, tuple(arguments)), lambda _: np.empty(0))))
    if name in _EVEN:
        arguments = [_upright(argument) for argument in arguments]
    if name == "add":
        return _tidy_sum([part for argument in arguments for part in _summands(argument)], spreads)
    if name in ("min", "max", "hypot"):
        return _chain(name, [part for argument in arguments for part in _operands(name, argument)])
    if name == "mul":
        return _tidy_product(*sorted(arguments, key=lambda part: not isinstance(part, Constant)))
    return Call(primitive, tuple(arguments))


def _tidy_product(first: Expression, second: Expression) -> Expression:
    """All of the scale moves to the first factor, and a constant there moves into the second."""
    factor, bare = _without_factor(second)
    if isinstance(first, Constant):
        return times(first.value, second) or call("mul", first, second)
    if 1e-100 < abs(factor) < 1e100 and (scaled := times(factor, first)):
        return call("mul", scaled, bare)
    return call("mul", first, second)


def _tidy_sum(summands: list[Expression], spreads: Mapping[Input, float]) -> Expression:
    """Leaves of one input merge or cancel, shifts become one, and a positive summand goes first."""
    merged: list[Expression] = []
    for part in summands:
        for index, other in enumerate(merged):
            if isinstance(part, Leaf) and isinstance(other, Leaf) and part.input == other.input:
                scale = part.scale + other.scale
                if abs(scale) > 1e-3 * abs(part.scale):
                    centre = other.centre + part.scale / scale * (part.centre - other.centre)
                    merged[index] = Leaf(part.input, scale, centre)
                    break
                if abs(scale) <= CANCELLED * abs(part.scale):
                    merged[index] = Constant(part.scale * (other.centre - part.centre))
                    break
        else:
            merged.append(part)
    merged.sort(key=lambda part: isinstance(part, Leaf) and part.scale < 0)
    bare, shift = _without_shifts(merged, spreads)
    hosts = [(i, part) for i, part in enumerate(bare) if isinstance(part, Leaf) and part.scale]
    if hosts:
        index, host = min(hosts, key=lambda pair: not isinstance(pair[1].input, Number))
        bare[index] = replace(host, centre=host.centre - shift / host.scale)
    return _chain("add", bare if hosts or (bare and not shift) else [*bare, Constant(shift)])


def _without_shifts(
    summands: list[Expression], spreads: Mapping[Input, float]
) -> tuple[list[Expression], float]:
    """The summands without constants and centres, and what those add up to."""
    bare: list[Expression] = []
    shift = 0.0
    for part in summands:
        if isinstance(part, Constant):
            shift += part.value
            continue
        if isinstance(part, Leaf) and abs(part.centre) < FAR_CENTRE * spreads[part.input]:
            shift -= part.scale * part.centre
            part = replace(part, centre=0.0)
        bare.append(part)
    return bare, shift


def _summands(expression: Expression) -> Iterator[Expression]:
    return _operands("add", expression)


def _operands(name: str, expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, Call) and expression.primitive.name == name:
        for argument in expression.arguments:
            yield from _operands(name, argument)
    else:
        yield expression


def _chain(name: str, operands: list[Expression]) -> Expression:
    result = operands[0]
    for operand in operands[1:]:
        result = call(name, result, operand)
    return result


def _first_scale(expression: Expression) -> float:
    """That of the first numeric leaf, or else of the first leaf."""
    leaves = [node for node in walk(expression) if isinstance(node, Leaf)]
    leaves.sort(key=lambda leaf: not isinstance(leaf.input, Number))
    return (leaves[0].scale if leaves else 0.0) or 1.0


def _upright(expression: Expression) -> Expression:
    """It or its negative, whichever starts with a positive scale."""
    return (_first_scale(expression) < 0 and times(-1.0, expression)) or expression


def _without_factor(expression: Expression) -> tuple[float, Expression]:
    """(k, e) with expression = k * e, where the first leaf of e has scale 1 if that can be."""
    match expression:
        case Call(primitive, (Constant(value), rest)) if primitive.name == "mul":
            factor, bare = _without_factor(rest)
            return value * factor, bare
    if isinstance(expression, Call) and expression.primitive.name in ("mul", "div", "square"):
        factors, arguments = zip(*map(_without_factor, expression.arguments), strict=True)
        other = 1 / factors[-1] if expression.primitive.name == "div" else factors[-1]
        return factors[0] * other or math.inf, Call(expression.primitive, arguments)
    scale = _first_scale(expression)
    for factor in scale, abs(scale), math.copysign(1, scale):
        if scaled := times(1 / factor, expression):
            return factor, scaled
    return 1.0, expression


def times(factor: float, expression: Expression) -> Expression | None:
    """factor * expression, if its leaves can take the factor in."""
    match expression:
        case _ if factor == 1:
            return expression
        case Leaf(scale=scale):
            return replace(expression, scale=factor * scale)
        case Constant(value):
            return Constant(factor * value)
    primitive, arguments = expression.primitive, expression.arguments
    name, scaling = primitive.name, primitive.scaling
    if scaling == "separately":
        if first := times(factor, arguments[0]):
            return Call(primitive, (first, arguments[1]))
        second = times(factor, arguments[1])
        return second and Call(primitive, (arguments[0], second))
    if name == "square" and factor > 0:
        factor = math.sqrt(factor)
    elif (scaling != "together" and factor != -1) or (factor < 0 and name not in _MIRRORED):
        return None
    scaled = tuple(filter(None, (times(factor, argument) for argument in arguments)))
    if len(scaled) < len(arguments):
        return None
    return call(_MIRRORED[name], *scaled) if factor < 0 else Call(primitive, scaled)
