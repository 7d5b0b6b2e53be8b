//! Kueue's cohort of queues that borrow each other's quota.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::amounts::Amounts;
use super::idle::IdleJobs;
use super::matching::{self, Lender, Talk};
use super::peers::{self, Cx};
use crate::{
    Attempt, Candidate, Cores, Job, JobId, Placement, Reply, Scheduler, SchedulerContext, SiteId,
};

/// How far into its queue a site looks for jobs to reclaim cores for.
const DEPTH: usize = 100;

/// As in a cohort of Kueue, a site's cores, GPUs and memory are its quota. Its waiting jobs borrow the quota that
/// others leave unused, and it takes its own back from the borrowers that started last.
///
/// A job borrows only cores on which it can start at once, and the oldest job borrows first. A site
/// reclaims for a job only if its jobs, at home and away, then use no more than its quota of each resource. An evicted
/// job loses its work and waits at home again. A job that does not fit at home queues at the next
/// site that it fits. A job that waits costs a message for each site, so the time that a run takes
/// grows with the square of the sites.
///
/// Kueue shares one cluster, so a job can add up the unused quota of several queues; here it needs
/// all its cores at one site. It also leaves out flavors, priorities and fair sharing, and each site
/// keeps its own queue discipline.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Cohort {
    /// The most that a site borrows, as a multiple of what it has of each resource: `borrowingLimit`. There is no
    /// limit by default.
    #[schemars(range(min = 0.0))]
    borrowing_limit: Option<f64>,
    /// The most that a site lends, as a share of each resource: `lendingLimit`.
    #[schemars(range(min = 0.0, max = 1.0))]
    lending_limit: f64,
    /// Whether an owner evicts borrowers: `reclaimWithinCohort: Any`. False is `Never`, which Kueue
    /// takes if the setting is left out.
    reclaim: bool,
    #[serde(skip)]
    idle: IdleJobs,
    #[serde(skip)]
    lender: Lender,
    #[serde(skip)]
    quota: Quota,
    #[serde(skip)]
    usage: Usage,
    #[serde(skip)]
    has_new_jobs: bool,
    #[serde(skip)]
    has_new_room: bool,
}

impl Default for Cohort {
    fn default() -> Self {
        Self {
            borrowing_limit: None,
            lending_limit: 1.0,
            reclaim: true,
            idle: IdleJobs::default(),
            lender: Lender::default(),
            quota: Quota::default(),
            usage: Usage::default(),
            has_new_jobs: false,
            has_new_room: false,
        }
    }
}

register!(
    scheduler,
    "cohort",
    Cohort,
    deployment = "Put the sites' nodes in one Kubernetes cluster with Kueue. Give each site a \
                  ClusterQueue with its resources as `nominalQuota`, the same `cohort`, and \
                  `preemption.reclaimWithinCohort: Any`."
);

/// Some jobs, and what they ask for in all.
#[derive(Clone, Default)]
struct Account {
    jobs: FxHashSet<JobId>,
    total: Amounts,
}

impl Account {
    fn add(&mut self, job: Job) {
        if self.jobs.insert(job.id()) {
            self.total = self.total + Amounts::of(job);
        }
    }

    fn remove(&mut self, job: Job) -> bool {
        let was_here = self.jobs.remove(&job.id());
        if was_here {
            self.total = self.total - Amounts::of(job);
        }
        was_here
    }
}

/// What a site has, and how much it may lend and borrow.
#[derive(Clone, Default)]
struct Quota {
    nominal: Amounts,
    lendable: Amounts,
    borrowable: Amounts,
}

#[derive(Clone, Default)]
struct Usage {
    at_home: Account,
    borrowed: Account,
    lent: Account,
    /// The guests that have been admitted and may not have started.
    coming: Vec<JobId>,
    /// The guests that run, in the order of their starts.
    guests: Vec<JobId>,
}

impl Cohort {
    fn left_to_lend(&mut self, cx: &SchedulerContext<Self>) -> Amounts {
        let Usage { lent, coming, .. } = &mut self.usage;
        coming.retain(|&job| cx.holds(job));
        coming
            .iter()
            .fold(self.quota.lendable - lent.total, |left, &job| left - Amounts::of(cx.job(job)))
    }

    fn left_to_borrow(&self) -> Amounts {
        self.quota.borrowable - self.usage.borrowed.total
    }

    fn invite(&mut self, cx: &mut SchedulerContext<Self>) {
        let limit = self.left_to_lend(cx).cores();
        self.lender.invite(cx, limit);
    }

