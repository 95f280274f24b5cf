#!/bin/sh
# Reconstructs one scan as a Slurm job array, with no MPI:
#
#   sbatch slurm-array.sh SCAN OUTPUT [more options of `beamflow reconstruct`]
#
# Each job makes one share of the slices, and the last to finish writes report.json. A job that is
# requeued goes on where it stopped. The array must count from 0 or 1 in steps of 1.
#SBATCH --job-name=beamflow
#SBATCH --array=1-8
#SBATCH --ntasks=1
#SBATCH --gpus=1
#SBATCH --cpus-per-task=16
#SBATCH --time=00:30:00
#SBATCH --requeue

set -eu
scan=$1
output=$2
shift 2

# To run one failed job again: SHARES=8 sbatch --array=3 slurm-array.sh SCAN OUTPUT
exec beamflow reconstruct "$scan" --output "$output" \
    --share "$SLURM_ARRAY_TASK_ID/${SHARES:-$SLURM_ARRAY_TASK_COUNT}" --resume "$@"
