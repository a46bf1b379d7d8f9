"""What a method gives the engine."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Arrays = dict[str, NDArray[Any]]
"""Named arrays. In a population, or its genes, each has one entry per individual."""

Tally = Callable[[int, int], None]
"""Counts individuals that a method has scored by itself, and their nodes times rows."""


class Stream(NamedTuple):
    """Where random numbers come from. Nothing in it depends on rank or clock."""

    seed: int
    generation: int
    island: int = -1

    def key(self, purpose: str) -> int:
        text = f"{self.seed} {self.generation} {self.island} {purpose}"
        return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest()) >> 1


def take(arrays: Arrays, individuals: NDArray[np.int64]) -> Arrays:
    return {name: array.take(individuals, axis=0) for name, array in arrays.items()}


def put(arrays: Arrays, individuals: NDArray[np.int64], newcomers: Arrays) -> None:
    """Overwrite individuals in place; as bytes, for the same reason as in `join`."""
    for name, array in arrays.items():
        rows = array.view(np.uint8).reshape(len(array), -1)
        rows[individuals] = newcomers[name].view(np.uint8).reshape(-1, rows.shape[1])


def join(parts: Sequence[Arrays]) -> Arrays:
    """As bytes, since NumPy would copy records a field at a time, 20 times more slowly."""
    return {
        name: np.concatenate([part[name].view(np.uint8) for part in parts]).view(first.dtype)
        for name, first in parts[0].items()
    }


def count(arrays: Arrays) -> int:
    return len(next(iter(arrays.values())))


class Method(Protocol):
    """The engine reads only a population's "fitness", in which higher is fitter.

    All that a resumed run needs must be in the populations or in the `shared` arrays, which are the
    same on every rank. Steps marked collective are called by all ranks at once.
    """

    splits_rows: bool
    """Whether `measure` covers only this rank's shard. If not, ranks split the individuals."""

    def begin(self) -> Arrays:
        """The first shared arrays. Collective."""

    def enter(self, shared: Arrays) -> None:
        """Derive what an epoch needs from the shared arrays, on resuming too. Collective."""

    def ends_epoch(self, generation: int) -> bool:
        """Whether `end_epoch` follows this generation, which is the present one or the next."""

    def start(self, previous: Arrays | None, stream: Stream) -> Arrays:
        """An island's genes for a new epoch, given its population in the last one."""

    def select(self, population: Arrays, stream: Stream) -> NDArray[np.int64]:
        """A pair of parents for each child. On the grid, the engine does this and `survive`."""

    def vary(
        self,
        population: Arrays,
        parents: NDArray[np.int64],
        stream: Stream,
        score: Callable[[Arrays], Arrays],
    ) -> Arrays:
        """The genes of a child for each pair. It may `score` trial genes on the way."""

    def cost(self, genes: Arrays) -> int:
        """The nodes times rows that `measure` would evaluate on this rank."""

    def measure(self, genes: Arrays) -> NDArray[Any]:
        """Numbers per individual, that add exactly over shards. Threads call it side by side."""

    def judge(self, genes: Arrays, measures: NDArray[Any]) -> Arrays:
        """The genes with their "fitness", and whatever else selection needs."""

    def survive(self, population: Arrays, children: Arrays) -> Arrays: ...

    def nominate(self, population: Arrays, stream: Stream, tally: Tally) -> Arrays:
        """The few individuals that `end_epoch` should see. One rank calls it for each island."""

    def end_epoch(self, shared: Arrays, nominees: Arrays | None, stream: Stream) -> Arrays:
        """The next shared arrays. Collective; only the root has the nominees, in island order."""

    def converged(self, shared: Arrays) -> bool: ...
