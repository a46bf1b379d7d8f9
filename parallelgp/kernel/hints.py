"""Hints to LLVM, the CPU and the allocator. They change the speed, never a result.

On few rows a generation's time goes mostly on mispredicted jumps, calls and cache misses.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from parallelgp.kernel.compiler import subroutine

_LINE_BYTES, _PREFETCHED_LINES = 64, 8


def keep_freed_memory() -> None:
    """glibc keeps up to twice the largest block that it has ever freed, and hands back the rest.
    With less than this, it would fetch a population's pages from the system again in each epoch."""
    np.empty(8 << 20, np.uint8)


def inlined(function: Callable[..., Any]) -> Any:
    """A subroutine whose arguments cost more to pass than to use: an array is seven words."""
    dispatcher = subroutine(function)
    dispatcher.targetoptions["forceinline"] = True
    return dispatcher


@intrinsic
def either(_: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """`then if condition else otherwise`, for integers that the CPU could not guess."""

    def lower(context: Any, code: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        choice = code.select(*values)
        choice.set_metadata("unpredictable", code.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), lower


@intrinsic
def prefetch(_: Any, array: Any) -> Any:
    """Begin to load the start of an array. Going past its end does no harm."""

    def lower(context: Any, code: ir.IRBuilder, signature: Any, values: Any) -> None:
        start = context.make_array(array)(context, code, values[0]).data
        start, number = code.bitcast(start, cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [start.type, number, number, number])
        function = cgutils.get_or_insert_function(code.module, kind, "llvm.prefetch.p0")
        for line in range(_PREFETCHED_LINES):  # to read, into every level of the data cache
            place = code.gep(start, [number(line * _LINE_BYTES)])
            code.call(function, [place, number(0), number(3), number(1)])

    return types.void(array), lower
