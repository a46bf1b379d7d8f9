"""Joining the ranks that a launcher started, and leaving them after an error."""

import functools
import os
import sys
import time
import warnings

from parallelgp.errors import InputError, SharedInputError
from parallelgp.parallel.environment import launched_as
from parallelgp.parallel.group import Group


@functools.cache
def join_world() -> Group:
    """All ranks. Without a launcher, MPI is not even loaded."""
    expected = launched_as()[1]
    if expected == 1 and "PMIX_RANK" not in os.environ:
        return Group()
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=True)
        from mpi4py import MPI
    except (ImportError, RuntimeError):
        raise InputError(
            f"{expected} ranks were started, but no MPI library was found: load your site's MPI"
            " module, or install the extra [mpich]"
        ) from None
    library = MPI.get_vendor()[0]
    # Under Open MPI's launcher another library would abort as it starts, so it is not started.
    is_foreign = "OMPI_COMM_WORLD_SIZE" in os.environ and library != "Open MPI"
    if not (is_foreign or MPI.Is_initialized()):
        _suit_the_wheel_to_srun()
        with warnings.catch_warnings():  # a mismatch is reported below, once
            warnings.filterwarnings("ignore", "suspicious MPI execution environment")
            MPI.Init_thread()
    if not is_foreign and not MPI.COMM_WORLD.size == 1 < expected:
        return Group(MPI.COMM_WORLD)
    if expected == 1:
        return Group()
    raise InputError(
        f"{expected} ranks were started, but {library} sees only one: use {library}'s own"
        " mpirun, give srun the right --mpi=, or set MPI4PY_LIBMPI to the launcher's library"
    )


def _suit_the_wheel_to_srun() -> None:
    """SLURM's pmi2 plugin garbles lines of over 1,024 bytes. Over UCX, the `mpich` wheel pads its
    address with whatever was in memory, and so sends one now and then. Over OFI it does not."""
    if "PMI_JOBID" in os.environ and "MPI4PY_LIBMPI" not in os.environ:
        from importlib.metadata import distributions

        if any(distributions(name="mpich")):
            os.environ.setdefault("MPIR_CVAR_CH4_NETMOD", "ofi")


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
