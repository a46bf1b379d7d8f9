"""Choosing without a jump. On few rows, a generation's time goes mostly on mispredicted ones."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic


@intrinsic
def either(_: Any, condition: Any, then: Any, otherwise: Any) -> Any:
    """`then if condition else otherwise`, for integers that the CPU could not guess."""

    def lower(context: Any, code: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        choice = code.select(*values)
        choice.set_metadata("unpredictable", code.module.add_metadata([]))
        return choice

    return types.int64(types.boolean, types.int64, types.int64), lower
