//! The whole `gridweave` command line, with this crate's policy in it.

use my_policy as _;

fn main() -> std::process::ExitCode {
    gridweave_harness::main()
}
