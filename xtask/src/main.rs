//! `cargo xtask`: the `gridweave` command line, plus the workspace's chores.

mod plugins;

fn main() -> std::process::ExitCode {
    gridweave_harness::main_with(xtask::Chore::execute)
}
