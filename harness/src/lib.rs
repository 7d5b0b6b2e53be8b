#![doc = include_str!("../README.md")]

// A plugin crate registers its policies only if code names it.
use gridweave_buddy as _;
use gridweave_coterie as _;
use gridweave_pricing as _;
use gridweave_sharing as _;
use gridweave_trust as _;

mod cli;
pub mod compare;
mod error;
mod input;
pub mod logs;
mod output;
mod papers;
mod plot;
mod ranking;
mod render;
mod runs;
pub mod scenario;
mod slurm_conf;
mod stats;
mod study;

pub use cli::{main, main_with};
pub use error::Error;

/// What the Python package and `cargo xtask` need. It is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::cli::commands::new_plugin::{Args as PluginArgs, Workspace, scaffold};
    pub use crate::cli::embedded::{Printed, call, embed, main, read_options, scenario};
}
