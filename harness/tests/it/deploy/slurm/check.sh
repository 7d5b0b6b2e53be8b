#!/usr/bin/env bash
# Loads the files of a fresh study into two private Slurm clusters, and checks the terms with a few jobs.
#
#     check.sh target/debug/gridweave
set -euo pipefail
here=$(realpath "$(dirname "$0")")
source "$here/clusters.sh"
isolate "$@"
gridweave=$(realpath "$1")

expect() { "${@:2}" || { echo "check.sh: it is not so that $1" >&2 && on north squeue --federation --long >&2 && exit 1; }; }
# jobs_at CLUSTER STATE COLUMN OPTION...
jobs_at() { on "$1" squeue --local --noheader --states="$2" --format="$3" "${@:4}"; }
guest_cores() { jobs_at south running %C --account=guests_south | awk '{ sum += $1 } END { print sum + 0 }'; }
guests_hold() { [ "$(guest_cores)" = "$1" ]; }
runs_at() { jobs_at "$1" running %i | grep -qx "$2"; }
is_held_by_the_cap() { jobs_at south pending %r | grep -q QOSGrpCpuLimit; }
nothing_waits() { [ -z "$(jobs_at north pending %i)$(jobs_at south pending %i)" ]; }
is_refused() { ! "$@" 2>/dev/null; }
# All that the scripts may touch.
state() {
    for table in federation cluster qos account user assoc; do
        on north sacctmgr --parsable2 show "$table" | sort
    done
    (cd "$lab" && grep -r '' north/*.conf* north/*.lua* south/*.conf*)
}

start_sites sharing
# North has a submit plugin of its own, which must stay in force.
echo JobSubmitPlugins=lua | cat - "$lab/north/slurm.conf" >"$lab/conf" && cat "$lab/conf" >"$lab/north/slurm.conf"
cat >"$lab/north/job_submit.lua" <<'LUA'
function slurm_job_submit(job) return job.name == "forbidden" and slurm.ERROR or slurm.SUCCESS end
function slurm_job_modify() return slurm.SUCCESS end
LUA
start north
for site in "${sites[@]}"; do export_cluster "$site" "$lab/exports/$site"; done
before=$(state)

# A user whose name would end a string of Lua or of the shell is pinned too.
for site in "${sites[@]}"; do cp "$here/sharing/$site/before-1.txt" "$lab/exports/$site/sacct.txt"; done
cat >"$lab/exports/sites.toml" <<TOML
$(grep -v pinned_users "$here/sharing.toml")
pinned_users = ["cat", "\"]] \$(false) ' --\\n,"]
TOML
"$gridweave" study "$lab/exports/sites.toml" --seeds 1 --scheduler local --out "$lab/study" >"$lab/study.log" 2>&1
below=$([ ! -d "$lab/study/deploy/south/sharing" ] || echo sharing)
deploy "$lab/study/deploy" "$below" >"$lab/deploy.log"
on south "$lab/study/deploy/south/$below/apply.sh" >>"$lab/deploy.log"

expect "the site's own plugin is called" is_refused submit north ann 1 --job-name=forbidden
await runs_at north "$(submit north cat 300 --ntasks=16 --time=10)"
pinned=$(submit north cat 300 --ntasks=1 --time=10)
# Dan has an account at south too, and names a partition that south lacks.
for user in ann dan bob dan ann; do
    guest=$(submit north "$user" 300 --ntasks=2 --time=30 --partition=north_main)
done
await guests_hold 6
await is_held_by_the_cap
on north as ann scontrol update job="$guest" qos=normal
expect "a pinned job cannot be sent away" is_refused on north as cat scontrol update job="$pinned" clusters=south
sleep 6
expect "guests hold the cap of 6 cores while 10 are idle" guests_hold 6
expect "a guest keeps its QOS" [ "$(jobs_at south all %q --jobs="$guest")" = guests_south ]
expect "a pinned job has no copy" [ -z "$(jobs_at south all %i --user=cat)" ]

await runs_at south "$(submit south eve 300 --ntasks=14 --time=10)"
expect "an owner evicts only the guests that it must" guests_hold 2

# Slurm cannot cancel a copy that starts just as its home cancels it, so nothing may wait when cores come free.
on north scancel --state=pending
await nothing_waits
for site in "${sites[@]}"; do on "$site" scancel --partition="${site}_main"; done
for site in "${sites[@]}"; do await is_empty "$site"; done
for site in "${sites[@]}"; do
    on "$site" "$lab/study/deploy/$site/$below/undo.sh" >>"$lab/deploy.log"
    start "$site"
done
expect "the undoing scripts restore the earlier state" diff <(echo "$before") <(state)
await runs_at north "$(submit north ann 5)"
# A job that outlived its cluster would leave a process behind.
await is_empty north
echo "check.sh: the cap, the pins, reclaim and undoing hold"
