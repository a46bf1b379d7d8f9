"""Which ranks share a node, and how much memory the job may use there."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from parallelgp.parallel.group import Group

MEMBERSHIP, CONTROL_GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
_LIMIT_FILES = {"": "memory.max", "memory": "memory.limit_in_bytes"}  # versions 2 and 1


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
    return min(filter(None, [installed, granted, *_control_group_limits()]))


def _control_group_limits() -> Iterator[int]:
    """Of this process's group and those above it."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controller, path = line.split(":", 2)
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents) if controller in _LIMIT_FILES else ():
                file = CONTROL_GROUPS / controller / folder / _LIMIT_FILES[controller]
                with suppress(OSError, ValueError):  # no limit is written "max"
                    yield int(file.read_text())
