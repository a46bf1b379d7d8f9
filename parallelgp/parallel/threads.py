"""Spreading one rank's work over cores. Compiled code releases the GIL."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


class Threads:
    def __init__(self, count: int) -> None:
        self.count = count
        self._pool = ThreadPoolExecutor(max(count - 1, 1))  # starts no thread until one is needed

    def map(self, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The calling thread takes the first item; give it at most `count` in all."""
        others = [self._pool.submit(work, item) for item in items[1:]]
        return [*map(work, items[:1]), *(future.result() for future in others)]
