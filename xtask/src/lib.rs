//! The chores that `cargo xtask` adds to the `gridweave` command line.

pub mod bench;
mod new_plugin;

use std::path::Path;

use gridweave_harness::__private::perform;
use gridweave_harness::Error;
use gridweave_harness::commands::new_plugin::{Request, Workspace};

/// A subcommand that needs the checkout.
#[derive(Debug, clap::Subcommand)]
pub enum Chore {
    /// Write a crate with a small working policy and its tests
    NewPlugin(Request),
    /// Measure speed, the leaderboard and calibration
    Bench(bench::Args),
}

impl Chore {
    /// Does it.
    pub fn execute(self) -> Result<(), Error> {
        match self {
            Self::NewPlugin(mut request) => {
                request.workspace = Some(Workspace { root: workspace(), enrol: new_plugin::enrol });
                perform(request)
            }
            Self::Bench(_) => bench::launch(workspace()),
        }
    }
}

fn workspace() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask is in the workspace")
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/guide/plugins.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
