"""Compiling with Numba, into a cache that cannot be stale."""

import functools
import hashlib
import inspect
import os
import pickle
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numba
from numba.core.caching import FunctionCache
from numba.core.ccallback import CFunc
from numba.core.codegen import get_host_cpu_features
from numba.core.compiler_lock import global_compiler_lock

from parallelgp.expression import formula, primitives

CPU_FEATURES: str = (
    get_host_cpu_features() if numba.config.CPU_FEATURES is None else numba.config.CPU_FEATURES
)
# Callers pass in every buffer, so arrays need no reference counts, which dominate short loops.
_OPTIONS = {"nogil": True, "error_model": "numpy", "_nrt": False}
_waits: list[Callable[[], None]] = []


def compiled(result: Any, *parameters: Any) -> Callable[[Callable[..., Any]], Any]:
    """Compile now, for exactly these types. The function may call its own file and the kernel."""

    def load_or_compile(function: Callable[..., Any]) -> Any:
        dispatcher = numba.njit(**_OPTIONS)(function)
        dispatcher._cache = _QuickCache(function)
        dispatcher.compile(result(*parameters))
        dispatcher.disable_compile()
        return dispatcher

    return functools.partial(_cached, load_or_compile)


def c_function(function: Callable[..., Any], signature: Any, variant: str) -> Any:
    """Code to call by its `address`. `variant` names all else that the code depends on."""
    name = hashlib.sha256(variant.encode()).hexdigest()[:20]
    function.__qualname__ += f"_{name}"  # Numba names the cache files and the symbols after it

    def load_or_compile(function: Callable[..., Any]) -> Any:
        code: Any = CFunc(function, (signature.args, signature.return_type), {}, dict(_OPTIONS))
        code._cache = _QuickCache(function)
        code.compile()
        return code

    return _cached(load_or_compile, function)


class _QuickCache(FunctionCache):
    """Numba's own first readies its whole compiler, SciPy included, which costs half a second.

    Code that is only loaded needs none of that, as long as it does without Numba's runtime.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            found = self._load_overload(signature, context)
            return found or (self._load_overload(signature, context) if _give_way() else None)


@contextmanager
def giving_way(wait: Callable[[], None]) -> Iterator[None]:
    """Calls `wait` once: before anything in the block is compiled, or else at its end."""
    _waits.append(wait)
    try:
        yield
        _give_way()
    finally:
        _waits.clear()


def _give_way() -> bool:
    """Whether another process has now had its turn to fill the cache."""
    if had_to_wait := bool(_waits):
        _waits.pop()()
    return had_to_wait


@global_compiler_lock  # the cache folder is a global setting
def _cached(load_or_compile: Callable[..., Any], function: Callable[..., Any]) -> Any:
    folder = cache_root() / _digest(inspect.getfile(function))
    users_folder, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(folder)
    try:
        return load_or_compile(function)
    except (EOFError, pickle.UnpicklingError):  # a crash or a full disk cut a file short
        if not _give_way():
            shutil.rmtree(folder, ignore_errors=True)
        return load_or_compile(function)
    finally:
        numba.config.CACHE_DIR = users_folder


def subroutine(function: Callable[..., Any]) -> Any:
    """A function that only compiled code calls."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)


@functools.cache
def _digest(own_file: str) -> str:
    """Names all that the machine code depends on: Numba itself looks only at `own_file`'s date."""
    digest = hashlib.sha256(f"{numba.__version__} {CPU_FEATURES}".encode())
    kernel = sorted(Path(__file__).parent.glob("*.py"))
    for path in (*kernel, *map(Path, (formula.__file__, primitives.__file__, own_file))):
        digest.update(path.read_bytes())
    return digest.hexdigest()[:20]


@functools.cache
def cache_root() -> Path:
    """The user's cache folder or, if that cannot be written, a private temporary one."""
    base = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME")
    try:
        return _writable(Path(base or Path.home() / ".cache") / "parallelgp")
    except (OSError, RuntimeError):
        folder = _writable(Path(tempfile.gettempdir()) / f"parallelgp-{os.getuid()}")
    status = folder.lstat()
    if status.st_uid != os.getuid() or status.st_mode & 0o077:  # cached code is run as it is found
        raise PermissionError(f"{folder} is open to other users: set NUMBA_CACHE_DIR")
    return folder


def _writable(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder
