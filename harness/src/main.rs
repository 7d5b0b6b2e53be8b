//! The `gridweave` command.

fn main() -> std::process::ExitCode {
    gridweave_harness::main()
}
