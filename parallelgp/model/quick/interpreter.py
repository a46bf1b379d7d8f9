"""Machine code that runs a list of float64 operations on one tile of rows after another.

It is the same for every model, so it is compiled once, in milliseconds, and holds nothing from a
model's file. Nothing is fused or reordered, and exp and its like are NumPy's own loops, so every
result has the bits that NumPy gives.
"""

import ctypes
import re
from collections.abc import Callable
from functools import cache
from typing import Any

import llvmlite.binding as llvm
import numpy as np

LANES = 16  # a tile is a whole number of these
# The result and the operands a to d are offsets into the scratch memory, in bytes.
INSTRUCTION = np.dtype([*((name, np.int64) for name in ("code", "result", *"abcd")), ("k", float)])
# A column is four int64s: its address, its stride in bytes, one of these kinds, and a wanted code.
KINDS: dict[np.dtype[Any], int] = {np.dtype(np.float64): 0, np.dtype(np.float32): 1}
CODES = 2  # int32s, which are read as 1 where they are the wanted code, and else as 0

_PICK = "%r = select <$n x i1> %test, $V {}, $V {}"
_EXTREME = """%first = fcmp {} $V {{0}}, {{1}}
    %nan = fcmp uno $V {{0}}, {{0}}
    %test = or <$n x i1> %first, %nan
    """ + _PICK.format("{{0}}", "{{1}}")
_IS_FINITE = """%size = call $V @llvm.fabs.v$nf64($V %a)
    %test = fcmp one $V %size, splat (double 0x7FF0000000000000)
    """
_BINARY = {
    "+": "%r = fadd $V {0}, {1}",
    "-": "%r = fsub $V {0}, {1}",
    "*": "%r = fmul $V {0}, {1}",
    "/": "%r = fdiv $V {0}, {1}",
    "minimum": _EXTREME.format("olt"),
    "maximum": _EXTREME.format("ogt"),
}
# By name and operands, of which k is the instruction's own number.
_ARITHMETIC = {
    **{
        (name, operands): code.format(*(f"%{operand}" for operand in operands))
        for name, code in _BINARY.items()
        for operands in ("ab", "ak", "ka")
    },
    ("+*", "akb"): "%product = fmul $V %k, %b\n%r = fadd $V %a, %product",
    ("number", "k"): "%r = bitcast $V %k to $V",
    ("abs", "a"): "%r = call $V @llvm.fabs.v$nf64($V %a)",
    ("sqrt", "a"): "%r = call $V @llvm.sqrt.v$nf64($V %a)",
    ("if_le", "abcd"): "%test = fcmp ole $V %a, %b\n" + _PICK.format("%c", "%d"),
    ("filled", "ak"): _IS_FINITE + _PICK.format("%a", "%k"),
    ("missing", "a"): _IS_FINITE + _PICK.format("zeroinitializer", "splat (double 1.0)"),
}
OPCODES = {key: code for code, key in enumerate(_ARITHMETIC)}
# LOAD reads column b; STORE writes a as output b; CALL applies NumPy's loop b, with data c, to a.
LOAD, STORE, CALL = range(len(OPCODES), len(OPCODES) + 3)

_FIELD = """
    %{0}.field = getelementptr i64, ptr %instruction, i64 {1}
    %{0}.word = load i64, ptr %{0}.field
    %{0}.slot = getelementptr i8, ptr %scratch, i64 %{0}.word"""
_OPERAND = """
    %{0}.at = getelementptr double, ptr %{0}.slot, i64 %i
    %{0} = load $V, ptr %{0}.at, align 8"""
_NUMBER = """
    %one = insertelement $V poison, double %number, i32 0
    %k = shufflevector $V %one, $V poison, <$n x i32> zeroinitializer"""
_RESULT = """
    %at = getelementptr double, ptr %result.slot, i64 %i
    store $V %r, ptr %at, align 8"""
# Lanes past the last row repeat it, since leftovers in memory might be slow denormals.
_CELL = """
    %index = call i64 @llvm.umin.i64(i64 %i, i64 %last)
    %offset = mul i64 %index, %stride
    %from = getelementptr i8, ptr %top, i64 %offset
    {}
    %at = getelementptr double, ptr %result.slot, i64 %i
    store double %r, ptr %at"""
_READERS = (
    "%r = load double, ptr %from, align 1",
    "%cell = load float, ptr %from, align 1\n%r = fpext float %cell to double",
    """%cell = load i32, ptr %from, align 1
    %test = icmp eq i32 %cell, %wanted
    %bit = zext i1 %test to i32
    %r = sitofp i32 %bit to double""",
)
_STORE = """
    %from = getelementptr double, ptr %a.slot, i64 %i
    %r = load double, ptr %from
    %row = add i64 %start, %i
    %offset = mul i64 %row, %width
    %at = getelementptr double, ptr %out, i64 %offset
    %to = getelementptr double, ptr %at, i64 %b.word
    store double %r, ptr %to"""
