#!/usr/bin/env bash
# Gives the jobs of jobs.csv to three private Slurm clusters, and prints where and when each ran.
#
#     record.sh slurm-federation > slurm-federation.csv
#     record.sh earliest-start > earliest-start.csv
#
# It takes about five minutes. It needs root, and Debian's slurmctld, slurmd, slurmdbd, slurm-client,
# munge, mariadb-server and iproute2. The daemons run in a network of their own that has only
# loopback, so several recordings can be made at once.
set -euo pipefail
export PATH="$PATH:/usr/sbin" SLURM_TIME_FORMAT=%s

policy=${1:-}
case $policy in
slurm-federation | earliest-start) ;;
*) echo "usage: record.sh slurm-federation|earliest-start" >&2 && exit 2 ;;
esac
if [ "${2:-}" != --isolated ]; then
    exec unshare --net --uts bash "$0" "$policy" --isolated
fi
ip link set lo up
# Slurm resolves no name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost

jobs=$(realpath "$(dirname "$0")/jobs.csv")
# The name of each cluster, and its number of nodes. Every node has four cores.
clusters=(a:2 b:1 c:3)

lab=$(mktemp -d)
cd "$lab"
daemons=()
stop() {
    status=$?
    [ "$status" -eq 0 ] || tail -n 10 ./*.log >&2 || true
    for ((last = ${#daemons[@]} - 1; last >= 0; last--)); do
        kill "${daemons[last]}" 2>/dev/null && wait "${daemons[last]}" || true
    done
    rm -rf "$lab"
    exit "$status"
}
trap stop EXIT

launch() {
    "${@:2}" >"$1.log" 2>&1 &
    daemons+=($!)
}

# Gives a condition five minutes to come true.
await() {
    for _ in $(seq 300); do
        "$@" >/dev/null 2>&1 && return
        sleep 1
    done
    echo "record.sh: gave up waiting for: $*" >&2
    return 1
}

on() { SLURM_CONF="$lab/$1/slurm.conf" "${@:2}"; }
is_idle() { [ "$(on "$1" sinfo --local --noheader --format=%T)" = idle ]; }
is_empty() { [ -z "$(on "$1" squeue --local --noheader)" ]; }
knows_siblings() { [ "$(on "$1" scontrol show federation | grep -c 'Yes/Yes Synced:Yes')" = 2 ]; }

port=17000
for cluster in "${clusters[@]}"; do
    name=${cluster%:*} nodes=${cluster#*:} port=$((port + 10))
    mkdir -p "$name/state"
    cat >"$name/slurm.conf" <<CONF
ClusterName=$name
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$lab/munge.sock
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass=$lab/munge.sock
StateSaveLocation=$lab/$name/state
SlurmdSpoolDir=$lab/$name/%n
SlurmctldPidFile=$lab/$name/slurmctld.pid
SlurmdPidFile=$lab/$name/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SchedulerParameters=bf_interval=5,batch_sched_delay=0
SlurmdParameters=config_overrides
MinJobAge=3600
PartitionName=main Nodes=ALL Default=YES MaxTime=INFINITE State=UP
CONF
    for node in $(seq "$nodes"); do
        echo "NodeName=$name$node NodeHostname=localhost NodeAddr=127.0.0.1" \
            "Port=$((port + node)) CPUs=4" >>"$name/slurm.conf"
    done
done
(umask 077 && head -c 1024 /dev/urandom >munge.key && cat >a/slurmdbd.conf) <<CONF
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
mariadb-install-db --no-defaults --user=root --datadir="$lab/db" --skip-test-db >install.log 2>&1
launch mariadb mariadbd --no-defaults --user=root --datadir="$lab/db" --socket="$lab/db.sock" \
    --bind-address=127.0.0.1 --skip-grant-tables --innodb-flush-log-at-trx-commit=0
await test -S db.sock
launch slurmdbd env SLURM_CONF="$lab/a/slurm.conf" slurmdbd -D
await on a sacctmgr show cluster

for cluster in "${clusters[@]}"; do
    name=${cluster%:*}
    on a sacctmgr --immediate add cluster "$name" >/dev/null
    launch "$name" env SLURM_CONF="$lab/$name/slurm.conf" slurmctld -D
    for node in $(seq "${cluster#*:}"); do
        launch "$name$node" env SLURM_CONF="$lab/$name/slurm.conf" slurmd -D -N "$name$node"
    done
done
for name in a b c; do await is_idle "$name"; done

flags=(--clusters=all)
if [ "$policy" = slurm-federation ]; then
    flags=()
    on a sacctmgr --immediate add federation all clusters=a,b,c >/dev/null
    for name in a b c; do await knows_siblings "$name"; done
fi

zero=$(($(date +%s) + 2))
while IFS=, read -r id home submit runtime cores estimate; do
    while [ "$EPOCHSECONDS" -lt $((zero + submit)) ]; do sleep 0.05; done
    on "$home" sbatch "${flags[@]}" --job-name="$id" --ntasks="$cores" --time=$((estimate / 60)) \
        --output=/dev/null --wrap="sleep $runtime" >>sbatch.log 2>&1
done < <(tail -n +2 "$jobs")
for name in a b c; do await is_empty "$name"; done

echo id,site,submit,start,end
for name in a b c; do
    on "$name" squeue --local --noheader --states=completed --format="%j,$name,%V,%S,%e"
done | awk -F, -v OFS=, -v zero="$zero" '{ print $1, $2, $3 - zero, $4 - zero, $5 - zero }' | sort -n