    fn advertise(&self, cx: &mut SchedulerContext<Self>) {
        if self.idle.narrowest().is_some_and(|cores| cores <= self.left_to_borrow().cores()) {
            matching::advertise(cx, &self.idle, peers::in_order(cx));
        }
    }

    /// Starts one waiting job in place of borrowers, and gives whether it did.
    fn reclaim_once(&self, cx: &mut SchedulerContext<Self>) -> bool {
        let unused = self.quota.nominal - self.usage.at_home.total - self.usage.borrowed.total;
        if !self.reclaim || self.usage.guests.is_empty() || unused.cores() == Cores(0) {
            return false;
        }
        let (here, now, room) = (cx.here(), cx.now(), cx.status().without_queue());
        let is_owed =
            |&job: &Job| job.home() == here && !room.starts_now(job, now) && unused.covers(job);
        let owed: Vec<JobId> = cx.queue().take(DEPTH).filter(is_owed).map(Job::id).collect();
        if owed.is_empty() {
            return false;
        }
        let newest_first: Vec<JobId> = self.usage.guests.iter().rev().copied().collect();
        owed.into_iter().any(|job| cx.start_by_evicting(job, &newest_first))
    }
}

impl Scheduler for Cohort {
    const USES_DISCOVERY: bool = false;
    type Message = Talk;
    type Timer = ();

    fn on_start(&mut self, cx: &mut SchedulerContext<Self>) {
        let times = |factor| Amounts::of_site(cx.site(), factor);
        let borrowable = self.borrowing_limit.map_or(Amounts::UNLIMITED, times);
        self.quota = Quota { nominal: times(1.0), lendable: times(self.lending_limit), borrowable };
    }

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        self.usage.borrowed.remove(job);
        self.has_new_jobs = true;
        self.idle.place(cx, job)
    }

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        self.on_job(cx, job)
    }

    fn on_refused(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &Reply) -> Placement {
        self.usage.borrowed.remove(job);
        self.idle.place(cx, job)
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        _: SiteId,
        terms: Option<Talk>,
    ) -> bool {
        let admits = self.left_to_lend(cx).covers(job) && (terms.is_none() || cx.starts_now(job));
        if admits {
            self.usage.coming.push(job.id());
        }
        admits
    }

    fn on_started(&mut self, cx: &mut SchedulerContext<Self>, job: Job) {
        if job.home() == cx.here() {
            self.idle.remove(job);
            self.usage.at_home.add(job);
        } else {
            self.usage.lent.add(job);
            self.usage.guests.push(job.id());
        }
    }

    fn on_hosted(&mut self, _: &mut SchedulerContext<Self>, job: Job, _: &Attempt) {
        if !self.usage.at_home.remove(job) {
            self.usage.lent.remove(job);
            self.usage.guests.retain(|&guest| guest != job.id());
        }
        self.has_new_room = true;
    }

    fn on_outcome(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &Attempt) {
        if self.usage.borrowed.remove(job) {
            if self.borrowing_limit.is_some() {
                self.advertise(cx);
            }
            self.reclaim_once(cx);
        }
    }

    fn on_change(&mut self, cx: &mut SchedulerContext<Self>) {
        // A start is a change, so this is called again when the accounts are up to date.
        if self.reclaim_once(cx) {
            return;
        }
        if std::mem::take(&mut self.has_new_jobs) {
            self.advertise(cx);
        }
        if std::mem::take(&mut self.has_new_room)
            && self.lender.has_borrowers()
            && cx.status().free > Cores(0)
        {
            self.lender.begin_round();
            self.invite(cx);
        }
    }

    fn on_message(&mut self, cx: &mut SchedulerContext<Self>, from: SiteId, talk: Talk) {
        match talk {
            Talk::Want(want) => self.lender.hear_want(from, want),
            Talk::Done(want) => self.lender.hear_done(from, want),
            Talk::Invite(status) => {
                let limit = (self.left_to_borrow(), |_: &Cx<_, _>, _: Job| true);
                for job in matching::answer(cx, &mut self.idle, from, status, limit) {
                    self.usage.borrowed.add(job);
                }
            }
            Talk::Match => {}
        }
        self.invite(cx);
    }

    fn on_unreachable(&mut self, cx: &mut SchedulerContext<Self>, peer: SiteId) {
        self.lender.hear_done(peer, None);
        self.invite(cx);
    }

    fn on_reachable(&mut self, cx: &mut SchedulerContext<Self>, peer: SiteId) {
        matching::advertise(cx, &self.idle, [peer]);
    }
}
