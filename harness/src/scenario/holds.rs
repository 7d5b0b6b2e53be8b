//! Waiting that no shortage of cores explains.

use gridweave_core::{JobSpec, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::file::Invalid;
use super::site_table::SiteTable;
use crate::input::KeyPath;

/// Some of a site's logged jobs are held before any policy hears of them. It stands for what a log does
/// not record, such as dependencies and holds by users, and sharing cannot shorten it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Hold {
    /// The share of the jobs that are held, from 0 to 1. They are spread evenly over the log.
    share: f64,
    /// How long each is held.
    duration: Span,
}

/// The hold of each declared site. Empty if none has one.
pub(super) fn of(tables: &[SiteTable]) -> Result<Vec<Option<Hold>>, Invalid> {
    let is_wrong =
        |table: &SiteTable| table.hold.is_some_and(|hold| !(0.0..=1.0).contains(&hold.share));
    if let Some(index) = tables.iter().position(is_wrong) {
        let path = KeyPath::root().key("site").index(index).key("hold").key("share");
        return Err(Invalid::at(path, "must be from 0 to 1"));
    }
    let holds = tables.iter().flat_map(|table| vec![table.hold; table.count.unwrap_or(1)]);
    Ok(if tables.iter().any(|table| table.hold.is_some()) { holds.collect() } else { Vec::new() })
}

impl Hold {
    /// Holds the job at that position in the logs, if it is one of the share.
    pub(super) fn apply(self, job: &mut JobSpec<'_>, position: usize) {
        // The multiples of the golden ratio fill the unit interval evenly, in any stretch of the log.
        if (position as f64 * 0.618_033_988_749_895).fract() < self.share {
            let gate = job.gate.get_or_insert_default();
            gate.not_before = gate.not_before.max(Some(job.submit + self.duration));
        }
    }
}
