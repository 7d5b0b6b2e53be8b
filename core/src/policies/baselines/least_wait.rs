//! Placement by expected wait.

use std::collections::VecDeque;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Candidate, Job, JobId, Placement, Scheduler, SchedulerContext, SiteId, Span, Time};

/// The most offers that a site remembers until a status shows them.
const MEMORY: usize = 256;

/// Sends a job that would wait at home to the site where it is expected to start soonest.
///
/// Candidates whose load Discovery does not know are probed. The time that a job would lose by running
/// slower away from home counts as waiting.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
struct LeastWait {
    /// How much sooner a job must be expected to start elsewhere for it to leave home.
    margin: Span,
    /// This site's latest offers and when they arrive. Without them, a burst of jobs would all go to
    /// the one site that looked best before the first of them came.
    #[serde(skip)]
    sent: VecDeque<(Time, SiteId, JobId)>,
}

register!(scheduler, "least-wait", LeastWait, baseline = true);

impl LeastWait {
    fn wait_at(&self, cx: &SchedulerContext<Self>, job: Job, candidate: &Candidate) -> Span {
        let Some(mut status) = candidate.status else { return Span::LIMIT };
        let as_of = status.as_of;
        for &(arrival, site, sent) in &self.sent {
            if site == candidate.site && arrival > as_of {
                status.add(cx.job(sent), cx.now());
            }
        }
        status.expected_wait(job, cx.now()) + status.remote_penalty(job)
    }
}

impl Scheduler for LeastWait {
    type Message = ();
    type Timer = ();

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        if cx.expected_wait(job) <= self.margin && job.fits(cx.site()) {
            Placement::Here
        } else {
            Placement::Discover
        }
    }

    fn place(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        sites: &[Candidate],
    ) -> Placement {
        if sites.iter().any(|candidate| candidate.status.is_none()) {
            return cx.probe(job.id(), sites);
        }
        let now = cx.now();
        while self.sent.pop_front_if(|sent| now - sent.0 > Span::from_secs(10)).is_some() {}
        let mut best = None;
        let mut least = if job.fits(cx.site()) {
            cx.expected_wait(job) - self.margin
        } else {
            Time::NEVER - Time::ZERO
        };
        // Each site starts with its successor, so that ties do not all go to the first.
        let (before, after) =
            sites.split_at(sites.iter().take_while(|c| c.site < cx.here()).count());
        for candidate in after.iter().chain(before) {
            if least.is_zero() {
                break;
            }
            if candidate
                .status
                .as_ref()
                .is_some_and(|status| status.expected_wait(job, now) < least)
            {
                let wait = self.wait_at(cx, job, candidate);
                if wait < least {
                    (best, least) = (Some(candidate.site), wait);
                }
            }
        }
        let Some(site) = best else { return Placement::Here };
        if self.sent.len() == MEMORY {
            self.sent.pop_front();
        }
        self.sent.push_back((now + cx.roster().latency(cx.here(), site), site, job.id()));
        Placement::Offer(site)
    }
}
