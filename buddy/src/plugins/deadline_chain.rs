//! The Scheduler `deadline-chain`: the paper's Figure 3, with a choice of what follows it.
//!
//! Asking a buddy and handing the job over are one exchange. The offer carries the deadline, and
//! the buddy takes the job only if it expects to meet it, so no answer is stale when it is acted on.

use std::collections::{BTreeMap, BTreeSet};

use gridweave_core::{
    Attempt, Candidate, Job, JobId, ParameterError, Placement, Reply, Report, Scheduler,
    SchedulerContext, Setup, SiteId, Status, Time, Verdict,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shares::{Link, Shares};
use crate::Chain;

/// The most offers and searches for one job before the chain ends. The engine stops at 64, and
/// would then queue a job that the fallback is to decide on.
const MOST_STEPS: u32 = 60;

/// Keeps a job if it is expected to meet its deadline here, or else hands it to the first candidate
/// that expects to (Naghibzadeh et al., Figure 3).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct DeadlineChain {
    /// A job with no deadline should be turned around within this many times its estimate.
    #[schemars(range(min = 1, max = 1_000_000))]
    pub deadline_factor: f64,
    /// What becomes of a job whose deadline no candidate can meet.
    #[schemars(extend("x-published" = "reject"))]
    pub fallback: Fallback,
    /// Whether a site that takes a job and then claims to be idle gets no more.
    #[schemars(extend("x-published" = false))]
    pub avoids_liars: bool,
}

/// What [`DeadlineChain`] does with a job whose deadline no candidate can meet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fallback {
    /// Give it up, as the paper's experiment does.
    Reject,
    /// Run it where it is expected to end first, of the sites seen. If no buddy could even be asked,
    /// Discovery is first asked for more sites, once.
    #[default]
    BestSeen,
    /// Ask Discovery for more sites while it has any, and then take the best seen.
    WiderSearch,
}

impl Default for DeadlineChain {
    fn default() -> Self {
        Self { deadline_factor: 1.5, fallback: Fallback::default(), avoids_liars: true }
    }
}

impl DeadlineChain {
    fn build(&self, setup: &mut Setup) -> Result<Vec<Chainer>, ParameterError> {
        let site = |_| Chainer {
            rules: self.clone(),
            walks: BTreeMap::new(),
            liars: BTreeSet::new(),
            shares: Shares::default(),
        };
        Ok(setup.each_site(site))
    }

    fn deadline(&self, job: Job<'_>, now: Time) -> Time {
        job.deadline().unwrap_or_else(|| now + job.estimate().mul_f64(self.deadline_factor))
    }
}

gridweave_core::register!(
    scheduler,
    "deadline-chain",
    DeadlineChain,
    build = DeadlineChain::build,
    partner = "buddy"
);

/// One site's scheduler.
struct Chainer {
    rules: DeadlineChain,
    walks: BTreeMap<JobId, Walk>,
    liars: BTreeSet<SiteId>,
    shares: Shares,
}

/// A job's way along the candidates.
struct Walk {
    deadline: Time,
    /// When the job is expected to end at each other site.
    chain: Chain<SiteId, Time>,
    /// The candidates that are yet to be asked, the next one last.
    ahead: Vec<(SiteId, Link)>,
    steps: u32,
    has_searched: bool,
    /// Whether the first search gave no site that could be asked, and there has been no other.
    lacks_buddies: bool,
    is_settling: bool,
}

impl Walk {
    fn new(deadline: Time) -> Self {
        Self {
            deadline,
            chain: Chain::new(deadline),
            ahead: Vec::new(),
            steps: 0,
            has_searched: false,
            lacks_buddies: false,
            is_settling: false,
        }
    }

    /// Lines up the candidates. One whose known load already rules it out costs no message.
    fn line_up(&mut self, job: Job<'_>, candidates: &[Candidate], now: Time) {
        self.ahead.clear();
        for (rank, &Candidate { site, status, .. }) in candidates.iter().enumerate() {
            let end = status.map(|status| expected_end(&status, job, now));
            match end.filter(|&end| end > self.deadline) {
                Some(end) => _ = self.chain.consider(site, end),
                None if self.has_searched => self.ahead.push((site, Link::Fallback)),
                None => self.ahead.push((site, Link::buddy(rank))),
            }
        }
        self.ahead.reverse();
        self.lacks_buddies = !self.has_searched && candidates.is_empty() && job.is_movable();
        self.has_searched = true;
        self.steps += 1;
    }
}

fn expected_end(status: &Status, job: Job<'_>, now: Time) -> Time {
    now + status.expected_turnaround(job, now)
}

