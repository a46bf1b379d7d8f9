#!/bin/bash
# sbatch --nodes=N --ntasks=N slurm/speedup.sbatch [arguments of scripts/speedup.py]
#
# Measures the speedup on 2, 4, 8, ... ranks, up to the job's tasks. Submit it from the checkout,
# or from anywhere if the `python` on PATH has the checkout as an editable install.
#
#SBATCH --job-name=parallelgp-speedup
#SBATCH --exclusive
set -euo pipefail

# SLURM runs a copy of this file, so its own path does not lead to the checkout.
checkout=$(python -c 'import parallelgp, pathlib; print(pathlib.Path(parallelgp.__file__).parents[1])')
tasks=${SLURM_NTASKS:-1}
if [[ ! -f $checkout/scripts/speedup.py ]] || ((tasks < 2)); then
    echo "parallelgp: error: submit this from a checkout, with --ntasks of 2 or more" >&2
    exit 2
fi
ranks=()
for ((count = 2; count < tasks; count *= 2)); do ranks+=("$count"); done

# Every node must see the study's table and runs, and /tmp is usually a node's own.
TMPDIR=$(mktemp -d "$PWD/speedup.XXXXXX")
export TMPDIR
trap 'rm -rf "$TMPDIR"' EXIT

# Not under srun: the study calls mpirun for each run, which takes its nodes from the allocation.
python "$checkout/scripts/speedup.py" --ranks ${ranks[@]+"${ranks[@]}"} "$tasks" "$@"
