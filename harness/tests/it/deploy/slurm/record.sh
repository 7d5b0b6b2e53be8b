#!/usr/bin/env bash
# Records what a study's files do to private Slurm clusters. It runs some jobs, exports them, studies them, applies
# the study's files unedited, and runs the same jobs again. That takes 40 minutes, and several can run at once.
# A first half that has been recorded already is kept.
#
#     record.sh target/release/gridweave sharing|limit SEED
set -euo pipefail
here=$(realpath "$(dirname "$0")")
source "$here/clusters.sh"
isolate "$@"
gridweave=$(realpath "$1") proof=$2 seed=$3
kept=$here/$proof

# run_jobs WHEN runs the jobs, and keeps what each cluster's export has of them.
run_jobs() {
    local start=$((EPOCHSECONDS + 2)) at site user runtime cores minutes
    while read -r at site user runtime cores minutes; do
        sleep_until $((start + at))
        submit "$site" "$user" "$runtime" --ntasks="$cores" --time="$minutes" >/dev/null
    done < <(awk -v proof="$proof" -v seed="$seed" -f "$here/jobs.awk")
    for site in "${sites[@]}"; do patience=1800 await is_empty "$site"; done
    # The database hears of the last jobs a little later.
    sleep 10
    for site in "${sites[@]}"; do
        export_cluster "$site" "$lab/$1/$site"
        mkdir -p "$kept/$site"
        awk -F'|' -v from="$(date -u -d "@$start" +%FT%T)" '$8 >= from' "$lab/$1/$site/sacct.txt" >"$kept/$site/$1-$seed.txt"
    done
}

start_sites "$proof"
[ -e "$kept/north/before-$seed.txt" ] || run_jobs before
for site in "${sites[@]}"; do
    export_cluster "$site" "$lab/exports/$site"
    cp "$kept/$site/before-$seed.txt" "$lab/exports/$site/sacct.txt"
    for file in slurm.conf qos.txt assoc.txt; do sed "s|$lab|/lab|g" "$lab/exports/$site/$file" >"$kept/$site/$file"; done
done

cp "$here/$proof.toml" "$lab/exports/sites.toml"
"$gridweave" study "$lab/exports/sites.toml" --out "$lab/study" >"$lab/study.log" 2>&1
below=$([ "$proof" != sharing ] || [ ! -d "$lab/study/deploy/south/sharing" ] || echo sharing)
sed -n 's/^These files carry out the option `\(.*\)`\.$/\1/p' "$lab/study/deploy/north/$below/README.md" >"$kept/option-$seed.txt"
deploy "$lab/study/deploy" "$below" >"$lab/deploy.log"
run_jobs after
