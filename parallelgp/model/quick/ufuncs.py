"""Finding the C loops behind NumPy's functions, so that machine code can call them."""

import ctypes

import numpy as np


class _Ufunc(ctypes.Structure):
    """The start of PyUFuncObject, in NumPy's C API."""

    _fields_ = (
        ("object", ctypes.c_char * object.__basicsize__),
        ("nin_nout_nargs_identity", ctypes.c_int * 4),
        ("functions", ctypes.POINTER(ctypes.c_int64)),
        ("data", ctypes.POINTER(ctypes.c_int64)),
    )


def numpy_loop(name: str) -> tuple[int, int]:
    """The addresses of a function's float64 loop and of its data."""
    function = getattr(np, name)
    ufunc, index = _Ufunc.from_address(id(function)), function.types.index("d->d")
    return ufunc.functions[index], ufunc.data[index] if ufunc.data else 0
