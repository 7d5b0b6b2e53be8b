#!/usr/bin/env bash
# Does what a new user would, away from the checkout.
#
#   newcomer.sh          scaffolds, tests and compares a plugin of each role, and runs each paper's
#                        README example in a project that depends on that crate alone
#   newcomer.sh install  follows the manual's steps to install, in a clone, and installs from git and
#                        from the packaged crates: several whole release builds
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
lab=$(mktemp -d)
trap 'rm -rf "$lab"' EXIT
export CARGO_TARGET_DIR="${CARGO_TARGET_DIR:-$root/target}"

# The plugins share the workspace's build of other crates. Ours are built anew, and quickest so.
mkdir "$lab/.cargo"
for crate in core coterie pricing sharing trust buddy; do
    echo "profile.dev.package.gridweave-$crate.opt-level = 0"
done >"$lab/.cargo/config.toml"

plugin() {
    local role=$1 name=my-${1//_/-}
    shift
    "$CARGO_TARGET_DIR/debug/xtask" new-plugin "$name" --role "$role" --path "$lab/$name"
    cd "$lab/$name"
    cargo test --quiet
    cargo run --quiet -- compare "$@" | tee table
    grep -q "$name" table
}

readme_example() {
    mkdir -p "$lab/uses-$1/src"
    cd "$lab/uses-$1"
    cp "$root/Cargo.lock" "$root/$1/README.md" .
    cat >Cargo.toml <<END
[package]
name = "uses-$1"
edition = "2024"
[dependencies]
gridweave-$1 = { path = "$root/$1", default-features = false }
[profile.dev]
debug = false
END
    echo '#![doc = include_str!("../README.md")]' >src/lib.rs
    cargo test --quiet --doc | tee tested
    grep -q 'ok\. [1-9]' tested
}

examples() {
    TMPDIR=$lab cargo test --quiet --workspace --test manual -- --ignored "$1"
}

install_and_compare() {
    cargo install --root "$lab/installed" --force "$@"
    (cd "$lab" && installed/bin/gridweave compare)
}

cd "$root"
if [ "${1:-}" = install ]; then
    python3 -m venv "$lab/environment"
    PATH="$lab/environment/bin:$PATH" CARGO_INSTALL_ROOT="$lab/installed" examples in_a_clone
    install_and_compare --locked --git "file://$root" gridweave-harness
    cargo package --workspace --exclude xtask --no-verify
    patches=()
    for archive in "$CARGO_TARGET_DIR"/package/gridweave-*.crate; do
        tar -xzf "$archive" -C "$lab"
        folder=$(basename "$archive" .crate)
        patches+=(--config "patch.crates-io.${folder%-*}.path='$lab/$folder'")
    done
    install_and_compare --path "$lab"/gridweave-harness-* "${patches[@]}"
else
    [ -x "$CARGO_TARGET_DIR/debug/xtask" ] || cargo build --quiet --workspace --bins
    examples as_a_newcomer
    plugin discovery --scheduler least-wait --discovery my-discovery,directory
    plugin mutex lock-heavy --scheduler local --mutex my-mutex,central
    plugin priority hot-spot --priority my-priority,submit-order
    plugin backfill_order hot-spot --backfill-order my-backfill-order,submit-order
    plugin predictor hot-spot --predictor my-predictor,estimate
    plugin allocator hot-spot --allocator my-allocator,slurm
    plugin filter hot-spot --scheduler least-wait --filter my-filter --format json >/dev/null
    for paper in coterie pricing sharing trust buddy; do
        readme_example "$paper"
    done
fi