_FUNCTION = """
declare $V @llvm.fabs.v$nf64($V)
declare $V @llvm.sqrt.v$nf64($V)
declare i64 @llvm.umin.i64(i64, i64)

define void @run(ptr %program, ptr %end, ptr %columns, ptr %scratch, i64 %tile, i64 %rows,
                 ptr %out, i64 %width) {{
entry:
    %arrays = alloca [2 x ptr]
    %length = alloca i64
    %strides = alloca <2 x i64>
    store <2 x i64> <i64 8, i64 8>, ptr %strides
    br label %new_tile
new_tile:
    %start = phi i64 [0, %entry], [%stop, %tile_done]
    %left = sub i64 %rows, %start
    %count = call i64 @llvm.umin.i64(i64 %left, i64 %tile)
    %last = sub i64 %count, 1
    %last_lane = or i64 %last, {last_lane}
    %lanes = add i64 %last_lane, 1
    br label %dispatch
dispatch:
    %instruction = phi ptr [%program, %new_tile], [%following, %done]
    {fields}
    %number = load double, ptr %k.field
    switch i64 %code.word, label %numpy [{cases}]
load:
    %column = getelementptr [4 x i64], ptr %columns, i64 %b.word
    %described = load <4 x i64>, ptr %column, align 8
    %address = extractelement <4 x i64> %described, i32 0
    %stride = extractelement <4 x i64> %described, i32 1
    %kind = extractelement <4 x i64> %described, i32 2
    %wide = extractelement <4 x i64> %described, i32 3
    %wanted = trunc i64 %wide to i32
    %skipped = mul i64 %start, %stride
    %top_address = add i64 %address, %skipped
    %top = inttoptr i64 %top_address to ptr
    switch i64 %kind, label %read0 [i64 1, label %read1 i64 2, label %read2]
numpy:
    %second = getelementptr ptr, ptr %arrays, i64 1
    store ptr %a.slot, ptr %arrays
    store ptr %result.slot, ptr %second
    store i64 %lanes, ptr %length
    %function = inttoptr i64 %b.word to ptr
    call void %function(ptr %arrays, ptr %length, ptr %strides, i64 %c.word)
    br label %done
{loops}
done:
    %following = getelementptr i8, ptr %instruction, i64 {size}
    %more_steps = icmp ult ptr %following, %end
    br i1 %more_steps, label %dispatch, label %tile_done
tile_done:
    %stop = add i64 %start, %count
    %more_rows = icmp ult i64 %stop, %rows
    br i1 %more_rows, label %new_tile, label %exit
exit:
    ret void
}}"""


def _loop(label: str, body: str, step: int, limit: str) -> str:
    """It ends at `done`. The names that the body defines are made its own."""
    code = f"""
    br label %{label}.loop
{label}.loop:
    %i = phi i64 [0, %{label}], [%next, %{label}.loop]
    {body}
    %next = add nuw i64 %i, {step}
    %again = icmp ult i64 %next, {limit}
    br i1 %again, label %{label}.loop, label %done"""
    own = set(re.findall(r"(%[\w.]+) =", code))
    code = re.sub(r"%[\w.]+", lambda name: name[0] + f".{label}" * (name[0] in own), code)
    return f"{label}:{code}"


def _assembly() -> str:
    loops = [_loop("store", _STORE, 1, "%count")]
    for kind, reader in enumerate(_READERS):
        loops.append(_loop(f"read{kind}", _CELL.format(reader), 1, "%lanes"))
    labels = {LOAD: "load", STORE: "store"}
    for code, ((_, operands), body) in enumerate(_ARITHMETIC.items()):
        loads = "".join(_NUMBER if each == "k" else _OPERAND.format(each) for each in operands)
        labels[code] = f"operation{code}"
        loops.append(_loop(labels[code], f"{loads}\n{body}{_RESULT}", LANES, "%lanes"))
    text = _FUNCTION.format(
        last_lane=LANES - 1,
        fields="".join(_FIELD.format(name, at) for at, name in enumerate(INSTRUCTION.names or ())),
        cases=" ".join(f"i64 {code}, label %{label}" for code, label in labels.items()),
        loops="\n".join(loops),
        size=INSTRUCTION.itemsize,
    )
    return text.replace("$V", "<$n x double>").replace("$n", str(LANES))


@cache
def interpreter() -> Callable[..., None]:
    """Takes the arguments of `@run`, for at least one row and instruction. It frees the GIL."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
        llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten(), opt=1, jit=True
    )
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(_assembly()), machine)
    engine.finalize_object()
    function: Any = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 8)(
        engine.get_function_address("run")
    )
    function.engine = engine  # which owns the code
    return function


class _Ufunc(ctypes.Structure):
    """The start of PyUFuncObject, in NumPy's C API."""

    _fields_ = (
        ("object", ctypes.c_char * object.__basicsize__),
        ("nin_nout_nargs_identity", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.POINTER(ctypes.c_int64)),
    )


def numpy_loop(name: str) -> tuple[int, int]:
    """The addresses of a function's float64 loop and of its data, for CALL."""
    function = getattr(np, name)
    ufunc, index = _Ufunc.from_address(id(function)), function.types.index("d->d")
    return ufunc.functions[index], ufunc.data[index] if ufunc.data else 0
