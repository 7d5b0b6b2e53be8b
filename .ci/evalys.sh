#!/usr/bin/env bash
# Installs evalys under target/ and has it draw the jobs of a run, and the manual's chart.
# Usage: evalys.sh [GRIDWEAVE [CHART.png]], by default with the binary that `cargo test` built.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
environment="$root/target/evalys"

[ $# -gt 0 ] || set -- "$root/target/debug/gridweave"
[ -x "$environment/bin/pip" ] || python3 -m venv "$environment"
"$environment/bin/pip" install --quiet --disable-pip-version-check --no-compile evalys==4.0.7
export MPLBACKEND=Agg
"$environment/bin/python" "$root/.ci/gantt.py" "$@"
cd "$root"
PATH="$environment/bin:$PATH" cargo test --quiet --workspace --test manual -- --ignored with_evalys
