#!/usr/bin/env bash
# Runs a command beside a private one-machine Slurm, which listens on loopback and stops afterwards.
# With no command, it runs the tests of `compare --slurm`. It needs root, and Debian to install Slurm.
set -euo pipefail
cd "$(dirname "$0")/.."
export PATH="$PATH:/usr/sbin"

[ $# -gt 0 ] || set -- cargo test --workspace --test it -- --ignored on_slurm

if ! hash slurmctld slurmd sbatch munged 2>/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        slurmctld slurmd slurm-client munge >/dev/null
fi

lab=$(mktemp -d)
daemons=()
stop() {
    status=$?
    [ "$status" -eq 0 ] || tail -n 20 "$lab"/*.log >&2 || true
    if [ ${#daemons[@]} -gt 0 ]; then
        kill "${daemons[@]}" 2>/dev/null || true
        wait "${daemons[@]}" || true
    fi
    rm -rf "$lab"
    exit "$status"
}
trap stop EXIT

# Gives a condition 30 seconds to come true.
await() {
    for _ in $(seq 150); do
        "$@" && return
        sleep 0.2
    done
    echo "slurm.sh: gave up waiting for: $*" >&2
    return 1
}
node_is_idle() { [ "$(sinfo --noheader --format=%T 2>/dev/null)" = idle ]; }

host=$(hostname -s)
mkdir "$lab/state" "$lab/spool"
# Without this, the clients would look for a controller elsewhere.
export SLURM_CONF="$lab/slurm.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=gridweave
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$lab/munge.sock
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
NodeName=$host NodeAddr=127.0.0.1 CPUs=4 State=UNKNOWN
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF

(umask 077 && head -c 1024 /dev/urandom >"$lab/munge.key")
munged --foreground --force --key-file="$lab/munge.key" --socket="$lab/munge.sock" \
    --pid-file="$lab/munge.pid" --seed-file="$lab/munge.seed" >"$lab/munge.log" 2>&1 &
daemons+=($!)
await test -S "$lab/munge.sock"
slurmctld -D >"$lab/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D >"$lab/slurmd.log" 2>&1 &
daemons+=($!)
await node_is_idle

"$@"
