//! What one site remembers, and the ASSIGN that both phases send.

use gridweave_core::{Candidate, Cores, Job, JobId, Placement, SiteId, Span, Time};
use rustc_hash::{FxHashMap, FxHashSet};

use super::choice::Offer;
use super::message::{Context, Message};
use super::parameters::Parameters;
use super::promises::Promises;

pub(super) struct Casp {
    pub(super) parameters: Parameters,
    pub(super) cores: Cores,
    pub(super) submissions: FxHashMap<JobId, Submission>,
    pub(super) promises: Promises,
    /// The sites that have taken a job and then claimed to be idle.
    pub(super) liars: FxHashSet<SiteId>,
    pub(super) next_widening: Time,
    pub(super) rescheduling: Rescheduling,
    pub(super) counts: Counts,
}

/// A job for which a site is being chosen.
pub(super) struct Submission {
    /// When its present search began. A load that is older is no answer to a REQUEST.
    pub(super) asked_at: Time,
    pub(super) has_sent_requests: bool,
    pub(super) has_widened: bool,
    pub(super) offers: Vec<Offer>,
}

#[derive(Default)]
pub(super) struct Rescheduling {
    /// When the next INFORM is due. A timer for any other time is stale.
    pub(super) due: Option<Time>,
    /// When a job last joined this site's queue or was moved out of it.
    pub(super) last_movement: Option<Time>,
    pub(super) informed: Vec<Candidate>,
    pub(super) accepts: Vec<Offer>,
}

#[derive(Default)]
pub(super) struct Counts {
    pub(super) requests: u64,
    pub(super) accepts: u64,
    pub(super) assigns: u64,
    pub(super) informs: u64,
    pub(super) rescheduled: u64,
    /// This site's jobs, each as often as it was submitted.
    pub(super) submitted: u64,
    pub(super) resubmitted: u64,
    /// The jobs that completed here, and the core-seconds that they used.
    pub(super) completed: u64,
    pub(super) core_seconds: f64,
}

impl Casp {
    pub(super) fn new(parameters: Parameters, cores: Cores) -> Self {
        Self {
            parameters,
            cores,
            submissions: FxHashMap::default(),
            promises: Promises::default(),
            liars: FxHashSet::default(),
            next_widening: Time::ZERO,
            rescheduling: Rescheduling::default(),
            counts: Counts::default(),
        }
    }

    /// An ACCEPT reserves nothing, so the ASSIGN says what the job was promised.
    pub(super) fn assign(
        &mut self,
        cx: &mut Context<'_>,
        job: Job<'_>,
        to: Offer,
        longest_wait: Span,
    ) -> Placement {
        let (name, trust) = (cx.roster().name(to.site), to.trust);
        cx.note(job.id(), format_args!("ASSIGN to {name}, trusted at {trust:.2}"));
        cx.attach(job.id(), Message::Assign { longest_wait });
        let arrival = cx.now() + cx.roster().latency(cx.here(), to.site);
        self.promises.add(to, job, cx.now(), arrival);
        self.counts.assigns += 1;
        Placement::Offer(to.site)
    }
}
