//! How much a cluster's folder may hold. Each limit is well above what the largest sites have.

use std::cell::Cell;

use super::record::{Field, Place};
use crate::Error;

/// What is left of one limit.
pub(super) struct Budget {
    left: Cell<usize>,
    limit: &'static str,
}

impl Budget {
    fn new(amount: usize, limit: &'static str) -> Self {
        Self { left: amount.into(), limit }
    }

    pub(super) fn text() -> Self {
        Self::new(256 << 20, "256 MiB of text")
    }

    /// A line counts as one, and a `DEFAULT` once for each line that takes it.
    pub(super) fn values() -> Self {
        Self::new(10_000_000, "10,000,000 values")
    }

    /// A file counts each time that it is included.
    pub(super) fn includes() -> Self {
        Self::new(1000, "1,000 included files")
    }

    /// Lists of nodes are spelled out, and each node has its own features and types of GPU.
    pub(super) fn names() -> Self {
        Self::new(2_000_000, "2,000,000 names in lists of nodes and of their features")
    }

    /// As how many names a text counts.
    pub(super) fn cost(text: &str) -> usize {
        1 + text.len() / 64
    }

    pub(super) fn spend(&self, amount: usize, place: &Place) -> Result<(), Error> {
        let beyond = || {
            place.error(format_args!("the cluster's files are beyond the limit of {}", self.limit))
        };
        self.left.set(self.left.get().checked_sub(amount).ok_or_else(beyond)?);
        Ok(())
    }

    /// The nodes that `list` names.
    pub(super) fn hosts(&self, list: &Field) -> Result<Vec<String>, Error> {
        let hosts = list.hosts()?;
        self.spend(hosts.len(), &list.place).map(|()| hosts)
    }
}

/// How deep includes may nest.
pub(super) const MAX_DEPTH: usize = 32;
/// The most keys of one node, partition or row.
pub(super) const MAX_KEYS: usize = 200;
/// The most partitions, and the most qualities of service.
pub(super) const MAX_QUEUES: usize = 20_000;
