# The clusters of the proofs, and the steps that the generated checklist prescribes.
source "$(dirname "${BASH_SOURCE[0]}")/../../../../../.ci/slurm-lab.sh"

# cluster NAME NODES SETTING...
cluster() {
    configure "$1" <<CONF
SelectTypeParameters=CR_Core
SchedulerParameters=bf_interval=5,bf_resolution=10,sched_interval=10,batch_sched_delay=0
$(printf '%s\n' "${@:3}")
$(nodes "${1::1}" "$2")
PartitionName=$1_main Nodes=ALL Default=YES MaxTime=30
CONF
}

# members CLUSTER USER...
members() {
    on "$1" sacctmgr --immediate add account "$1_science" cluster="$1"
    on "$1" sacctmgr --immediate add user "${@:2}" account="$1_science" cluster="$1"
} >>"$lab/sacctmgr.log"

# Starts the clusters of a proof, and names them in $sites. Only north enforces limits, and dan works at both.
start_sites() {
    add_users ann bob cat dan eve fay
    local limits=AccountingStorageEnforce=associations,limits
    case $1 in
    sharing) sites=(north south) && cluster north 4 "$limits" && cluster south 4 ;;
    limit) sites=(north) && cluster north 4 "$limits" ;;
    esac
    start_accounting "${sites[@]}"
    members north ann bob cat dan
    [ "$1" != sharing ] || members south dan eve fay
    [ "$1" != limit ] || on north sacctmgr --immediate modify qos normal set MaxJobsPU=2 >>"$lab/sacctmgr.log"
    for site in "${sites[@]}"; do start "$site"; done
}

# submit CLUSTER USER SECONDS OPTION...
submit() { on "$1" as "$2" sbatch --parsable --chdir=/ --output=/dev/null "${@:4}" --wrap="sleep $3"; }

# deploy FOLDER [SUBFOLDER] follows the checklist of each site.
deploy() {
    for site in "${sites[@]}"; do
        local files=$1/$site/${2:-}
        [ ! -e "$files/install.sh" ] || { on "$site" "$files/install.sh" && start "$site"; }
        on "$site" "$files/apply.sh"
    done
    for site in "${sites[@]}"; do await knows_siblings "$site" $((${#sites[@]} - 1)); done
}
