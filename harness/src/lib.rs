#![doc = include_str!("../README.md")]

// A plugin crate registers its policies only if code names it.
use gridweave_buddy as _;
use gridweave_coterie as _;
use gridweave_pricing as _;
use gridweave_sharing as _;
use gridweave_trust as _;

mod cli;
mod cluster;
pub mod compare;
mod error;
mod input;
pub mod logs;
mod output;
mod papers;
mod plot;
mod ranking;
mod report;
mod runs;
pub mod scenario;
mod stats;

pub use cli::{main, main_with};
pub use error::Error;
