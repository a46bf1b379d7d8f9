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
from parallelgp.kernel.compiler import c_function, compiled
from parallelgp.kernel.hints import either, prefetch
from parallelgp.kernel.functions import FUNCTIONS, QUICK_FUNCTIONS
from parallelgp.kernel.lanes import INT, Lanes, Memory, Variable, emitted, loop
from parallelgp.kernel.tiles import WIDTH
from parallelgp.kernel.trees import CALL, CONSTANT, TREES, UNUSED, Trees

# Where an operand comes from.
PLAIN, SCALED, NUMBER, STACK = range(4)
# Opcodes. After LOAD, PUSH and a primitive's own base come the operand's kinds: f(result, leaf),
# then from SWAPPED on f(leaf, result) and f(stack, result). Other arities have their base only.
END, LOAD, PUSH, PRIMITIVE = 0, 1, 4, 7
SWAPPED, FORMS = 3, 7
# An instruction is four int32: opcode, the column's offset in a tile, and the bits of two floats.
# With over two arguments, the second says how far down the stack each lies, in two bits apiece.
FIELDS = 4
PROGRAMS = types.int32[:, ::1]
STARTS = types.int64[::1]

Formulas = Sequence[tuple[str, int]]  # each with its arity


def assemble(
    trees: Trees, n_columns: int, arities: NDArray[np.int64]
) -> tuple[NDArray[np.int32], NDArray[np.int64]]:
    """The instructions of all trees, end to end, and where each tree's begin."""
    count, max_nodes = trees.shape
    programs = np.empty((count * (max_nodes + 1), FIELDS), np.int32)
    starts, calls = np.empty(count, np.int64), np.empty(max_nodes, np.int64)
    numbers = programs.view(np.float32)
    if not _assemble(trees, n_columns, arities, programs, numbers, starts, calls):
        raise ValueError("a tree has an unknown primitive or column, or is not well formed")
    return programs, starts


@compiled(
    types.boolean, TREES, types.int64, STARTS, PROGRAMS, types.float32[:, ::1], STARTS, STARTS
)
def _assemble(
    trees: Trees, n_columns: int, arities: Any, programs: Any, numbers: Any, starts: Any, calls: Any
) -> bool:
    """A tree's shape cannot be guessed, so what may be needed is written, and kept if it was."""

    def write_operand(at: int, node: Any) -> int:
        """Returns where it comes from."""
        row = np.uint64(at)
        programs[row, 1] = node.column * WIDTH
        numbers[row, 2], numbers[row, 3] = node.scale, -node.scale * node.centre
        column = either((node.scale != 1) | (node.centre != 0), SCALED, PLAIN)
        return either(node.kind >= CALL, STACK, either(node.kind == CONSTANT, NUMBER, column))

    at = 0
    for index in range(len(trees)):
        tree, size, n_calls = trees[index], 0, 0
        starts[index] = at
        prefetch(trees[min(index + 2, len(trees) - 1)])
        for node in tree:
            kind, span = node["kind"], node["span"]
            if kind == UNUSED:
                break
            known = (kind > UNUSED) & (kind < len(arities)) & (np.uint32(node["column"]) < n_columns)
            if not known & (span > 0) & (span <= size + 1) & ((span == 1) == (kind < CALL)):
                return False
            calls[np.uint64(n_calls)] = size
            size, n_calls = size + 1, n_calls + (kind >= CALL)
        if size == 0 or tree[size - 1]["span"] != size:
            return False
        programs[at, 0] = PUSH + write_operand(at, tree[0])
        at += size == 1
        for call in range(n_calls):
            last = calls[call] - 1
            node, right = tree[np.uint64(last + 1)], tree[np.uint64(last)]
            arity = arities[np.uint64(node["kind"])]
            base = PRIMITIVE + FORMS * (node["kind"] - CALL)
            first = last - either(arity == 2, right["span"], 0)
            if arity > 2:  # the leaves go on the stack, above the arguments that were computed
                places, n_leaves, computed = 0, 0, 0
                for argument in range(arity - 1, -1, -1):
                    if first < 0:
                        return False
                    if tree[first]["kind"] < CALL:
                        n_leaves += 1
                        places |= (n_leaves - 1) << 2 * argument
                    first -= tree[first]["span"]
                if node["span"] != last + 1 - first:
                    return False
                at, first = at + n_leaves, last
                for argument in range(arity - 1, -1, -1):
                    if tree[first]["kind"] < CALL:
                        row = at - 1 - (places >> 2 * argument & 3)
                        programs[row, 0] = PUSH + write_operand(row, tree[first])
                    else:
                        places |= (n_leaves + computed) << 2 * argument
                        computed += 1
                    first -= tree[first]["span"]
                programs[at, 0], programs[at, 1] = base, places
                at += 1
                continue
            if first < 0 or node["span"] != last + 1 - first + tree[np.uint64(first)]["span"]:
                return False
            left, folds_right = tree[np.uint64(first)], right["kind"] < CALL
            programs[np.uint64(at), 0] = PUSH + write_operand(at, left)
            at += folds_right & (left["kind"] < CALL)
            form = write_operand(at, tree[np.uint64(either(folds_right, last, first))])
            form += either(folds_right, 0, SWAPPED)
            programs[np.uint64(at), 0] = base + either(arity == 2, form, 0)
            at += 1
        programs[starts[index], 0] += LOAD - PUSH  # there is no result to save yet
        programs[at, 0] = END
        at += 1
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
            return instruction.at(2).splat()
        column = tile.at(instruction.at(1).scalar()).load()
        if kind == PLAIN:
            return column
        return column.times_plus(instruction.at(2).splat(), instruction.at(3).splat())

    def push_and_load() -> Lanes:
        top.get().store(result.get())
        top.set(top.get().column(1))
        return operand(kind)

    def apply(*arguments: Lanes) -> Lanes:
        return function(*arguments)

    def apply_to_stack() -> Lanes:
        code, last, places = tile.code, top.get(), instruction.at(1).scalar()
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
    for index, (formula, arity) in enumerate([*table, *own]):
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
        dispatch, end, never = (code.append_basic_block() for _ in range(3))
        code.branch(dispatch)
        code.position_at_end(never)
        code.unreachable()
        code.position_at_end(dispatch)
        instruction = next_up.get()
        next_up.set(instruction.at(FIELDS))
        switch = code.switch(instruction.scalar(), never)
        switch.add_case(END, end)
        for opcode, write in _cases(json.loads(own), result, top, instruction, tile):
            code.position_at_end(code.append_basic_block())
            switch.add_case(opcode, code.block)
            result.set(write())
            code.branch(dispatch)
        code.position_at_end(end)
        out.at(index, out_stride).store(result.get())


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
