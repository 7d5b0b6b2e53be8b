//! HTCondor's flocking.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::amounts::Amounts;
use super::idle::IdleJobs;
use super::matching::{self, Lender, Talk};
use super::peers::{self, Cx, Cycle};
use crate::{
    Attempt, Candidate, Cores, Job, JobId, Lease, Placement, Reply, Scheduler, SchedulerContext,
    SiteId, Span,
};

/// How long an idle claim waits for its holder's answer, beyond the round trip.
const GRACE: Span = Span::from_secs(10);

/// As in HTCondor's flocking, jobs wait at home, and while some stay idle one more site is asked for
/// cores at each negotiation.
///
/// A site asks the others in their order, beginning with the one after itself, and starts over once
/// it has no idle job. Only jobs of one node flock. A site that is asked gives only cores on which a job can start at once. When
/// that job ends, its home keeps the claim on those cores for its next job, until the claim is too
/// old. A job that does not fit at home queues at the next site that it fits. A negotiation costs up
/// to three messages for each site that is asked, and none if nothing has changed.
///
/// It leaves out user priorities, and the preemption that they can cause. A site flocks as a whole,
/// where HTCondor keeps a level for each user. Jobs start at home by the site's own queue, without
/// waiting for a negotiation.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Flocking {
    /// The time between two negotiations, at least a second: `NEGOTIATOR_INTERVAL`.
    interval: Span,
    /// How many sites are added at each: `FLOCK_INCREMENT`.
    #[schemars(range(min = 1))]
    increment: u32,
    /// A claim that is this old takes no further job: `CLAIM_WORKLIFE`.
    claim_worklife: Span,
    #[serde(skip)]
    idle: IdleJobs,
    #[serde(skip)]
    lender: Lender,
    /// How many sites are being asked.
    #[serde(skip)]
    level: usize,
    #[serde(skip)]
    cycle: Cycle,
    /// The guests that were matched here, and become claims when they start.
    #[serde(skip)]
    matched: FxHashSet<JobId>,
    #[serde(skip)]
    has_new_jobs: bool,
    #[serde(skip)]
    has_new_room: bool,
}

impl Default for Flocking {
    fn default() -> Self {
        Self {
            interval: Span::from_secs(60),
            increment: 1,
            claim_worklife: Span::from_secs(1200),
            idle: IdleJobs::default(),
            lender: Lender::default(),
            level: 0,
            cycle: Cycle::default(),
            matched: FxHashSet::default(),
            has_new_jobs: false,
            has_new_room: false,
        }
    }
}

register!(
    scheduler,
    "flocking",
    Flocking,
    deployment = "Run HTCondor at every site. On each submit machine, list the other pools' central \
                  managers in `FLOCK_TO`. In each pool, list the other sites' submit machines in \
                  `FLOCK_FROM`, and let them authenticate."
);

/// A claim is named by the job that it was made for.
enum Message {
    Negotiation(Talk),
    /// The claim's job has ended, and it has these cores.
    Vacant(JobId, Cores),
    /// Goes along with the offer of the claim's next job.
    Reuse(JobId),
    Release(JobId),
}

impl From<Talk> for Message {
    fn from(talk: Talk) -> Self {
        Self::Negotiation(talk)
    }
}

const ANY: Cores = Cores(u32::MAX);

impl Flocking {
    fn is_asked(&self, cx: &SchedulerContext<Self>, site: SiteId) -> bool {
        let count = cx.roster().count();
        (site.index() + count - cx.here().index()) % count <= self.level
    }

    fn plan_negotiation(&mut self, cx: &mut SchedulerContext<Self>) {
        let can_ask_more = self.has_new_jobs || self.level + 1 < cx.roster().count();
        let is_borrowing = !self.idle.is_empty() && can_ask_more;
        if is_borrowing || self.has_new_room && self.lender.has_borrowers() {
            self.cycle.set(cx, self.interval, ());
        }
    }

