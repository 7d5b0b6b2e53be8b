#!/usr/bin/env bash
# Fails if a program that was written against the release would no longer compile with a library crate.
set -euo pipefail
cd "$(dirname "$0")/.."

released=5103f71

# Building it takes ten minutes on two cores, so an installed one is kept.
cargo semver-checks --version >/dev/null 2>&1 ||
    cargo install cargo-semver-checks --version '^0.51' --locked --debug

cargo semver-checks --workspace --exclude xtask --baseline-rev "$released" --release-type minor
