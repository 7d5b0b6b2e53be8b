//! The work of `gridweave quorum`: building and analyzing the local coterie that a file describes.

mod analysis;
mod file;
pub(crate) mod page;

use gridweave_coterie::Family;

pub(crate) use self::analysis::Analysis;
pub(crate) use self::file::System;

/// What is asked for beside the file.
#[derive(Debug)]
pub(crate) struct Options {
    /// The chance that a process is up, unless the file gives it one of its own.
    pub(crate) up: Option<f64>,
    /// Each resource's coterie.
    pub(crate) family: Option<Family>,
    /// Whether to keep quorums that are dominated.
    pub(crate) no_repair: bool,
    /// Whether to find how often to use each quorum for the least load.
    pub(crate) strategy: bool,
}
