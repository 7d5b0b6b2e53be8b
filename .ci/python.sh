#!/usr/bin/env bash
# Builds the Python package, installs it in a fresh environment away from the checkout, and tests it.
# Also formats, lints and type-checks all Python of the project.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
lab=$(mktemp -d)
trap 'rm -rf "$lab"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}"

python3 -m venv "$lab/environment"
export PATH="$lab/environment/bin:$PATH"
# An optimized build would take twice as long as all the rest.
MATURIN_PEP517_ARGS="--profile dev --locked" pip install --quiet --disable-pip-version-check --no-compile \
    "$root/python[test]" mypy ruff

cd "$root"
cargo fmt --manifest-path python/Cargo.toml --check
cargo clippy --quiet --manifest-path python/Cargo.toml --locked -- -D warnings
ruff format --check --no-cache .
ruff check --no-cache .
export MYPY_CACHE_DIR="$lab/mypy"
mypy --strict python/src python/examples python/benchmark.py
mypy --strict --ignore-missing-imports --scripts-are-modules .ci/gantt.py

cd "$lab"
pytest --quiet -p no:cacheprovider "$root/python/tests"
