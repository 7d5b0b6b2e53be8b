# Private Slurm clusters on one machine, for the scripts that source this file.
#
# It needs root, and Debian to install Slurm and the database of its accounting. The database has no
# password, so the daemons get a network of their own that has only loopback. Several labs can
# therefore run at once.
export PATH="$PATH:/usr/sbin"
checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")

# Runs the script again in namespaces of its own, with the folder $lab. Pass it the script's arguments.
isolate() {
    if [ "${SLURM_LAB:-}" != $$ ]; then
        if ! hash slurmctld slurmd slurmdbd sbatch munged mariadbd ip patch 2>/dev/null; then
            apt-get update -qq
            DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
                slurmctld slurmd slurmdbd slurm-client munge mariadb-server iproute2 patch >/dev/null
        fi
        SLURM_LAB=$$ exec unshare --net --uts --mount bash "$0" "$@"
    fi
    ip link set lo up
    # Slurm resolves no name on a machine whose only address is 127.0.0.1.
    ip address add 127.0.0.2/8 dev lo
    hostname localhost
    lab=$(mktemp -d) daemons=() port=17000
    chmod 755 "$lab"
    declare -gA pid_of
    trap stop EXIT
}

stop() {
    local status=$? last
    [ "$status" -eq 0 ] || tail -n 10 "$lab"/*.log >&2 || true
    for ((last = ${#daemons[@]} - 1; last >= 0; last--)); do halt "${daemons[last]}"; done
    rm -rf "$lab"
    exit "$status"
}

# launch NAME COMMAND...
launch() {
    "${@:2}" >>"$lab/$1.log" 2>&1 &
    pid_of[$1]=$! daemons+=("$1")
}

halt() {
    local pid=${pid_of[$1]:-}
    pid_of[$1]=
    [ -z "$pid" ] || { kill "$pid" 2>/dev/null && wait "$pid"; } || true
}

# Gives a condition $patience seconds to come true, or two minutes.
await() {
    local until=$((SECONDS + ${patience:-120}))
    until "$@" >/dev/null 2>&1; do
        [ "$SECONDS" -lt "$until" ] || { echo "$0: gave up waiting for: $*" >&2 && return 1; }
        sleep "$((${patience:-0} / 900)).3"
    done
}

# on CLUSTER COMMAND...
on() { SLURM_CONF="$lab/$1/slurm.conf" "${@:2}"; }
# as USER COMMAND...
as() { setpriv --reuid="$1" --regid=100 --clear-groups "${@:2}"; }
is_idle() { [ "$(on "$1" sinfo --local --noheader --format=%T | sort -u)" = idle ]; }
is_empty() { [ -z "$(on "$1" squeue --local --noheader)" ]; }
# knows_siblings CLUSTER COUNT
knows_siblings() { [ "$(on "$1" scontrol show federation | grep -c 'Yes/Yes Synced:Yes')" = "$2" ]; }
sleep_until() { [ "$1" -le "$EPOCHSECONDS" ] || sleep "$(($1 * 1000000 - ${EPOCHREALTIME/[.,]/}))e-6" || true; }

# The users exist only within the lab.
add_users() {
    local user id=7000
    cp /etc/passwd "$lab/passwd"
    for user; do echo "$user:x:$((id++)):100::/:/bin/sh" >>"$lab/passwd"; done
    mount --bind "$lab/passwd" /etc/passwd
}

# configure CLUSTER writes its slurm.conf: what every lab needs, and then standard input.
configure() {
    port=$((port + 100))
    mkdir -p "$lab/$1/state"
    cat - /dev/fd/3 3<&0 >"$lab/$1/slurm.conf" <<CONF
ClusterName=$1
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=$port
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$lab/munge.sock
AccountingStorageType=accounting_storage/slurmdbd
AccountingStorageHost=127.0.0.1
AccountingStoragePass=$lab/munge.sock
StateSaveLocation=$lab/$1/state
SlurmdSpoolDir=$lab/$1/%n
SlurmctldPidFile=$lab/$1/slurmctld.pid
SlurmdPidFile=$lab/$1/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SlurmdParameters=config_overrides
CONF
}

# nodes PREFIX COUNT prints the line for that many nodes of four cores, in the cluster that is configured next.
nodes() {
    echo "NodeName=$1[1-$2] NodeHostname=localhost NodeAddr=127.0.0.1" \
        "Port=[$((port + 101))-$((port + 100 + $2))] CPUs=4"
}

# start_accounting CLUSTER... starts munge, MariaDB and one slurmdbd, which knows these clusters.
start_accounting() {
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
    mariadb-install-db --no-defaults --user=root --datadir="$lab/db" --tmpdir="$lab" --skip-test-db \
        >"$lab/install.log" 2>&1
    launch mariadb mariadbd --no-defaults --user=root --datadir="$lab/db" --socket="$lab/db.sock" \
        --tmpdir="$lab" --bind-address=127.0.0.1 --skip-grant-tables --innodb-flush-log-at-trx-commit=0
    await test -S "$lab/munge.sock" -a -S "$lab/db.sock"
    launch slurmdbd env SLURM_CONF="$lab/slurm.conf" slurmdbd -D
    await on "$1" sacctmgr show cluster
    on "$1" sacctmgr --immediate add cluster "$@" >>"$lab/sacctmgr.log"
}

# start CLUSTER starts its controller and its nodes. If they run, it starts them again.
start() {
    local node conf="$lab/$1/slurm.conf"
    halt "$1"
    launch "$1" env SLURM_CONF="$conf" slurmctld -D
    await on "$1" sinfo --local
    for node in $(on "$1" sinfo --local --noheader --Node --format=%N | sort -u); do
        halt "$1.$node"
        launch "$1.$node" env SLURM_CONF="$conf" slurmd -D -N "$node"
    done
    await is_idle "$1"
}

# export_cluster CLUSTER FOLDER runs the commands of the operators' guide.
export_cluster() {
    local commands
    commands=$(sed -n '/^mkdir north /,/^cd \.\./p' "$checkout/docs/guide/operators.md" | sed '1d;$d')
    mkdir -p "$2"
    (cd "$2" && TZ=UTC on "$1" bash -euc "${commands:?the guide has no export}")
}
