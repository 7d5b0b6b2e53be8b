//! The terms on which a site shares.

use std::collections::BTreeSet;

use serde::Serialize;

use super::ids::Cores;
use super::time::Span;

/// Which of a site's jobs may leave it, and what it grants its guests: the jobs of other sites. The
/// engine enforces them under every policy. The default sets no limit.
///
/// A job may leave if it passes every rule here, unless its own [`movable`](crate::Request::movable)
/// says otherwise.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Terms {
    /// The share of its jobs that may leave, from 0 to 1, drawn from the world's
    /// [seed](crate::WorldBuilder::seed). A job that may leave under one share may under any greater.
    pub movable: f64,
    /// If given, only the jobs of these users may leave.
    pub movable_users: Option<BTreeSet<String>>,
    /// If given, only the jobs of these partitions may leave. A job that names none is of the one that its
    /// home gives it.
    pub movable_partitions: Option<BTreeSet<String>>,
    /// The jobs of these users stay.
    pub pinned_users: BTreeSet<String>,
    /// The jobs of these partitions stay.
    pub pinned_partitions: BTreeSet<String>,
    /// The jobs with more cores than this stay.
    pub pinned_above_cores: Option<Cores>,
    /// Its jobs run this many times as long away from home, from 1 to 1,000.
    pub remote_slowdown: f64,
    /// The share of its cores, of its GPUs and of its memory that running guests may hold, from 0 to 1.
    pub lend_at_most: f64,
    /// One of its own jobs that has waited this long evicts the newest guests, if that lets it start.
    pub reclaim_after: Option<Span>,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            movable: 1.0,
            movable_users: None,
            movable_partitions: None,
            pinned_users: BTreeSet::new(),
            pinned_partitions: BTreeSet::new(),
            pinned_above_cores: None,
            remote_slowdown: 1.0,
            lend_at_most: 1.0,
            reclaim_after: None,
        }
    }
}

impl Terms {
    /// The key whose value is out of range, and what is wrong with it.
    pub(super) fn fault(&self) -> Option<(&'static str, String)> {
        let ranges = [
            ("movable", self.movable, 0.0, 1.0),
            ("remote_slowdown", self.remote_slowdown, 1.0, 1000.0),
            ("lend_at_most", self.lend_at_most, 0.0, 1.0),
        ];
        let (key, value, low, high) =
            ranges.into_iter().find(|&(_, value, low, high)| !(low..=high).contains(&value))?;
        Some((key, format!("must be from {low} to {high}, not {value:?}")))
    }

    /// Whether the rules by user, partition and size let a job leave.
    pub(super) fn release(&self, user: Option<&str>, partitions: &[&String], cores: Cores) -> bool {
        let has_user = |users: &BTreeSet<String>| user.is_some_and(|user| users.contains(user));
        let has_partition =
            |names: &BTreeSet<String>| partitions.iter().any(|p| names.contains(*p));
        self.movable_users.as_ref().is_none_or(has_user)
            && self.movable_partitions.as_ref().is_none_or(has_partition)
            && !has_user(&self.pinned_users)
            && !has_partition(&self.pinned_partitions)
            && self.pinned_above_cores.is_none_or(|most| cores <= most)
    }
}
