#!/usr/bin/env bash
# Runs a command beside a private one-machine Slurm, which stops afterwards.
# With no command, it runs the tests of `compare --slurm` and the manual's commands for Slurm.
# It needs root, and Debian to install Slurm and the database of its accounting.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PATH:/usr/sbin"

[ $# -gt 0 ] || set -- cargo test --workspace --test it --test manual -- --ignored on_slurm

if ! hash slurmctld slurmd slurmdbd sbatch munged mariadbd ip 2>/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        slurmctld slurmd slurmdbd slurm-client munge mariadb-server iproute2 >/dev/null
fi

# The database has no password, so all of it runs in a network of its own that has only loopback.
if [ "$1" != --isolated ]; then
    exec unshare --net --uts .ci/slurm.sh --isolated "$@"
fi
shift
ip link set lo up
# Slurm resolves no name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost

lab=$(mktemp -d)
daemons=()
stop() {
    status=$?
    [ "$status" -eq 0 ] || tail -n 20 "$lab"/*.log >&2 || true
    for ((last = ${#daemons[@]} - 1; last >= 0; last--)); do
        kill "${daemons[last]}" 2>/dev/null && wait "${daemons[last]}" || true
    done
    rm -rf "$lab"
    exit "$status"
}
trap stop EXIT

launch() {
    "${@:2}" >"$lab/$1.log" 2>&1 &
    daemons+=($!)
}

# Gives a condition two minutes to come true.
await() {
    for _ in $(seq 600); do
        "$@" >/dev/null 2>&1 && return
        sleep 0.2
    done
    echo "slurm.sh: gave up waiting for: $*" >&2
    return 1
}
node_is_idle() { [ "$(sinfo --noheader --format=%T)" = idle ]; }
job_is_accounted() { [ -n "$(sacct --noheader --allocations --state=completed --starttime now-1hour --endtime now)" ]; }

mkdir "$lab/state" "$lab/spool"
# Without this, the clients would look for a controller elsewhere.
export SLURM_CONF="$lab/slurm.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=gridweave
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$lab/munge.sock
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass=$lab/munge.sock
StateSaveLocation=$lab/state
SlurmdSpoolDir=$lab/spool
SlurmctldPidFile=$lab/slurmctld.pid
SlurmdPidFile=$lab/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF

(umask 077 && head -c 1024 /dev/urandom >"$lab/munge.key" && cat >"$lab/slurmdbd.conf") <<CONF
AuthType=auth/munge
AuthInfo=socket=$lab/munge.sock
DbdHost=localhost
SlurmUser=root
PidFile=$lab/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
CONF

launch munge munged --foreground --force --key-file="$lab/munge.key" --socket="$lab/munge.sock" \
    --pid-file="$lab/munge.pid" --seed-file="$lab/munge.seed"
mariadb-install-db --no-defaults --user=root --datadir="$lab/db" --skip-test-db >"$lab/install.log" 2>&1
launch mariadb mariadbd --no-defaults --user=root --datadir="$lab/db" --socket="$lab/db.sock" \
    --bind-address=127.0.0.1 --skip-grant-tables --innodb-flush-log-at-trx-commit=0
await test -S "$lab/munge.sock" -a -S "$lab/db.sock"
launch slurmdbd slurmdbd -D
await sacctmgr show cluster
launch slurmctld slurmctld -D
launch slurmd slurmd -D
await node_is_idle

# The manual's exports need a job to export.
srun --time=1 sleep 1
await job_is_accounted

"$@"
