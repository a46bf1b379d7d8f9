"""Joining the ranks that a launcher started, and leaving them after an error."""

import functools
import os
import sys
import time
import warnings

from parallelgp.errors import InputError, SharedInputError
from parallelgp.parallel.group import Group

# Hydra and PMI, Open MPI, and srun each say how many ranks they started, and which one this is.
_VARIABLES = (
    ("PMI_SIZE", "PMI_RANK"),
    ("OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"),
    ("SLURM_STEP_NUM_TASKS", "SLURM_PROCID"),
    ("PALS_LOCAL_SIZE", "PALS_RANKID"),
)


def launched_as() -> tuple[int, int]:
    """This process's rank and the number of ranks, by the launcher's account."""
    for size, rank in _VARIABLES:
        if size in os.environ:
            return int(os.environ.get(rank, 0)), int(os.environ[size])
    return 0, 1


@functools.cache
def join_world() -> Group:
    """All ranks. Without a launcher, MPI is not even loaded."""
    expected = launched_as()[1]
    if expected == 1 and "PMIX_RANK" not in os.environ:
        return Group()
    try:
        with warnings.catch_warnings():  # a mismatch is reported below, once
            warnings.filterwarnings("ignore", "suspicious MPI execution environment")
            from mpi4py import MPI
    except (ImportError, RuntimeError):
        raise InputError(
            f"{expected} ranks were started, but no MPI library was found: load your site's MPI"
            " module, or install the extra [mpich]"
        ) from None
    if MPI.COMM_WORLD.size == 1 < expected:
        library = MPI.get_vendor()[0]
        raise InputError(
            f"{expected} ranks were started, but {library} sees only one: use {library}'s own"
            " mpirun, give srun the right --mpi=, or set MPI4PY_LIBMPI to the launcher's library"
        )
    return Group(MPI.COMM_WORLD)


def joined_world() -> Group:
    """All ranks if this one has joined them, or else only itself."""
    return join_world() if join_world.cache_info().currsize else Group()


def leave_after(error: BaseException, message: str, status: int) -> None:
    """Print the message once, and see to it that no rank is left waiting for this one."""
    world = joined_world()
    rank = world.rank if world.size > 1 else launched_as()[0]
    # Before they join, all ranks have seen the same things, and so meet the same error.
    on_all_ranks = isinstance(error, SharedInputError) or world.size == 1
    if rank == 0 or not on_all_ranks:
        where = "" if on_all_ranks else f" on rank {rank}"
        print(f"parallelgp: error{where}: {message}", file=sys.stderr, flush=True)
    elif world.size == 1:
        time.sleep(1)  # some launchers end the job when a rank fails, before the root has spoken
    if on_all_ranks:
        world.barrier()
    else:
        world.abort(status)
