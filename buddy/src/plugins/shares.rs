//! How many of a site's jobs each link of the chain took.

use std::collections::BTreeMap;

use gridweave_core::{Attempt, Ending, JobId, Report};

/// The link of the chain at which a job came to rest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Link {
    Local,
    FirstBuddy,
    SecondBuddy,
    LaterBuddy,
    Fallback,
    Rejected,
}

/// The metric of each [`Link`], in its order.
const METRICS: [&str; 6] = [
    "local_share",
    "first_buddy_share",
    "second_buddy_share",
    "later_buddy_share",
    "fallback_share",
    "rejected_share",
];

impl Link {
    pub(super) fn buddy(rank: usize) -> Self {
        match rank {
            0 => Self::FirstBuddy,
            1 => Self::SecondBuddy,
            _ => Self::LaterBuddy,
        }
    }
}

/// Counts each job once, by its last placement.
#[derive(Debug, Default)]
pub(super) struct Shares {
    ended: [u64; METRICS.len()],
    /// The jobs under way that the local site did not simply keep.
    under_way: BTreeMap<JobId, Link>,
}

impl Shares {
    pub(super) fn placed(&mut self, job: JobId, link: Link) {
        match link {
            Link::Local => self.under_way.remove(&job),
            _ => self.under_way.insert(job, link),
        };
    }

    pub(super) fn ended(&mut self, job: JobId, attempt: &Attempt) {
        if attempt.is_last {
            let placed = self.under_way.remove(&job).unwrap_or(Link::Local);
            let link = if attempt.ending == Ending::Rejected { Link::Rejected } else { placed };
            self.ended[link as usize] += 1;
        }
    }

    pub(super) fn report(&self, report: &mut Report) {
        // A run may end before the news of its last jobs has come home.
        let mut counts = self.ended;
        self.under_way.values().for_each(|&link| counts[link as usize] += 1);
        let jobs: u64 = counts.iter().sum();
        for (metric, count) in METRICS.into_iter().zip(counts) {
            report.ratio(metric, count as f64, jobs as f64);
        }
    }
}
