"""Machine code that runs a list of float64 operations on one tile of rows after another.

It is the same for every model, so it is compiled once, in milliseconds, and holds nothing from a
model's file. Nothing is fused or reordered, and exp and its like are NumPy's own loops, so every
result has the bits that NumPy gives. Nothing checks bounds; the callers must.
"""

import ctypes
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

import llvmlite.binding as llvm
import numpy as np
from llvmlite import ir

from parallelgp.model.quick.arithmetic import ARITHMETIC, DOUBLE, LANES, VECTOR, splat
from parallelgp.model.quick.loops import loop

# The result and the operands a to d are offsets into the scratch memory, in bytes.
WORDS = "code", "result", *"abcd"
INSTRUCTION = np.dtype([*((name, np.int64) for name in WORDS), ("k", float)])
OPCODES = {key: code for code, key in enumerate(ARITHMETIC)}
# LOAD reads column b; STORE writes a as output b; CALL applies NumPy's loop b, with data c, to a.
LOAD, STORE, CALL = range(len(OPCODES), len(OPCODES) + 3)

# A column is four int64s: its address, its stride in bytes, one of these kinds, and a wanted code.
FLOAT64, FLOAT32, CODES = range(3)  # int32 codes are read as 1 where wanted, and else as 0
KINDS: dict[np.dtype[Any], int] = {np.dtype(np.float64): FLOAT64, np.dtype(np.float32): FLOAT32}

BYTE, INT, WORD, POINTER = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.PointerType()


class _Arguments(NamedTuple):
    program: ir.Value
    n_instructions: ir.Value
    columns: ir.Value
    scratch: ir.Value
    tile_rows: ir.Value  # a multiple of LANES
    n_rows: ir.Value
    out: ir.Value
    out_width: ir.Value


_SIGNATURE = _Arguments(POINTER, WORD, POINTER, POINTER, WORD, WORD, POINTER, WORD)


@cache
def interpreter() -> Callable[..., None]:
    """Takes `_Arguments`, as integers. It frees the GIL."""
    module = ir.Module()
    _Writer(ir.Function(module, ir.FunctionType(ir.VoidType(), _SIGNATURE), "run")).write()
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(str(module)), machine)
    engine.finalize_object()
    prototype = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * len(_SIGNATURE))
    function: Any = prototype(engine.get_function_address("run"))
    function.engine = engine  # which owns the code
    return function


class _Tile(NamedTuple):
    start: ir.Value
    n_rows: ir.Value
    n_lanes: ir.Value  # n_rows, rounded up to whole vectors


class _Instruction(NamedTuple):
    words: dict[str, ir.Value]
    slots: dict[str, ir.Value]  # the words as addresses in the scratch memory
    number: ir.Value


