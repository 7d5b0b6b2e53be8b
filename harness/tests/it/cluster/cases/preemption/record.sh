#!/usr/bin/env bash
# Gives the jobs of a file to a private Slurm, and exports the cluster as the operators' guide says.
#
#     record.sh jobs.txt FOLDER
#
# A line of the file has a job's submit time, its user, its runtime and its options. Those of jobs.txt
# take about half an hour. It needs root, and Debian's slurmctld, slurmd, slurmdbd, slurm-client, munge,
# mariadb-server and iproute2. The daemons have users and a network of their own, with only loopback,
# so several recordings can be made at once.
set -euo pipefail
export PATH="$PATH:/usr/sbin" TZ=UTC

[ $# -ge 2 ] || { echo "usage: record.sh JOBS FOLDER" >&2 && exit 2; }
if [ "${3:-}" != --isolated ]; then
    exec unshare --net --uts --mount bash "$0" "$1" "$2" --isolated
fi
ip link set lo up
# Slurm resolves no name on a machine whose only address is 127.0.0.1.
ip address add 127.0.0.2/8 dev lo
hostname localhost

mkdir -p "$2"
jobs=$(realpath "$1") out=$(realpath "$2")
mount -t tmpfs -o mode=755 lab /srv
cd /srv
daemons=()
stop() {
    status=$?
    [ "$status" -eq 0 ] || tail -n 10 ./*.log >&2 || true
    for ((last = ${#daemons[@]} - 1; last >= 0; last--)); do
        kill "${daemons[last]}" 2>/dev/null && wait "${daemons[last]}" || true
    done
    exit "$status"
}
trap stop EXIT

launch() {
    "${@:2}" >"$1.log" 2>&1 &
    daemons+=($!)
}

# Gives a condition half an hour to come true.
await() {
    for _ in $(seq 900); do
        "$@" >/dev/null 2>&1 && return
        sleep 2
    done
    echo "record.sh: gave up waiting for: $*" >&2
    return 1
}
is_idle() { [ "$(sinfo --noheader --format=%T)" = idle ]; }
is_empty() { [ -z "$(squeue --noheader)" ]; }

members=(ann:physics bob:physics cat:biology dan:biology eve:chemistry fay:chemistry)
cp /etc/passwd passwd
for index in "${!members[@]}"; do
    echo "${members[index]%:*}:x:$((7000 + index)):100::/:/bin/sh" >>passwd
done
mount --bind passwd /etc/passwd

export SLURM_CONF=/srv/slurm.conf
mkdir state
cat >slurm.conf <<CONF
ClusterName=lab
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=/srv/munge.sock
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass=/srv/munge.sock
AccountingStorageEnforce=associations,limits
AccountingStorageTRES=gres/gpu,gres/gpu:a100,gres/gpu:v100
StateSaveLocation=/srv/state
SlurmdSpoolDir=/srv/%n
SlurmctldPidFile=/srv/slurmctld.pid
SlurmdPidFile=/srv/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SlurmdParameters=config_overrides
GresTypes=gpu
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=bf_interval=10,bf_resolution=10,sched_interval=10,batch_sched_delay=0
PriorityType=priority/multifactor
PriorityCalcPeriod=1
PriorityDecayHalfLife=15
PriorityMaxAge=20
PriorityWeightAge=3000
PriorityWeightFairShare=10000
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
NodeName=DEFAULT Sockets=1 CoresPerSocket=8 ThreadsPerCore=2 RealMemory=65536
NodeName=c[1-4] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17004]
NodeName=g[1-2] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17005-17006] Weight=10 Gres=gpu:a100:2,gpu:v100:2
PartitionName=DEFAULT Nodes=ALL MaxTime=30 TRESBillingWeights="CPU=1.0,Mem=0.125G,GRES/gpu:a100=16,GRES/gpu:v100=6"
PartitionName=batch Default=YES PriorityTier=2 PreemptMode=OFF
PartitionName=scavenge PriorityTier=1 GraceTime=30
CONF
# Slurm wants a device for each GPU. These are copies of /dev/null.
for gpu in 0 1 2 3; do mknod "gpu$gpu" c 1 3; done
cat >gres.conf <<CONF
NodeName=g[1-2] Name=gpu Type=a100 File=/srv/gpu[0-1]
NodeName=g[1-2] Name=gpu Type=v100 File=/srv/gpu[2-3]
CONF
(umask 077 && head -c 1024 /dev/urandom >munge.key && cat >slurmdbd.conf) <<CONF
AuthType=auth/munge
AuthInfo=socket=/srv/munge.sock
DbdHost=localhost
SlurmUser=root
PidFile=/srv/slurmdbd.pid
StorageType=accounting_storage/mysql
StorageHost=127.0.0.1
StorageUser=root
CONF
cat >job.sh <<'JOB'
#!/bin/sh
exec sleep $(($1 + ${SLURM_ARRAY_TASK_ID:-0} * 7 % 20))
JOB

launch munge munged --foreground --force --key-file=/srv/munge.key --socket=/srv/munge.sock \
    --pid-file=/srv/munge.pid --seed-file=/srv/munge.seed
mariadb-install-db --no-defaults --user=root --datadir=/srv/db --skip-test-db >install.log 2>&1
launch mariadb mariadbd --no-defaults --user=root --datadir=/srv/db --socket=/srv/db.sock \
    --bind-address=127.0.0.1 --skip-grant-tables --innodb-flush-log-at-trx-commit=0
await test -S db.sock
launch slurmdbd slurmdbd -D
await sacctmgr show cluster
{
    sacctmgr --immediate add cluster lab
    sacctmgr --immediate add account physics fairshare=3
    sacctmgr --immediate add account biology fairshare=2
    sacctmgr --immediate add account chemistry fairshare=2
    for member in "${members[@]}"; do
        sacctmgr --immediate add user "${member%:*}" account="${member#*:}"
    done
} >sacctmgr.log
launch slurmctld slurmctld -D
for node in c1 c2 c3 c4 g1 g2; do launch "$node" slurmd -D -N "$node"; done
await is_idle

# On a whole minute, since Slurm rounds its plans by the clock.
zero=$(((EPOCHSECONDS / 60 + 1) * 60))
while read -r submit user runtime options; do
    while [ "$EPOCHSECONDS" -lt $((zero + submit)) ]; do sleep 0.1; done
    read -ra options <<<"$options"
    setpriv --reuid="$user" --regid=100 --clear-groups \
        sbatch -o /dev/null "${options[@]}" job.sh "$runtime" >>sbatch.log 2>&1
done <"$jobs"
await is_empty
sleep 10

cp slurm.conf gres.conf "$out"
cd "$out"
sacct --allusers --allocations --duplicates --parsable2 --starttime now-90days --format \
    JobID,Cluster,Partition,User,Account,QOS,Reservation,Submit,Eligible,Start,End,Elapsed,Timelimit,State,\
NCPUS,ReqCPUS,NNodes,NodeList,ReqMem,ReqTRES,AllocTRES,Constraints,SubmitLine >sacct.txt
scontrol show config >config.txt
for what in nodes partitions licenses reservations; do scontrol -a -o show $what >$what.txt; done
sacctmgr -P show event start=now-90days >events.txt
sacctmgr -P show qos format=Name,Priority,Flags,UsageFactor,LimitFactor,Preempt,PreemptMode,GraceTime,\
PreemptExemptTime,GrpJobs,GrpTRES,GrpTRESRunMins,GrpJobsAccrue,MaxTRES,MaxTRESPerNode,MaxWall,MaxJobsPU,\
MaxTRESPU,MaxTRESRunMinsPU,MaxJobsAccruePU,MaxJobsPA,MaxTRESPA,MaxTRESRunMinsPA,MaxJobsAccruePA,\
MinPrioThres,GrpTRESMins,GrpWall >qos.txt
sacctmgr -P show assoc format=Cluster,Account,User,Partition,ParentName,Share,Priority,QOS,DefaultQOS,\
GrpJobs,GrpTRES,GrpTRESRunMins,GrpJobsAccrue,MaxJobs,MaxJobsAccrue,MaxTRES,MaxTRESPerNode,MaxWall,\
MinPrioThres,GrpTRESMins,GrpWall >assoc.txt
