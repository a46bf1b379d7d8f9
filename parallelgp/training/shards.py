"""How many shards there are, and which training rows each holds."""

from collections.abc import Sequence
from typing import NamedTuple

from parallelgp.data.limits import CATEGORIES_PER_COLUMN
from parallelgp.kernel.tiles import CHUNK
from parallelgp.parallel.layout import share
from parallelgp.parallel.nodes import Node
from parallelgp.training.examples import Examples

MEMORY_SHARE = 0.5  # of a node's memory for the tiles; the search needs arrays per row too
SHORTEST_SHARD = 100_000  # rows, if a shard is made only to give an idle rank work
LARGE_BYTES = 1 << 28  # from here on, even a single shard is worth a note


class Part(NamedTuple):
    """A run of the table's rows that holds whole chunks of the training rows."""

    rows: range
    training: range
    """Counted among the training rows."""


def training_rows_of(part: int, parts: int, rows: range) -> range:
    chunks = share(-(-len(rows) // CHUNK), part, parts)
    return rows[chunks.start * CHUNK : chunks.stop * CHUNK]


def tile_bytes(examples: Examples) -> int:
    """An estimate, from the categories of the first rows."""
    head = examples.source.read(examples.inputs, slice(0, CHUNK))
    repeated = (sum(n > 1 for n in column.counts().values()) for column in head.texts.values())
    n_features = len(head.numeric_names) + sum(min(n, CATEGORIES_PER_COLUMN) for n in repeated)
    return 4 * (n_features + 2) * examples.source.n_rows


def choose_shards(
    n_rows: int, n_bytes: int, nodes: Sequence[Node], islands: int
) -> tuple[int, list[str]]:
    """The fewest that fit in memory and leave no rank idle, and a note if the data is large."""
    ranks = sum(len(node.ranks) for node in nodes)
    choices = [count for count in range(1, ranks + 1) if ranks % count == 0]

    def load(shards: int) -> float:
        """The fullest node's share of memory. It holds each of its ranks' shards once."""
        return max(
            len({rank % shards for rank in node.ranks}) / shards * n_bytes / node.memory
            for node in nodes
        )

    bearable = max(MEMORY_SHARE, min(map(load, choices)))
    fitting = [count for count in choices if load(count) <= bearable]
    busy = [n for n in fitting if ranks // n >= islands and n_rows // n >= SHORTEST_SHARD]
    shards = max([fitting[0], *busy])
    if shards == 1 and n_bytes < LARGE_BYTES:
        return 1, []
    reason = f"the rows take about {n_bytes / 1e9:.2g} GB, {load(shards):.0%} of a node's memory"
    if shards > fitting[0]:
        reason = "there are more ranks than islands"
    return shards, [f"chose --shards {shards}, as {reason}"]
