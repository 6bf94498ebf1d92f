#!/bin/sh
# A sweep as a Slurm array: each task runs one shard, and a task that is requeued resumes where it stopped.
#
#   job=$(sbatch --parsable sweep.sbatch)
#   sbatch --dependency=afterok:$job --wrap 'peer sim merge results'
#
# To repeat one task, keep the number of shards below and submit it alone: sbatch --array=3 sweep.sbatch
#
#SBATCH --job-name=witan-sweep
#SBATCH --array=0-7
#SBATCH --cpus-per-task=2
#SBATCH --mem=1G
#SBATCH --time=00:30:00
#SBATCH --requeue
set -eu

exec peer sim sweep --preset fleet --members 60 --strategy patient --trials "${TRIALS:-1e8}" \
	--vary quorum=6..20 --vary correlation=0,0.01,0.05 \
	--shard "$SLURM_ARRAY_TASK_ID/8" --workers "$SLURM_CPUS_PER_TASK" --out results
