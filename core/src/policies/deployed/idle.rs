//! A site's own jobs that wait in its queue and could run elsewhere.

use std::collections::{BTreeMap, BTreeSet};

use super::peers::{self, Cx};
use crate::{Cores, Job, JobId, Placement};

/// How many jobs of one width are tried for a place before the rest are taken not to suit it.
const DEPTH: usize = 32;

/// The jobs by width, so that finding one for a few free cores does not walk the queue.
#[derive(Clone, Default)]
pub(super) struct IdleJobs {
    /// No set is empty.
    by_width: BTreeMap<Cores, BTreeSet<JobId>>,
}

impl IdleJobs {
    /// Places a job in its home's queue if it fits there, and lists it if it may leave.
    pub(super) fn place<M, T>(&mut self, cx: &Cx<M, T>, job: Job) -> Placement {
        if job.fits(cx.site()) && job.home() == cx.here() && peers::may_leave(job) {
            self.by_width.entry(job.cores()).or_default().insert(job.id());
        }
        peers::here_or_first_that_fits(cx, job)
    }

    /// The same for HTCondor, whose pools run other sites' jobs on one node only.
    pub(super) fn place_on_one_node<M, T>(&mut self, cx: &Cx<M, T>, job: Job) -> Placement {
        match peers::fits_one_node(cx, job, cx.here()) {
            true => self.place(cx, job),
            false => peers::here_or_first_that_fits(cx, job),
        }
    }

    pub(super) fn remove(&mut self, job: Job) {
        if let Some(jobs) = self.by_width.get_mut(&job.cores()) {
            jobs.remove(&job.id());
            if jobs.is_empty() {
                self.by_width.remove(&job.cores());
            }
        }
    }

    pub(super) fn contains(&self, job: Job) -> bool {
        self.by_width.get(&job.cores()).is_some_and(|jobs| jobs.contains(&job.id()))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.by_width.is_empty()
    }

    pub(super) fn narrowest(&self) -> Option<Cores> {
        self.by_width.keys().next().copied()
    }

    pub(super) fn oldest(&self) -> Option<JobId> {
        self.classes().filter_map(|jobs| jobs.first().copied()).min()
    }

    /// The jobs of each width.
    pub(super) fn classes(&self) -> impl Iterator<Item = &BTreeSet<JobId>> {
        self.by_width.values()
    }

    /// The oldest job that needs at most `room` and that `suits`.
    pub(super) fn oldest_within<'a, M, T>(
        &self,
        cx: &Cx<'a, M, T>,
        room: Cores,
        suits: impl Fn(Job) -> bool,
    ) -> Option<Job<'a>> {
        let first = |jobs: &BTreeSet<JobId>| {
            jobs.iter().copied().take(DEPTH).find(|&id| cx.holds(id) && suits(cx.job(id)))
        };
        self.by_width.range(..=room).filter_map(|(_, jobs)| first(jobs)).min().map(|id| cx.job(id))
    }
}