class _Writer:
    def __init__(self, function: ir.Function) -> None:
        self._code = ir.IRBuilder(function.append_basic_block())
        self._given = _Arguments(*function.args)
        # For NumPy's loops: two addresses, their two strides, and a length.
        self._ufunc_arguments = self._code.alloca(WORD, 5)

    def write(self) -> None:
        code, given = self._code, self._given
        for start in loop(code, given.n_rows, given.tile_rows):
            n_rows = self._smaller(code.sub(given.n_rows, start), given.tile_rows)
            tile = _Tile(start, n_rows, code.and_(code.add(n_rows, WORD(LANES - 1)), WORD(-LANES)))
            for position in loop(code, given.n_instructions):
                self._execute(self._fetch(position), tile)
        code.ret_void()

    def _fetch(self, position: ir.Value) -> _Instruction:
        *words, number = self._record(self._given.program, position, len(WORDS) + 1)
        named = dict(zip(WORDS, words, strict=True))
        slots = {name: self._at(self._given.scratch, named[name], BYTE) for name in WORDS[1:]}
        return _Instruction(named, slots, self._code.bitcast(number, DOUBLE))

    def _execute(self, instruction: _Instruction, tile: _Tile) -> None:
        others = {LOAD: self._load, STORE: self._store, CALL: self._call}
        operations = list(ARITHMETIC.items())
        for opcode in self._cases(instruction.words["code"], [*OPCODES.values(), *others]):
            if opcode in others:
                others[opcode](instruction, tile)
            else:
                (_, operands), write = operations[opcode]
                self._compute(write, operands, instruction, tile)

    def _compute(
        self, write: Callable[..., ir.Value], operands: str, instruction: _Instruction, tile: _Tile
    ) -> None:
        code, slots = self._code, instruction.slots
        for lane in loop(code, tile.n_lanes, LANES):
            values = [
                splat(code, instruction.number)
                if name == "k"
                else self._read(self._at(slots[name], lane), VECTOR)
                for name in operands
            ]
            code.store(write(code, *values), self._at(slots["result"], lane), align=8)

    def _load(self, instruction: _Instruction, tile: _Tile) -> None:
        code = self._code
        address, stride, kind, wanted = self._record(self._given.columns, instruction.words["b"], 4)
        top = code.inttoptr(code.add(address, code.mul(tile.start, stride)), POINTER)
        last = code.sub(tile.n_rows, WORD(1))
        for case in self._cases(kind, [FLOAT64, FLOAT32, CODES]):
            for lane in loop(code, tile.n_lanes):
                # Lanes past the last row repeat it, since leftovers might be slow denormals.
                cell = self._at(top, code.mul(self._smaller(lane, last), stride), BYTE)
                value = self._cell_value(cell, case, wanted)
                code.store(value, self._at(instruction.slots["result"], lane))

    def _cell_value(self, cell: ir.Value, kind: int, wanted: ir.Value) -> ir.Value:
        code = self._code
        if kind == FLOAT64:
            return self._read(cell, DOUBLE)
        if kind == FLOAT32:
            return code.fpext(self._read(cell, ir.FloatType()), DOUBLE)
        is_wanted = code.icmp_signed("==", self._read(cell, INT), code.trunc(wanted, INT))
        return code.sitofp(code.zext(is_wanted, INT), DOUBLE)

    def _store(self, instruction: _Instruction, tile: _Tile) -> None:
        code, given = self._code, self._given
        column = self._at(given.out, instruction.words["b"])
        for lane in loop(code, tile.n_rows):
            value = self._read(self._at(instruction.slots["a"], lane), DOUBLE)
            row = code.add(tile.start, lane)
            code.store(value, self._at(column, code.mul(row, given.out_width)))

    def _call(self, instruction: _Instruction, tile: _Tile) -> None:
        code = self._code
        addresses = [code.ptrtoint(instruction.slots[name], WORD) for name in ("a", "result")]
        places = [code.gep(self._ufunc_arguments, [WORD(at)]) for at in range(5)]
        for place, word in zip(places, [*addresses, WORD(8), WORD(8), tile.n_lanes], strict=True):
            code.store(word, place)
        arrays, _, strides, _, length = places
        arguments = [arrays, length, strides, instruction.words["c"]]
        kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
        code.call(code.inttoptr(instruction.words["b"], kind.as_pointer()), arguments)

    def _cases(self, selector: ir.Value, cases: Iterable[int]) -> Iterator[int]:
        """`for case in ...` writes its body for each case; the code runs the selected one."""
        code = self._code
        after = code.append_basic_block()
        switch = code.switch(selector, after)
        for case in cases:
            code.position_at_end(code.append_basic_block())
            switch.add_case(case, code.block)
            yield case
            code.branch(after)
        code.position_at_end(after)

    def _record(self, records: ir.Value, position: ir.Value, n_words: int) -> list[ir.Value]:
        record = self._at(records, position, ir.ArrayType(WORD, n_words))
        return [self._read(self._at(record, WORD(at), WORD), WORD) for at in range(n_words)]

    def _at(self, pointer: ir.Value, index: ir.Value, kind: ir.Type = DOUBLE) -> ir.Value:
        return self._code.gep(pointer, [index], source_etype=kind)

    def _read(self, pointer: ir.Value, kind: ir.Type) -> ir.Value:
        return self._code.load(pointer, typ=kind, align=1)  # a user's array may be unaligned

    def _smaller(self, first: ir.Value, second: ir.Value) -> ir.Value:
        return self._code.select(self._code.icmp_signed("<", first, second), first, second)
