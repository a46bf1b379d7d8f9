#!/bin/bash
# sbatch [--nodes=N --ntasks=N --time=T ...] train.sbatch [DATA] [--out DIR] [settings]
#
# Trains with the `python` on PATH. Shortly before its time is up, the run saves and the job goes
# back into the queue. With --array, each task runs its index as the seed, in DIR/seed-INDEX.
#
#SBATCH --job-name=parallelgp
#SBATCH --signal=USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

job=${SLURM_JOB_ID:?submit this script with sbatch}
out=runs/${SLURM_JOB_NAME//\//_}-${SLURM_ARRAY_JOB_ID:-$job}
arguments=()
while (($#)); do
    case $1 in
        --out) out=${2-}; shift $(($# > 1)) ;;
        --out=*) out=${1#--out=} ;;
        *) arguments+=("$1") ;;
    esac
    shift
done
if [[ -n ${SLURM_ARRAY_TASK_ID-} ]]; then
    job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID # one task's plain id names the whole array
    out=${out:+$out/seed-$SLURM_ARRAY_TASK_ID}
    arguments+=("--seed=$SLURM_ARRAY_TASK_ID")
fi

# The mpich wheel speaks PMI-2. A site's own MPI is left to the site's default.
has_wheel='from importlib.metadata import version; version("mpich")'
if [[ -z ${SLURM_MPI_TYPE-}${MPI4PY_LIBMPI-} ]] && python -c "$has_wheel" 2>/dev/null; then
    export SLURM_MPI_TYPE=pmi2
fi

trap : TERM USR1 INT # outlive a signal, so that the ranks have time to save
status=0
# --wait ends the other ranks if one dies. --kill-on-bad-exit would turn status 75 into a kill.
srun --wait=30 --kill-on-bad-exit=0 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    python -u -m parallelgp.run --resume "--out=$out" ${arguments[@]+"${arguments[@]}"} || status=$?

# A signal that comes before Python has started ends a rank with 128 plus its number.
if ((status == 75 || status == 128 + $(kill -l USR1) || status == 128 + $(kill -l TERM))); then
    # A job that was cancelled, or that SLURM is requeuing itself, is no longer RUNNING.
    if [[ $(squeue --noheader --jobs="$job" --format=%T) != RUNNING ]]; then
        exit "$status"
    elif ((${SLURM_RESTART_COUNT:-0} < ${PARALLELGP_REQUEUES:-100})); then
        scontrol requeue "$job"
    else
        echo "parallelgp: requeued too often; to go on, submit again with the same --out" >&2
    fi
fi
exit "$status"
