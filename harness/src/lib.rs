#![doc = include_str!("../README.md")]

// A plugin crate registers its policies only if code names it.
use gridweave_buddy as _;
use gridweave_coterie as _;
use gridweave_pricing as _;
use gridweave_sharing as _;
use gridweave_trust as _;

mod cli;
#[doc(hidden)]
pub mod commands;
pub mod compare;
mod deploy;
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

/// What the Python package and `cargo xtask` need of the command line. Like `commands`, it is no part of the API.
#[doc(hidden)]
pub mod __private {
    pub use crate::cli::console::start_logging;
    pub use crate::cli::{grammar, main_inside, perform};
}
