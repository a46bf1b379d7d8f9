"""An accumulator stack machine that runs a tree on a tile of rows at a time.

The running result stays in registers, and a leaf is folded into its parent's instruction, so most
nodes never touch the stack and one dispatch serves a whole tile.
"""

import functools
import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from parallelgp.expression.formula import interpret
from parallelgp.expression.primitives import PRIMITIVES
from parallelgp.kernel.compiler import c_function, compiled, subroutine
from parallelgp.kernel.functions import FUNCTIONS, QUICK_FUNCTIONS
from parallelgp.kernel.hints import either, inlined, prefetch
from parallelgp.kernel.lanes import INT, Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.trees import CALL, CONSTANT, NODE, OWN, TREES, UNUSED, Trees

# Where an operand comes from.
PLAIN, SCALED, NUMBER, STACK = range(4)
# Opcodes. After LOAD, PUSH and a primitive's own base come the operand's kinds: f(result, leaf),
# then from SWAPPED on f(leaf, result) and f(stack, result). Other arities have their base only.
# NEXT ends a tree like END, but goes on with the next one, on the same tile.
END, NEXT, LOAD, PUSH, PRIMITIVE = 0, 1, 2, 5, 8
SWAPPED, FORMS = 3, 7
# An instruction is a copy of its operand's node, with the opcode for a kind, seen as four int32.
# With over two arguments, the column says how far down the stack each lies, in two bits apiece.
FIELDS = 4
_COLUMN, _SCALE, _CENTRE = 1, 2, 3
PROGRAMS = types.int32[:, ::1]
STARTS = types.int64[::1]

Formulas = Sequence[tuple[str, int]]  # each with its arity


