#!/usr/bin/env bash
# Runs a command beside a private one-machine Slurm, which stops afterwards.
# With no command, it runs the tests of `compare --slurm` and the manual's commands for Slurm.
set -euo pipefail
source "$(dirname "$0")/slurm-lab.sh"
isolate "$@"
cd "$checkout"

[ $# -gt 0 ] || set -- cargo test --workspace --test it --test manual -- --ignored on_slurm

configure gridweave <<CONF
SelectTypeParameters=CR_Core
SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0
$(nodes n 1)
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
start_accounting gridweave
start gridweave
# Without this, the clients would look for a controller elsewhere.
export SLURM_CONF="$lab/gridweave/slurm.conf"

# The manual's exports need a job to export.
job_is_accounted() { [ -n "$(sacct --noheader --allocations --state=completed --starttime now-1hour --endtime now)" ]; }
srun --time=1 sleep 1
await job_is_accounted

"$@"
