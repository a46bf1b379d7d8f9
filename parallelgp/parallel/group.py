"""A set of ranks and what they do together. A group of one needs no MPI."""

from __future__ import annotations

import pickle
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from parallelgp.errors import FAILED, InputError, SharedInputError
from parallelgp.parallel.meter import COMMUNICATING, METER
from parallelgp.parallel.waiting import wait

T = TypeVar("T")
MESSAGE_BYTES = 2**30  # before MPI 4, a count had to fit 32 bits
_RING_TAG, _OBJECT_TAG = 1, 2
_communicates = METER.activity(COMMUNICATING)


def _pieces(array: NDArray[Any]) -> list[NDArray[Any]]:
    flat, step = array.reshape(-1), MESSAGE_BYTES // array.itemsize
    return [flat[start : start + step] for start in range(0, len(flat), step)]


def _pickled(value: Any) -> NDArray[np.uint8]:
    return np.frombuffer(pickle.dumps(value, pickle.HIGHEST_PROTOCOL), np.uint8)


class Group:
    """Every method but `send`, `receive` and `pass_on` must be called by all of its ranks."""

    def __init__(self, communicator: Any = None, parent: Group | None = None) -> None:
        self._comm = communicator
        # All that MPI has allocated for a group and those made from it, in order.
        self._communicators: list[Any] = parent._communicators if parent else []
        self._windows: list[Any] = parent._windows if parent else []
        self._communicators += [communicator] if parent else []
        self.rank: int = communicator.rank if communicator else 0
        self.size: int = communicator.size if communicator else 1

    @classmethod
    @contextmanager
    def borrowed(cls, communicator: Any) -> Iterator[Group]:
        """The ranks of a caller's mpi4py communicator, or this process alone if it is None.

        Our messages keep apart from the caller's, and all is freed at the end. An error that the
        other ranks do not know of ends the job.
        """
        if communicator is None:
            yield cls()
            return
        if not (hasattr(communicator, "Is_inter") and communicator) or communicator.Is_inter():
            raise InputError("comm must be an mpi4py intracommunicator that this rank belongs to")
        cls(communicator).barrier()
        group = cls(communicator.Dup(), cls())
        try:
            yield group
        except BaseException as error:
            if group.size > 1 and not isinstance(error, SharedInputError):
                traceback.print_exc()
                group.abort(FAILED)
            group._windows.clear()  # the traceback still has arrays in them
            raise
        finally:
            group.barrier()
            for handle in (*group._windows, *group._communicators):
                handle.Free()

    @property
    def is_root(self) -> bool:
        return self.rank == 0

    def split(self, colour: int) -> Group:
        """The ranks that pass the same colour, in their present order."""
        if self.size == 1:
            return self
        self.barrier()
        return Group(self._comm.Split(colour, self.rank), self)

    def on_this_node(self) -> Group:
        if self.size == 1:
            return self
        from mpi4py import MPI

        self.barrier()
        return Group(self._comm.Split_type(MPI.COMM_TYPE_SHARED, self.rank), self)

    def barrier(self) -> None:
        if self.size > 1:
            self._collective(self._comm.Ibarrier)

    def add(self, array: NDArray[Any]) -> NDArray[Any]:
        """The sum over ranks. It is the same for any ranks only if the additions are exact."""
        if self.size == 1:
            return array
        ours, result = np.ascontiguousarray(array), np.empty(array.shape, array.dtype)
        for piece, out in zip(_pieces(ours), _pieces(result), strict=True):
            self._collective(self._comm.Iallreduce, piece, out)
        return result

    def broadcast(self, value: T | None) -> T:
        """The root's value."""
        if self.size == 1:
            return value  # type: ignore[return-value]
        data = _pickled(value if self.is_root else None)
        count = np.array([len(data)])
        self._collective(self._comm.Ibcast, count)
        data = data if self.is_root else np.empty(count[0], np.uint8)
        for piece in _pieces(data):
            self._collective(self._comm.Ibcast, piece)
        return value if self.is_root else pickle.loads(data.data)  # type: ignore[return-value]

    def broadcast_code(self, value: T | None) -> T:
        """The root's value, which may hold lambdas, or functions that only the root has."""
        if self.size == 1:
            return value  # type: ignore[return-value]
        import cloudpickle

        with self.together(Exception):
            data = cloudpickle.dumps(value)
        data = self.broadcast(data)
        with self.together(Exception):
            return value if self.is_root else pickle.loads(data)  # type: ignore[return-value]

    def gather(self, value: T) -> list[T]:
        """Everyone's values in rank order on the root, collected up a binary tree; elsewhere []."""
        values, reach = [value], 1
        while reach < self.size:
            if self.rank & reach:
                self.send(values, self.rank - reach)
                return []
            if self.rank + reach < self.size:
                values += self.receive(self.rank + reach)
            reach *= 2
        return values

    def scatter(self, values: Sequence[T]) -> T:
        """This rank's one of the root's values, handed down a binary tree."""
        reach = self.rank & -self.rank or 1 << self.size.bit_length()
        if not self.is_root:
            values = self.receive(self.rank - reach)
        while reach := reach // 2:
            if self.rank + reach < self.size:
                self.send(values[reach:], self.rank + reach)
                values = values[:reach]
        return values[0]

    @_communicates
    def send(self, value: Any, rank: int) -> None:
        data = _pickled(value)
        for piece in np.array([len(data)]), *_pieces(data):
            wait(self._start_sending(piece, rank, _OBJECT_TAG))

    @_communicates
    def receive(self, rank: int) -> Any:
        count = np.empty(1, np.int64)
        wait(self._comm.Irecv(count, rank, _OBJECT_TAG))
        data = np.empty(count[0], np.uint8)
        for piece in _pieces(data):
            wait(self._comm.Irecv(piece, rank, _OBJECT_TAG))
        return pickle.loads(data.data)

    @_communicates
    def pass_on(self, arrays: Sequence[NDArray[Any]], to: int, source: int) -> list[NDArray[Any]]:
        """Send arrays as plain buffers, and get arrays of the same shapes from `source`."""
        if to == self.rank:
            return list(arrays)
        arrivals = [np.empty_like(array, order="C") for array in arrays]
        requests = []
        for start, buffers, rank in (
            (self._comm.Irecv, arrivals, source),
            (self._start_sending, map(np.ascontiguousarray, arrays), to),
        ):
            for buffer in buffers:
                requests += [start(p, rank, _RING_TAG) for p in _pieces(buffer.view(np.uint8))]
        wait(*requests)
        return arrivals

    def shared_array(self, count: int, dtype: Any) -> NDArray[Any]:
        """Memory that this node's ranks all see, until the process ends or its loan does."""
        if self.size == 1:
            return np.empty(count, dtype)
        from mpi4py import MPI

        self.barrier()
        n_bytes = count * np.dtype(dtype).itemsize
        window = MPI.Win.Allocate_shared(n_bytes if self.is_root else 0, comm=self._comm)
        self._windows.append(window)
        memory: Any = window.Shared_query(0)[0]
        return np.frombuffer(memory, dtype, count)

    @contextmanager
    def together(self, kind: type[Exception] = InputError) -> Iterator[None]:
        """Bad input that any rank meets in this block is raised on all. No messages inside it."""
        if self.size == 1:
            yield
            return
        complaint = None
        try:
            yield
        except kind as error:
            complaint = str(error) or repr(error)
        if complaint := self.broadcast(next(filter(None, self.gather(complaint)), None)):
            raise SharedInputError(complaint)

    @contextmanager
    def root_compiles(self) -> Iterator[None]:
        """Ranks load compiled code side by side, but wait for the root where they find none."""
        if self.is_root:
            yield
            self.barrier()
        else:
            from parallelgp.kernel.compiler import giving_way

            with giving_way(self.barrier):
                yield

    def abort(self, status: int) -> None:
        """End every rank; otherwise they would wait for this one for ever."""
        if self.size > 1:
            time.sleep(0.3)  # a launcher may drop output that it has not forwarded yet
            self._comm.Abort(status)

    def _start_sending(self, piece: NDArray[Any], rank: int, tag: int) -> Any:
        METER.count("message", piece.nbytes)
        return self._comm.Isend(piece, rank, tag)

    @_communicates
    def _collective(self, start: Callable[..., Any], *buffers: NDArray[Any]) -> None:
        METER.count("collective", buffers[0].nbytes if buffers else 0)
        wait(start(*buffers))
