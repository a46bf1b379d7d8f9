"""Which rank holds which islands and rows. None of it can change the model."""

from parallelgp.errors import SharedInputError
from parallelgp.parallel.group import Group
from parallelgp.parallel.nodes import usable_cores
from parallelgp.parallel.threads import Threads
from parallelgp.parallel.waiting import choose_waiting


def share(count: int, part: int, parts: int) -> range:
    """One of `parts` consecutive, nearly equal runs of `count` items. The longer ones lead."""
    size, larger = divmod(count, parts)
    return range(part * size + min(part, larger), (part + 1) * size + min(part + 1, larger))


class Layout:
    """Consecutive ranks form a shard group: they hold different rows and the same islands."""

    def __init__(self, world: Group, shards: int = 1, threads: int = 1) -> None:
        if world.size % shards:
            raise SharedInputError(
                f"--shards {shards} does not divide the number of ranks, {world.size}"
            )
        self.world, self.shards, self.n_groups = world, shards, world.size // shards
        self.group_index, self.shard = divmod(world.rank, shards)
        self.shard_group = world.split(self.group_index) if shards > 1 else Group()
        self.node = world.on_this_node()
        if world.size > 1:
            choose_waiting(self.node.size * threads <= usable_cores(self.node))
        self.same_rows = self.node.split(self.shard) if shards > 1 else self.node
        """The ranks on this node that share one copy of a shard. Each reads a part of it."""
        self.threads = Threads(threads)

    def islands(self, n_islands: int) -> range:
        return share(n_islands, self.group_index, self.n_groups)

    def neighbours(self, n_islands: int) -> tuple[int, int]:
        """The ranks before and after this one on the ring, among those with the same shard."""
        busy = min(n_islands, self.n_groups)
        before, after = ((self.group_index + step) % busy for step in (-1, 1))
        return before * self.shards + self.shard, after * self.shards + self.shard

    def first_groups(self, count: int) -> Group | None:
        """The ranks of the first `count` shard groups; None for the others. All ranks call it."""
        if count >= self.n_groups:
            return self.world
        if count == 1:
            return self.shard_group if self.group_index == 0 else None
        group = self.world.split(int(self.group_index < count))
        return group if self.group_index < count else None
