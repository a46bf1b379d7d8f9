"""Counted loops in LLVM code, without Numba."""

from collections.abc import Iterator

from llvmlite import ir


def loop(code: ir.IRBuilder, stop: ir.Value, step: int | ir.Value = 1) -> Iterator[ir.Value]:
    """`for i in loop(...)` writes its body once; the code runs it over `range(0, stop, step)`."""
    zero, step = stop.type(0), stop.type(step) if isinstance(step, int) else step
    before, body, after = code.block, code.append_basic_block(), code.append_basic_block()
    code.cbranch(code.icmp_signed("<", zero, stop), body, after)
    code.position_at_end(body)
    index = code.phi(stop.type)
    index.add_incoming(zero, before)
    yield index
    following = code.add(index, step)
    index.add_incoming(following, code.block)
    code.cbranch(code.icmp_signed("<", following, stop), body, after)
    code.position_at_end(after)
