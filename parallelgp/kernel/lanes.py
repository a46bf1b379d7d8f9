"""Explicit SIMD: Python functions on `Lanes` and `Memory` write LLVM code for Numba to call.

Nothing carries a fast-math flag, so the order of operations is the written one. Nothing checks
bounds; the callers must.
"""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from parallelgp.kernel.tiles import WIDTH

FLOAT, DOUBLE, INT, INDEX = ir.FloatType(), ir.DoubleType(), ir.IntType(32), ir.IntType(64)


class Lanes:
    """A vector of floats that is handled as one value. Python numbers mix with it."""

    def __init__(self, code: ir.IRBuilder, value: ir.Value) -> None:
        self.code, self.value = code, value

    @classmethod
    def full(cls, code: ir.IRBuilder, number: float | ir.Value, width: int = WIDTH) -> Lanes:
        if not isinstance(number, ir.Value):
            return cls(code, ir.VectorType(FLOAT, width)([float(number)] * width))
        single = code.insert_element(ir.VectorType(FLOAT, 1)(ir.Undefined), number, INT(0))
        return cls(code, single).pick([0] * width)

    def pick(self, indices: Sequence[int], other: Lanes | None = None) -> Lanes:
        """Lanes by position; those of `other` follow this one's."""
        mask = ir.VectorType(INT, len(indices))(list(indices))
        return Lanes(self.code, self.code.shuffle_vector(self.value, (other or self).value, mask))

    def like(self, other: Lanes | float) -> Lanes:
        if isinstance(other, Lanes):
            return other
        return Lanes(self.code, self.value.type([float(other)] * self.value.type.count))

    def call(self, name: str, *others: Lanes | float) -> Lanes:
        """Apply one of LLVM's floating-point intrinsics."""
        kind = self.value.type
        function = cgutils.get_or_insert_function(
            self.code.module,
            ir.FunctionType(kind, [kind] * (1 + len(others))),
            f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}",
        )
        arguments = [self.value, *(self.like(other).value for other in others)]
        return Lanes(self.code, self.code.call(function, arguments))

    def times_plus(self, factor: Lanes | float, addend: Lanes | float) -> Lanes:
        return self.call("fmuladd", factor, addend)

    def where(
        self, relation: str, other: Lanes | float, then: Lanes | float, otherwise: Lanes | float
    ) -> Lanes:
        """`then` where `self relation other` holds; a NaN on either side gives `otherwise`."""
        holds = self.code.fcmp_ordered(relation, self.value, self.like(other).value)
        choices = self.like(then).value, self.like(otherwise).value
        return Lanes(self.code, self.code.select(holds, *choices))

    def on_bits(self, operation: str, operand: int) -> Lanes:
        """An integer operation on the bits of each float32."""
        integers = ir.VectorType(INT, self.value.type.count)
        bits = self.code.bitcast(self.value, integers)
        result = getattr(self.code, operation)(bits, integers([operand] * integers.count))
        return Lanes(self.code, self.code.bitcast(result, self.value.type))

    def as_doubles(self) -> Lanes:
        doubles = ir.VectorType(DOUBLE, self.value.type.count)
        return Lanes(self.code, self.code.fpext(self.value, doubles))

    def __add__(self, other: Lanes | float) -> Lanes:
        return Lanes(self.code, self.code.fadd(self.value, self.like(other).value))

    def __sub__(self, other: Lanes | float) -> Lanes:
        return Lanes(self.code, self.code.fsub(self.value, self.like(other).value))

    def __mul__(self, other: Lanes | float) -> Lanes:
        return Lanes(self.code, self.code.fmul(self.value, self.like(other).value))

    def __truediv__(self, other: Lanes | float) -> Lanes:
        return Lanes(self.code, self.code.fdiv(self.value, self.like(other).value))

    __radd__, __rmul__ = __add__, __mul__

    def __rsub__(self, other: float) -> Lanes:
        return self.like(other) - self

    def __rtruediv__(self, other: float) -> Lanes:
        return self.like(other) / self

    def __neg__(self) -> Lanes:
        return Lanes(self.code, self.code.fneg(self.value))

    def __abs__(self) -> Lanes:
        return self.call("fabs")


class Memory:
    """A position in a contiguous array."""

    def __init__(self, code: ir.IRBuilder, pointer: ir.Value) -> None:
        self.code, self.pointer = code, pointer

    def at(self, index: int | ir.Value, stride: int | ir.Value = 1) -> Memory:
        offset = self.code.mul(self._index(index), self._index(stride))
        return Memory(self.code, self.code.gep(self.pointer, [offset]))

    def column(self, index: int | ir.Value) -> Memory:
        return self.at(index, WIDTH)

    def scalar(self, kind: ir.Type | None = None) -> ir.Value:
        return self.code.load(self._as(kind) if kind else self.pointer)

    def splat(self) -> Lanes:
        return Lanes.full(self.code, self.scalar(FLOAT))

    def load(self, width: int = WIDTH) -> Lanes:
        kind = ir.VectorType(self.pointer.type.pointee, width)
        return Lanes(self.code, self.code.load(self._as(kind), align=4))

    def store(self, lanes: Lanes) -> None:
        self.code.store(lanes.value, self._as(lanes.value.type), align=4)

    def _as(self, kind: ir.Type) -> ir.Value:
        return self.code.bitcast(self.pointer, kind.as_pointer())

    def _index(self, index: int | ir.Value) -> ir.Value:
        return INDEX(index) if isinstance(index, int) else self.code.sext(index, INDEX)


Held = TypeVar("Held", Lanes, Memory)


class Variable(Generic[Held]):
    """A value that changes from one pass of a loop to the next. LLVM keeps it in registers."""

    def __init__(self, first: Held) -> None:
        self._kind: type[Held] = type(first)
        self._code = first.code
        self._slot = cgutils.alloca_once_value(first.code, self._raw(first))

    def get(self) -> Held:
        return self._kind(self._code, self._code.load(self._slot))

    def set(self, value: Held) -> None:
        self._code.store(self._raw(value), self._slot)

    @staticmethod
    def _raw(held: Held) -> ir.Value:
        return held.value if isinstance(held, Lanes) else held.pointer


def loop(code: ir.IRBuilder, count: ir.Value) -> Iterator[ir.Value]:
    """`for i in loop(...)` writes its body once; the written code runs it `count` times."""
    with cgutils.for_range(code, count) as running:
        yield running.index


def emitted(write: Callable[..., None]) -> Any:
    """Make `write(code, ...)` callable from compiled code, which leaves `code` out.

    Arrays and pointers arrive as `Memory`, integers as LLVM values, and constant text as it is.
    """

    def lower(context: Any, code: ir.IRBuilder, signature: Any, values: Any) -> None:
        def unwrap(kind: Any, value: ir.Value) -> Any:
            if isinstance(kind, types.Array):
                return Memory(code, context.make_array(kind)(context, code, value).data)
            if isinstance(kind, types.CPointer):
                return Memory(code, value)
            if isinstance(kind, types.StringLiteral):
                return kind.literal_value
            return context.cast(code, value, kind, types.int64)

        write(code, *map(unwrap, signature.args, values))

    @functools.wraps(write)
    def typer(_: Any, *kinds: Any) -> Any:
        plain = (k if isinstance(k, types.StringLiteral) else types.unliteral(k) for k in kinds)
        return types.void(*plain), lower

    typer.__signature__ = inspect.signature(write)  # type: ignore[attr-defined]
    return intrinsic(prefer_literal=True)(typer)