    fn negotiate(&mut self, cx: &mut SchedulerContext<Self>, from: SiteId, talk: Talk) {
        match talk {
            Talk::Want(want) => self.lender.hear_want(from, want),
            Talk::Done(want) => self.lender.hear_done(from, want),
            Talk::Invite(status) if self.is_asked(cx, from) => {
                let suits = |cx: &Cx<_, _>, job: Job| peers::fits_one_node(cx, job, from);
                matching::answer(cx, &mut self.idle, from, status, (Amounts::UNLIMITED, suits));
            }
            Talk::Invite(_) => cx.send(from, Talk::Done(None).into()),
            Talk::Match => {}
        }
        self.lender.invite(cx, ANY);
    }

    fn reuse(&mut self, cx: &mut SchedulerContext<Self>, host: SiteId, claim: JobId, cores: Cores) {
        let next = self.idle.oldest_within(cx, cores, |job| cx.suits_pilot(job, claim, host));
        let Some(job) = next else { return cx.send(host, Message::Release(claim)) };
        self.idle.remove(job);
        cx.attach(job.id(), Message::Reuse(claim));
        cx.place(job.id(), Placement::Offer(host));
    }
}

impl Scheduler for Flocking {
    const USES_DISCOVERY: bool = false;
    type Message = Message;
    type Timer = ();

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        if self.idle.is_empty() {
            self.level = 0;
        }
        self.has_new_jobs = true;
        self.idle.place_on_one_node(cx, job)
    }

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        self.on_job(cx, job)
    }

    fn on_refused(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &Reply) -> Placement {
        self.idle.place_on_one_node(cx, job)
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        _: SiteId,
        terms: Option<Message>,
    ) -> bool {
        match terms {
            Some(Message::Reuse(claim)) => cx.admit_to_pilot(claim),
            Some(_) if !cx.starts_now(job) => false,
            Some(_) => {
                self.matched.insert(job.id());
                true
            }
            None => true,
        }
    }

    fn on_started(&mut self, cx: &mut SchedulerContext<Self>, job: Job) {
        self.idle.remove(job);
        if self.matched.remove(&job.id()) {
            let patience = cx.roster().latency(cx.here(), job.home()) * 2 + GRACE;
            let lease =
                Lease { first_idle: patience, next_idle: patience, retire: self.claim_worklife };
            cx.wrap_in_pilot(job.id(), lease);
        }
    }

    fn on_hosted(&mut self, _: &mut SchedulerContext<Self>, _: Job, _: &Attempt) {
        self.has_new_room = true;
    }

    fn on_change(&mut self, cx: &mut SchedulerContext<Self>) {
        for (claim, room) in cx.take_pilot_news() {
            if room == Cores(0) {
                self.has_new_room = true;
            } else {
                cx.send(cx.job(claim).home(), Message::Vacant(claim, room));
            }
        }
        self.plan_negotiation(cx);
    }

    fn on_timer(&mut self, cx: &mut SchedulerContext<Self>, (): ()) {
        self.cycle.has_rung();
        if !self.idle.is_empty() {
            let informed = if std::mem::take(&mut self.has_new_jobs) { 0 } else { self.level };
            self.level = (self.level + self.increment as usize).min(cx.roster().count() - 1);
            let pools = peers::in_order(cx).take(self.level).skip(informed);
            matching::advertise(cx, &self.idle, pools);
        }
        if std::mem::take(&mut self.has_new_room) {
            self.lender.begin_round();
            self.lender.invite(cx, ANY);
        }
        self.plan_negotiation(cx);
    }

    fn on_message(&mut self, cx: &mut SchedulerContext<Self>, from: SiteId, message: Message) {
        match message {
            Message::Negotiation(talk) => self.negotiate(cx, from, talk),
            Message::Vacant(claim, cores) => self.reuse(cx, from, claim, cores),
            Message::Release(claim) => cx.dismiss_pilot(claim),
            Message::Reuse(_) => {}
        }
    }

    fn on_unreachable(&mut self, cx: &mut SchedulerContext<Self>, peer: SiteId) {
        self.lender.hear_done(peer, None);
        self.lender.invite(cx, ANY);
    }

    fn on_reachable(&mut self, cx: &mut SchedulerContext<Self>, peer: SiteId) {
        if self.is_asked(cx, peer) {
            matching::advertise(cx, &self.idle, [peer]);
        }
    }
}
