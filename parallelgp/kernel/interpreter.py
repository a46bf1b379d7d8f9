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
    starts, waiting = np.empty(count, np.int64), np.empty(max_nodes, np.int64)
    numbers = programs.view(np.float32)
    if not _assemble(trees, n_columns, arities, programs, numbers, starts, waiting):
        raise ValueError("a tree has an unknown primitive or column, or is not well formed")
    return programs, starts


@compiled(
    types.boolean, TREES, types.int64, STARTS, PROGRAMS, types.float32[:, ::1], STARTS, STARTS
)
def _assemble(
    trees: Trees,
    n_columns: int,
    arities: Any,
    programs: Any,
    numbers: Any,
    starts: Any,
    waiting: Any,
) -> bool:
    """`waiting` is a stack of operands: a leaf's position until it is used, or -1 once computed."""

    def emit(at: int, base: int, leaf: Any) -> int:
        if leaf.kind == CONSTANT:
            programs[at, 0], numbers[at, 3] = base + NUMBER, leaf.scale
        else:
            programs[at, 0] = base + SCALED * ((leaf.scale != 1) | (leaf.centre != 0))
            programs[at, 1] = leaf.column * WIDTH
            numbers[at, 2], numbers[at, 3] = leaf.scale, -leaf.scale * leaf.centre
        return at + 1

    at = 0
    for index in range(len(trees)):
        tree, depth = trees[index], 0
        starts[index] = at
        for position in range(len(tree)):
            kind = tree[position]["kind"]
            if kind == UNUSED:
                break
            if not (UNUSED < kind < len(arities) and 0 <= tree[position]["column"] < n_columns):
                return False
            if kind < CALL:
                waiting[depth] = position
                depth += 1
                continue
            arity = arities[kind]
            depth -= arity - 1
            if depth < 1:
                return False
            left, right = waiting[depth - 1], waiting[depth + arity - 2]
            base = PRIMITIVE + FORMS * (kind - CALL)
            if arity > 2:  # the leaves go on the stack, above the arguments that were computed
                places, place = 0, arity
                for is_leaf in range(2):
                    for argument in range(arity):
                        leaf = waiting[depth - 1 + argument]
                        if (leaf >= 0) == is_leaf:
                            place -= 1
                            places |= place << 2 * argument
                            if is_leaf:
                                at = emit(at, LOAD if at == starts[index] else PUSH, tree[leaf])
                programs[at, 0], programs[at, 1], waiting[depth - 1] = base, places, -1
                at += 1
                continue
            if left >= 0 and right >= 0:
                at = emit(at, LOAD if at == starts[index] else PUSH, tree[left])
            if arity == 2 and right >= 0:
                at = emit(at, base, tree[right])
            elif arity == 2 and left >= 0:
                at = emit(at, base + SWAPPED, tree[left])
            else:
                programs[at, 0] = base if arity == 1 else base + SWAPPED + STACK
                at += 1
            waiting[depth - 1] = -1
        if depth != 1:
            return False
        if waiting[0] >= 0:
            at = emit(at, LOAD, tree[0])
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
            return instruction.at(3).splat()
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
