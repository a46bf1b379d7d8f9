"""Which ranks share a node, and how much memory and how many cores the job may use there."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from parallelgp.parallel.group import Group

MEMBERSHIP, CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, for versions 2 and 1.
_MEMORY_FILES = {"": ["memory.max"], "memory": ["memory.limit_in_bytes"]}
_OLD_QUOTA = ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
_QUOTA_FILES = {"": ["cpu.max"], "cpu": _OLD_QUOTA, "cpu,cpuacct": _OLD_QUOTA}


class Node(NamedTuple):
    ranks: tuple[int, ...]
    memory: int


def find_nodes(world: Group) -> list[Node]:
    """On the root; elsewhere []. Collective."""
    ranks = tuple(world.on_this_node().gather(world.rank))
    return list(filter(None, world.gather(Node(ranks, usable_memory()) if ranks else None)))


def usable_memory() -> int:
    """In bytes: the least of what the machine has, SLURM granted and a container allows."""
    installed = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    per_node, per_cpu, cpus = (
        int(value) if (value := os.environ.get(f"SLURM_{name}", "")).isdecimal() else 0
        for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    granted = (per_node or per_cpu * cpus) << 20
    return min(filter(None, [installed, granted, *(n for (n,) in _limits(_MEMORY_FILES))]))


def usable_cores(node: Group) -> float:
    """Those that any of a node's ranks may run on, within a container's quota. Collective."""
    mine = os.sched_getaffinity(0) if sys.platform == "linux" else range(os.cpu_count() or 1)
    allowed = len(set().union(*node.gather(mine)))
    quotas = (quota / period for quota, period in _limits(_QUOTA_FILES) if quota > 0)
    return node.broadcast(min([allowed, *quotas]))


def _limits(files: dict[str, list[str]]) -> Iterator[list[int]]:
    """The numbers in these files, for this process's control group and those above it."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controller, path = line.split(":", 2)
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents) if controller in files else ():
                paths = (CONTROL_GROUPS / controller / folder / name for name in files[controller])
                with suppress(OSError, ValueError):  # no limit is written "max"
                    yield [int(word) for path in paths for word in path.read_text().split()]
