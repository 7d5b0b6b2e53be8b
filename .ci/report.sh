#!/usr/bin/env bash
# Tests the pages in headless Chromium. It needs npm, and Debian and root if Chromium is missing.
# Usage: .ci/report.sh [PATH/TO/gridweave] [FOLDER FOR SCREENSHOTS]
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")

if [ $# -eq 0 ]; then
    cargo build --quiet --manifest-path "$root/Cargo.toml" --workspace --bins
    set -- "${CARGO_TARGET_DIR:-$root/target}/debug/gridweave"
fi

if ! hash chromium 2>/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends \
        chromium fonts-dejavu-core fonts-liberation >/dev/null
fi

lab=$(mktemp -d)
trap 'rm -rf "$lab"' EXIT
npm install --silent --no-audit --no-fund --prefix "$lab" playwright-core@1 axe-core@4
cp "$root"/.ci/report/*.mjs "$root"/docs/samples/* "$lab"
GRIDWEAVE=$(realpath "$1") CHROMIUM=$(command -v chromium) SCREENSHOTS=${2:+$(realpath "$2")}
export GRIDWEAVE CHROMIUM SCREENSHOTS
cd "$lab"
node --test-reporter=spec all.mjs