def assemble(
    trees: Trees, n_columns: int, arities: NDArray[np.int64], batch: int = 1
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The instructions of all trees, end to end, and where each tree's begin.

    Running the first of each `batch` trees runs them all, and fills as many columns.
    """
    count, max_nodes = trees.shape
    programs = np.empty((count * (max_nodes + 1), FIELDS), np.int32)
    starts, calls = np.empty(count, np.int64), np.empty(max_nodes, np.uint64)
    nodes = np.frombuffer(programs.data, NODE)
    if not _assemble(trees, n_columns, arities, batch, nodes, starts, calls):
        raise ValueError("a tree has an unknown primitive or column, or is not well formed")
    return programs, starts


@inlined
def _emit(out: Trees, at: int, base: int, node: Any, has_forms: bool) -> None:
    """An instruction with `node` as its operand. A call's value is on the stack."""
    column = either((node.scale != 1) | (node.centre != 0), SCALED, PLAIN)
    form = either(node.kind >= CALL, STACK, either(node.kind == CONSTANT, NUMBER, column))
    out[np.uint64(at)] = node
    out[np.uint64(at)]["kind"] = base + either(has_forms, form, 0)


@inlined
def _span(node: Any) -> int:
    """A call's span is checked before its parent reads it, but nothing checks a leaf's."""
    return either(node.kind < CALL, 1, node.span)


@subroutine
def _emit_wide(tree: Trees, call: int, arity: int, base: int, out: Trees, at: int) -> int:
    """The leaves go on the stack, above the arguments that were computed. Returns the next `at`,
    or -1 if the arguments do not make up the call's span."""
    n_leaves, end = 0, call - 1
    for _ in range(arity):
        if end < 0:
            return -1
        n_leaves, end = n_leaves + (tree[end]["kind"] < CALL), end - _span(tree[end])
    if tree[call]["span"] != call - end:
        return -1
    at, end = at + n_leaves, call - 1
    places, leaf_place, computed_place = 0, 0, n_leaves
    for argument in range(arity - 1, -1, -1):
        if tree[end]["kind"] < CALL:
            _emit(out, at - 1 - leaf_place, np.int64(PUSH), tree[end], np.bool_(True))
            place, leaf_place = leaf_place, leaf_place + 1
        else:
            place, computed_place = computed_place, computed_place + 1
        places, end = places | place << 2 * argument, end - _span(tree[end])
    out[at]["kind"], out[at]["column"] = base, places
    return at + 1


@compiled(
    types.boolean,
    TREES,
    types.int64,
    STARTS,
    types.int64,
    TREES.dtype[::1],
    STARTS,
    types.uint64[::1],
)
def _assemble(
    trees: Trees, n_columns: int, arities: Any, batch: int, out: Trees, starts: Any, calls: Any
) -> bool:
    """The CPU cannot guess a tree's shape, so there are few jumps: the calls are listed first, and
    an instruction that may be needed is always written, and written over if it was not."""
    at, to_go = 0, batch
    push, always = np.int64(PUSH), np.bool_(True)  # literals would have `_emit` compiled again
    for index in range(len(trees)):
        prefetch(trees[min(index + 2, len(trees) - 1)])
        tree, starts[index], size, n_calls = trees[index], at, 0, 0
        for node in tree:
            if node["kind"] == UNUSED:
                break
            if np.uint16(node["kind"]) >= len(arities) or np.uint32(node["column"]) >= n_columns:
                return False
            calls[np.uint64(n_calls)] = size
            size, n_calls = size + 1, n_calls + (node["kind"] >= CALL)
        if size == 0 or _span(tree[size - 1]) != size or tree[0]["kind"] >= CALL:
            return False
        _emit(out, at, push, tree[0], always)
        at += size == 1
        for call in calls[:n_calls]:
            kind, last = tree[call]["kind"], call - np.uint64(1)
            arity, base = arities[np.uint64(kind)], PRIMITIVE + FORMS * (kind - CALL)
            if arity == 0:
                return False
            if arity > 2:
                at = _emit_wide(tree, np.int64(call), arity, base, out, at)
                if at < 0:
                    return False
                continue
            # The first argument ends `between` nodes before the last; an only argument is both.
            between = either(arity == 2, _span(tree[last]), 0)
            first = last - np.uint64(between)
            if first > last or tree[call]["span"] != 1 + between + _span(tree[first]):
                return False
            folds_last = tree[last]["kind"] < CALL
            _emit(out, at, push, tree[first], always)
            at += folds_last & (tree[first]["kind"] < CALL)
            folded = tree[np.uint64(either(folds_last, last, first))]
            _emit(out, at, base + either(folds_last | (arity == 1), 0, SWAPPED), folded, arity == 2)
            at += 1
        out[starts[index]]["kind"] += LOAD - PUSH  # there is no result to save yet
        ends_batch = to_go == 1 or index + 1 == len(trees)
        out[at]["kind"] = END if ends_batch else NEXT
        at, to_go = at + 1, batch if ends_batch else to_go - 1
    return True


def _cases(
    own: Formulas, result: Variable[Lanes], top: Variable[Memory], instruction: Memory, tile: Memory
) -> Iterator[tuple[int, Callable[[], Lanes]]]:
    """Each opcode, with a function that writes its code. Call it before taking the next."""

    def operand(kind: int) -> Lanes:
        if kind == STACK:
            top.set(top.get().column(-1))
            return top.get().load()
        if kind == NUMBER:
            return instruction.at(_SCALE).splat()
        column = tile.column(instruction.at(_COLUMN).scalar()).load()
        if kind == PLAIN:
            return column
        scale, centre = instruction.at(_SCALE).splat(), instruction.at(_CENTRE).splat()
        return column.times_plus(scale, -(scale * centre))

    def push_and_load() -> Lanes:
        top.get().store(result.get())
        top.set(top.get().column(1))
        return operand(kind)

    def apply(*arguments: Lanes) -> Lanes:
        return function(*arguments)

    def apply_to_stack() -> Lanes:
        code, last, places = tile.code, top.get(), instruction.at(_COLUMN).scalar()
        last.store(result.get())
        top.set(last.column(1 - arity))
        depths = (code.and_(code.lshr(places, INT(2 * i)), INT(3)) for i in range(arity))
        return apply(*(last.column(code.neg(depth)).load() for depth in depths))

    def load() -> Lanes:
        return operand(kind)

    for kind in PLAIN, SCALED, NUMBER:
        yield LOAD + kind, load
        yield PUSH + kind, push_and_load
    table = [(primitive.formula, primitive.arity) for primitive in PRIMITIVES.values()]
    for index, (formula, arity) in (*enumerate(table), *enumerate(own, OWN - CALL)):
        functions = QUICK_FUNCTIONS if index < len(table) else FUNCTIONS
        function = interpret(formula, arity, functions, functools.partial(Lanes.full, tile.code))
        base = PRIMITIVE + FORMS * index
        if arity != 2:
            yield base, apply_to_stack if arity > 2 else lambda: apply(result.get())
            continue
        for kind in PLAIN, SCALED, NUMBER, STACK:
            if kind != STACK:
                yield base + kind, lambda: apply(result.get(), load())
            yield base + SWAPPED + kind, lambda: apply(load(), result.get())


@emitted
def _interpret(
    code: ir.IRBuilder,
    own: str,
    program: Memory,
    tiles: Memory,
    n_tiles: ir.Value,
    tile_stride: ir.Value,
    stack: Memory,
    out: Memory,
    out_stride: ir.Value,
) -> None:
    """Write one program's result on each tile to `out`. Strides count floats."""
    for index in loop(code, n_tiles):
        tile = tiles.at(index, tile_stride)
        result, top, next_up = Variable(Lanes.full(code, 0)), Variable(stack), Variable(program)
        column = Variable(out.at(index, out_stride))
        dispatch, go_on, end, never = (code.append_basic_block() for _ in range(4))
        code.branch(dispatch)
        code.position_at_end(never)
        code.unreachable()
        code.position_at_end(dispatch)
        instruction = next_up.get()
        next_up.set(instruction.at(FIELDS))
        switch = code.switch(instruction.scalar(ir.IntType(16)), never)
        switch.add_case(END, end)
        switch.add_case(NEXT, go_on)
        for opcode, write in _cases(json.loads(own), result, top, instruction, tile):
            code.position_at_end(code.append_basic_block())
            switch.add_case(opcode, code.block)
            result.set(write())
            code.branch(dispatch)
        code.position_at_end(go_on)
        column.get().store(result.get())
        column.set(column.get().column(1))
        code.branch(dispatch)
        code.position_at_end(end)
        column.get().store(result.get())


@functools.cache  # which also keeps the code alive
def compile_interpreter(own: Formulas) -> Any:
    """For the table's primitives and then these. It is called by address, so that a user's own
    primitives have nothing else compiled again."""
    formulas = json.dumps(own)

    def interpreter(
        program: Any, tiles: Any, n_tiles: int, stride: int, stack: Any, out: Any, out_stride: int
    ) -> None:
        _interpret(formulas, program, tiles, n_tiles, stride, stack, out, out_stride)

    floats, count = types.CPointer(types.float32), types.int64
    signature = types.void(types.CPointer(types.int32), floats, count, count, floats, floats, count)
    return c_function(interpreter, signature, formulas)


@emitted
def run_program(
    code: ir.IRBuilder,
    interpreter: ir.Value,
    program: Memory,
    tiles: Memory,
    n_tiles: ir.Value,
    stride: ir.Value,
    stack: Memory,
    out: Memory,
    out_stride: ir.Value,
) -> None:
    """Call the interpreter at that address."""
    values = program.pointer, tiles.pointer, n_tiles, stride, stack.pointer, out.pointer, out_stride
    kind = ir.FunctionType(ir.VoidType(), [value.type for value in values])
    code.call(code.inttoptr(interpreter, kind.as_pointer()), values)