/// When `job` is expected to end at this site, if it fits.
fn local_end(cx: &mut SchedulerContext<'_, Chainer>, job: Job<'_>) -> Option<Time> {
    job.fits(cx.site()).then(|| cx.now() + cx.expected_turnaround(job))
}

impl Chainer {
    /// Offers the job to the next candidate, or falls back if there is none.
    fn advance(&mut self, cx: &mut SchedulerContext<'_, Self>, job: Job<'_>) -> Placement {
        let id = job.id();
        let Some(walk) = self.walks.get_mut(&id).filter(|walk| !walk.is_settling) else {
            return self.finish(id, Link::Fallback, Placement::Here);
        };
        let may_go_on = walk.steps < MOST_STEPS;
        if may_go_on && let Some((site, link)) = walk.ahead.pop() {
            self.shares.placed(id, link);
            walk.steps += 1;
            cx.attach(id, walk.deadline);
            return Placement::Offer(site);
        }
        cx.note(id, format_args!("no candidate expects to end it by {}", walk.deadline));
        match self.rules.fallback {
            Fallback::Reject => self.finish(id, Link::Rejected, Placement::Reject),
            Fallback::WiderSearch if may_go_on && cx.can_widen(id) => Placement::Discover,
            Fallback::BestSeen if walk.lacks_buddies && cx.can_widen(id) => Placement::Discover,
            Fallback::WiderSearch | Fallback::BestSeen => {
                // The offer is on condition that the host still beats this site, or else all the
                // jobs of a burst would follow one answer to one host.
                let to_beat = local_end(cx, job).unwrap_or(Time::NEVER);
                match walk.chain.best_seen().filter(|&(_, &end)| end < to_beat) {
                    Some((&site, _)) => {
                        walk.is_settling = true;
                        self.shares.placed(id, Link::Fallback);
                        cx.attach(id, to_beat);
                        Placement::Offer(site)
                    }
                    None => self.finish(id, Link::Fallback, Placement::Here),
                }
            }
        }
    }

    fn finish(&mut self, job: JobId, link: Link, placement: Placement) -> Placement {
        self.walks.remove(&job);
        self.shares.placed(job, link);
        placement
    }
}

impl Scheduler for Chainer {
    /// The time by which the host must expect to end the job.
    type Message = Time;
    type Timer = ();

    fn on_job(&mut self, cx: &mut SchedulerContext<'_, Self>, job: Job<'_>) -> Placement {
        let deadline = self.rules.deadline(job, cx.now());
        if local_end(cx, job).is_some_and(|end| end <= deadline) {
            return self.finish(job.id(), Link::Local, Placement::Here);
        }
        cx.note(job.id(), format_args!("it is not expected to end here by {deadline}"));
        self.walks.insert(job.id(), Walk::new(deadline));
        Placement::Discover
    }

    fn place(
        &mut self,
        cx: &mut SchedulerContext<'_, Self>,
        job: Job<'_>,
        candidates: &[Candidate],
    ) -> Placement {
        let is_believed =
            |candidate: &Candidate| !(self.liars.contains(&candidate.site) && job.fits(cx.site()));
        let candidates = Vec::from_iter(candidates.iter().copied().filter(is_believed));
        // The engine searches again by itself for a job that does not fit here.
        let resumed =
            || Walk { has_searched: true, ..Walk::new(self.rules.deadline(job, cx.now())) };
        self.walks.entry(job.id()).or_insert_with(resumed).line_up(job, &candidates, cx.now());
        self.advance(cx, job)
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<'_, Self>,
        job: Job<'_>,
        _from: SiteId,
        deadline: Option<Time>,
    ) -> bool {
        deadline.is_none_or(|deadline| cx.now() + cx.expected_turnaround(job) <= deadline)
    }

    fn on_accepted(&mut self, _: &mut SchedulerContext<'_, Self>, job: Job<'_>, reply: &Reply) {
        if self.rules.avoids_liars && reply.hides(job) {
            self.liars.insert(reply.site);
        }
    }

    fn on_refused(
        &mut self,
        cx: &mut SchedulerContext<'_, Self>,
        job: Job<'_>,
        reply: &Reply,
    ) -> Placement {
        if let (Verdict::Declined, Some(status)) = (reply.verdict, &reply.status)
            && let Some(walk) = self.walks.get_mut(&job.id())
        {
            walk.chain.consider(reply.site, expected_end(status, job, cx.now()));
        }
        self.advance(cx, job)
    }

    fn on_outcome(&mut self, _: &mut SchedulerContext<'_, Self>, job: Job<'_>, attempt: &Attempt) {
        self.walks.remove(&job.id());
        self.shares.ended(job.id(), attempt);
    }

    fn report(&self, report: &mut Report) {
        self.shares.report(report);
    }
}
