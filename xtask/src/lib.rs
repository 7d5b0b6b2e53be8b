//! The chores that `cargo xtask` adds to the `gridweave` command line.

mod new_plugin;

use std::path::Path;
use std::process::Command;

use gridweave_harness::__private::perform;
use gridweave_harness::Error;
use gridweave_harness::commands::new_plugin::{Request, Workspace};

/// A subcommand that needs the checkout.
#[derive(Debug, clap::Subcommand)]
pub enum Chore {
    /// Write a crate with a small working policy and its tests
    NewPlugin(Request),
    /// Measure speed and scale, beside the same models on simcore
    Bench {
        /// Any of growth, replay, messages, policies, scale and threads; all by default
        parts: Vec<String>,
    },
}

impl Chore {
    /// Does it.
    pub fn execute(self) -> Result<(), Error> {
        match self {
            Self::NewPlugin(mut request) => {
                request.workspace = Some(Workspace { root: workspace(), enrol: new_plugin::enrol });
                perform(request)
            }
            Self::Bench { parts } => bench(&parts),
        }
    }
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

/// The benchmark is a target of its own, so that only those who run it build simcore.
fn bench(parts: &[String]) -> Result<(), Error> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["bench", "--quiet", "--package", "xtask", "--bench", "speed", "--"]).args(parts);
    if let Some(traces) =
        std::env::var_os("GRIDWEAVE_TRACES").and_then(|p| std::path::absolute(p).ok())
    {
        cargo.env("GRIDWEAVE_TRACES", traces);
    }
    match cargo.current_dir(workspace()).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) if status.code() == Some(2) => Err(Error::Input("no benchmark was run".into())),
        Ok(_) => Err(Error::Failure("the benchmark failed".into())),
        Err(cause) => Err(Error::Failure(format!("cannot run cargo: {cause}"))),
    }
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/guide/plugins.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
