"""Dealing the table's rows out to shards, and what a rank can learn from its shard alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from parallelgp.data.fingerprint import fingerprint
from parallelgp.data.schema import Schema
from parallelgp.data.summary import Summary, merge, summarise
from parallelgp.data.table import Table, concatenate
from parallelgp.kernel.tiles import CHUNK, Tiles, write_rows
from parallelgp.metrics import Counts, confusion
from parallelgp.model.model import Model
from parallelgp.parallel.layout import share

BLOCK_CELLS = 1 << 21  # handled at a time, so that no step needs a second copy of the shard


class Survey(NamedTuple):
    summary: Summary
    pilot: Table
    fingerprint: int


@dataclass(frozen=True)
class Shard:
    """A run of the table's rows that holds whole chunks of the training rows."""

    table: Table
    first_row: int
    codes: NDArray[np.int32]
    is_training: NDArray[np.bool_]
    weights: NDArray[np.float32]
    """Of its training rows."""
    pilot_rows: NDArray[np.int64]

    def survey(self) -> Survey:
        summaries, pilots, total = [], [], 0
        for rows, table in self._blocks():
            numbers = self.first_row + np.arange(rows.start, rows.stop)
            training = self.is_training[rows]
            summaries.append(summarise(table.take(training), numbers[training]))
            picked = self.pilot_rows[
                (self.pilot_rows >= rows.start) & (self.pilot_rows < rows.stop)
            ]
            pilots.append(table.take(picked - rows.start))
            total += fingerprint(table, numbers)
        return Survey(merge(summaries), concatenate(pilots), total)

    def write_tiles(self, schema: Schema, x: Tiles, labels: Tiles) -> None:
        codes = self.codes[self.is_training].astype(np.float32)
        write_rows(labels, 0, np.stack([codes, self.weights]), padding=0)
        done = 0
        for rows, table in self._blocks():
            encoded = schema.encode(table.take(self.is_training[rows]))
            write_rows(x, done, encoded)
            done += encoded.shape[1]

    def confusions(self, model: Model) -> Counts:
        """On the training rows, then on the held-out ones."""
        n_classes = len(model.classes)
        counts = np.zeros((2, n_classes + 1, n_classes), np.int64)
        for rows, table in self._blocks():
            codes, training, predicted = (
                self.codes[rows],
                self.is_training[rows],
                model.class_indices(table),
            )
            for kind, chosen in enumerate((training, ~training & (codes >= 0))):
                counts[kind] += confusion(codes[chosen], predicted[chosen], n_classes)
        return counts

    def _blocks(self) -> Iterator[tuple[slice, Table]]:
        """At least one, so that an empty shard still has columns."""
        n_rows, step = len(self.codes), max(CHUNK, BLOCK_CELLS // len(self.table.columns))
        for start in range(0, max(n_rows, 1), step):
            rows = slice(start, min(start + step, n_rows))
            yield rows, self.table.take(rows)


def training_rows_of(shard: int, shards: int, n_rows: int) -> range:
    chunks = share(-(-n_rows // CHUNK), shard, shards)
    return range(min(chunks.start * CHUNK, n_rows), min(chunks.stop * CHUNK, n_rows))
