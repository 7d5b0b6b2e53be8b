//! `cargo xtask`: the `gridweave` command line, plus the workspace's chores.

fn main() -> std::process::ExitCode {
    gridweave_harness::main()
}
