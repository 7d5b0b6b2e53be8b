//! PBS's peer scheduling.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::amounts::Amounts;
use super::idle::IdleJobs;
use super::matching::{self, Lender, Talk};
use super::peers::{self, Cx, Cycle};
use crate::{
    Attempt, Candidate, Cores, Job, Placement, Reply, Scheduler, SchedulerContext, SiteId, Span,
};

/// As in PBS's peer scheduling, jobs wait at home, and in each of its cycles a site pulls those of the
/// others that it can start at once.
///
/// A site has a cycle when a job of its own comes, when a job ends there, and otherwise once in each
/// `scheduler_iteration`. Another site's submission starts none, so an idle site is slow to notice it.
/// The oldest job is pulled first, and arrays never are. A job that does not fit at home queues at the next
/// site that it fits. A job that waits costs a message for each site.
///
/// It leaves out the reservations that a host's backfilling may make for other sites' jobs, and the race
/// in which two schedulers pick one job. An evicted guest goes home, where PBS would keep it at its host.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct PeerScheduling {
    /// The longest time between two cycles, at least a second: the server's `scheduler_iteration`.
    scheduler_iteration: Span,
    #[serde(skip)]
    idle: IdleJobs,
    #[serde(skip)]
    lender: Lender,
    #[serde(skip)]
    iteration: Cycle,
    #[serde(skip)]
    has_new_jobs: bool,
    #[serde(skip)]
    is_cycle_due: bool,
}

impl Default for PeerScheduling {
    fn default() -> Self {
        Self {
            scheduler_iteration: Span::from_mins(10),
            idle: IdleJobs::default(),
            lender: Lender::default(),
            iteration: Cycle::default(),
            has_new_jobs: false,
            is_cycle_due: false,
        }
    }
}

register!(
    scheduler,
    "peer-scheduling",
    PeerScheduling,
    deployment = "In each site's `sched_config`, map the other sites' queues to a queue for guests \
                  with `peer_queue`. Make the other schedulers managers of each server, and set \
                  `flatuid`."
);

const ANY: Cores = Cores(u32::MAX);

impl PeerScheduling {
    fn submit(&mut self, cx: &SchedulerContext<Self>, job: Job) -> Placement {
        match peers::array_of(cx, job) {
            Some(_) => peers::here_or_first_that_fits(cx, job),
            None => self.idle.place(cx, job),
        }
    }

    fn cycle(&mut self, cx: &mut SchedulerContext<Self>) {
        if self.lender.has_borrowers() && cx.status().free > Cores(0) {
            self.lender.begin_round();
            self.lender.invite(cx, ANY);
        }
    }
}

impl Scheduler for PeerScheduling {
    const USES_DISCOVERY: bool = false;
    type Message = Talk;
    type Timer = ();

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        (self.has_new_jobs, self.is_cycle_due) = (true, true);
        self.submit(cx, job)
    }

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        self.on_job(cx, job)
    }

    fn on_refused(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &Reply) -> Placement {
        self.submit(cx, job)
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        _: SiteId,
        terms: Option<Talk>,
    ) -> bool {
        terms.is_none() || cx.starts_now(job)
    }

    fn on_started(&mut self, _: &mut SchedulerContext<Self>, job: Job) {
        self.idle.remove(job);
    }

    fn on_hosted(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &Attempt) {
        self.is_cycle_due = true;
    }

    fn on_change(&mut self, cx: &mut SchedulerContext<Self>) {
        if std::mem::take(&mut self.has_new_jobs) {
            matching::advertise(cx, &self.idle, peers::in_order(cx));
        }
        if std::mem::take(&mut self.is_cycle_due) {
            self.cycle(cx);
        }
    }

    fn on_timer(&mut self, cx: &mut SchedulerContext<Self>, (): ()) {
        self.iteration.has_rung();
        self.cycle(cx);
    }

    fn on_message(&mut self, cx: &mut SchedulerContext<Self>, from: SiteId, talk: Talk) {
        match talk {
            // This stands for what the next cycle would read in the other site's queue.
            Talk::Want(want) => {
                self.lender.note_want(from, want);
                self.iteration.set(cx, self.scheduler_iteration, ());
            }
            Talk::Done(want) => self.lender.hear_done(from, want),
            Talk::Invite(status) => {
                let limit = (Amounts::UNLIMITED, |_: &Cx<_, _>, _: Job| true);
                matching::answer(cx, &mut self.idle, from, status, limit);
            }
            Talk::Match => {}
        }
        self.lender.invite(cx, ANY);
    }

    fn on_unreachable(&mut self, cx: &mut SchedulerContext<Self>, peer: SiteId) {
        self.lender.hear_done(peer, None);
        self.lender.invite(cx, ANY);
    }

    fn on_reachable(&mut self, cx: &mut SchedulerContext<Self>, peer: SiteId) {
        matching::advertise(cx, &self.idle, [peer]);
    }
}
