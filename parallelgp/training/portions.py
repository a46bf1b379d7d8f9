"""Getting each rank its rows: straight from a file on disk, or else from the root's memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from parallelgp.data.labels import Label
from parallelgp.data.table import Reader, Source, Table, row_blocks
from parallelgp.parallel.group import Group
from parallelgp.training.examples import Block, Examples

Portion = Callable[[Reader], Iterator[Block]]
"""A rank's rows, block by block, as often as it is called. They have at least the columns asked."""


def no_columns(source: Source, rows: slice) -> Table:
    return source.read((), rows)


class Dealer:
    """All ranks make one and call it together. `examples` need only be given on the root.

    A table in memory is read once, by `read`.
    """

    def __init__(
        self, world: Group, examples: Examples | None, classes: Sequence[Label], read: Reader
    ) -> None:
        self._world, self._classes, self._whole = world, classes, None
        self._stored = world.broadcast(examples if examples and examples.source.on_disk else None)
        self.n_rows: int = world.broadcast(examples.source.n_rows if examples else None)
        with world.together():
            if examples and not self._stored:
                self._whole = examples.read(read, slice(0, self.n_rows), classes)

    def deal(self, rows: range, labels_only: bool = False) -> Portion:
        if stored := self._stored:
            width, classes = len(stored.source.names), self._classes
            return lambda read: (stored.read(read, b, classes) for b in row_blocks(rows, width))
        requests = self._world.gather(slice(rows.start, rows.stop))
        if whole := self._whole:
            whole = replace(whole, table=Table({}, self.n_rows)) if labels_only else whole
            for rank, request in enumerate(requests[1:], 1):
                self._world.send(whole.part(request), rank)
        held: Block = whole or self._world.receive(0)
        return lambda _: map(held.part, row_blocks(rows, len(held.table.columns)))
