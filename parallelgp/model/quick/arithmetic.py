"""The interpreter's operations, as functions that write LLVM code for vectors of float64."""

import math
from collections.abc import Callable
from functools import partial

from llvmlite import ir

LANES = 16
DOUBLE = ir.DoubleType()
VECTOR = ir.VectorType(DOUBLE, LANES)


def splat(code: ir.IRBuilder, number: ir.Value) -> ir.Value:
    single = code.insert_element(VECTOR(ir.Undefined), number, ir.IntType(32)(0))
    return code.shuffle_vector(single, single, ir.VectorType(ir.IntType(32), LANES)(None))


def _intrinsic(name: str, code: ir.IRBuilder, a: ir.Value) -> ir.Value:
    kind = ir.FunctionType(VECTOR, [VECTOR])
    return code.call(code.module.declare_intrinsic(f"llvm.{name}.v{LANES}f64", fnty=kind), [a])


def _extreme(relation: str, code: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    """NaN if either is."""
    is_nan = code.fcmp_unordered("uno", a, a)
    return code.select(code.or_(code.fcmp_ordered(relation, a, b), is_nan), a, b)


def _is_finite(code: ir.IRBuilder, a: ir.Value) -> ir.Value:
    return code.fcmp_ordered("!=", _intrinsic("fabs", code, a), VECTOR(math.inf))


_BINARY = {
    "+": ir.IRBuilder.fadd,
    "-": ir.IRBuilder.fsub,
    "*": ir.IRBuilder.fmul,
    "/": ir.IRBuilder.fdiv,
    "minimum": partial(_extreme, "<"),
    "maximum": partial(_extreme, ">"),
}
# By name and operands: a to d are in memory, and k is the instruction's own number.
ARITHMETIC: dict[tuple[str, str], Callable[..., ir.Value]] = {
    **{(name, form): write for name, write in _BINARY.items() for form in ("ab", "ak", "ka")},
    ("+*", "akb"): lambda code, a, k, b: code.fadd(a, code.fmul(k, b)),
    ("number", "k"): lambda _, k: k,
    ("abs", "a"): partial(_intrinsic, "fabs"),
    ("sqrt", "a"): partial(_intrinsic, "sqrt"),
    ("if_le", "abcd"): lambda code, a, b, c, d: code.select(code.fcmp_ordered("<=", a, b), c, d),
    ("filled", "ak"): lambda code, a, k: code.select(_is_finite(code, a), a, k),
    ("missing", "a"): lambda code, a: code.select(_is_finite(code, a), VECTOR(0.0), VECTOR(1.0)),
}
