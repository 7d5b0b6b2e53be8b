//! The keys that stand for waiting which no rule of a site explains.

use gridweave_core::Span;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Some of a site's logged jobs are held before any policy hears of them. It stands for what a log does
/// not record, such as dependencies and holds by users, and sharing cannot shorten it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Hold {
    /// The share of the jobs that are held, from 0 to 1. They are spread evenly over the log.
    pub(crate) share: f64,
    /// How long each is held.
    pub(crate) duration: Span,
}

/// The unexplained wait of a class of logged jobs. A job is in the first class that takes it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClassWait {
    /// It takes no wider job.
    pub(crate) cores: Option<u32>,
    /// It takes no job with a longer estimate.
    pub(crate) estimate: Option<Span>,
    /// The mean wait of its jobs that nothing explains.
    pub(crate) wait: Span,
}

impl ClassWait {
    pub(crate) fn takes(&self, cores: u32, estimate: Span) -> bool {
        self.cores.is_none_or(|most| cores <= most)
            && self.estimate.is_none_or(|most| estimate <= most)
    }
}

/// What an unexplained wait is taken to be. The two are the ends of a what-if's range.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum End {
    /// Each job is held for its class's wait, which neither cores nor sharing can shorten.
    #[default]
    Hold,
    /// Jobs compete for something that the log does not show, so more cores and sharing shorten it.
    Queueing,
}

impl End {
    pub(crate) const BOTH: [Self; 2] = [Self::Hold, Self::Queueing];
}
