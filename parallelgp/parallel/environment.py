"""What the environment says about the launcher. It is quick to import, and loads no MPI."""

import os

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
