//! Kueue's cohort of queues that borrow each other's quota.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::idle::IdleJobs;
use super::matching::{self, Lender, Talk};
use super::peers;
use crate::{
    Attempt, Candidate, Cores, Job, JobId, Placement, Reply, Scheduler, SchedulerContext, SiteId,
};

/// How far into its queue a site looks for jobs to reclaim cores for.
const DEPTH: usize = 100;

/// As in a cohort of Kueue, a site's cores are its quota. Its waiting jobs borrow the quota that
/// others leave unused, and it takes its own back from the borrowers that started last.
///
/// A job borrows only cores on which it can start at once, and the oldest job borrows first. A site
/// reclaims for a job only if its jobs, at home and away, then use no more than its quota. An evicted
/// job loses its work and waits at home again. A job that does not fit at home queues at the next
/// site that it fits. A job that waits costs a message for each site, so the time that a run takes
/// grows with the square of the sites.
///
/// Kueue shares one cluster, so a job can add up the unused quota of several queues; here it needs
/// all its cores at one site. It also leaves out flavors, priorities and fair sharing, and each site
/// keeps its own queue discipline.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
struct Cohort {
    /// The most that a site borrows, as a multiple of its own cores: `borrowingLimit`. There is no
    /// limit by default.
    #[schemars(range(min = 0.0))]
    borrowing_limit: Option<f64>,
    /// The most that a site lends, as a share of its cores: `lendingLimit`.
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
                  ClusterQueue with its cores as `nominalQuota`, the same `cohort`, and \
                  `preemption.reclaimWithinCohort: Any`."
);

/// Some jobs, and their cores in all.
#[derive(Clone, Default)]
struct Account {
    jobs: FxHashMap<JobId, Cores>,
    cores: Cores,
}

impl Account {
    fn add(&mut self, job: Job) {
        if self.jobs.insert(job.id(), job.cores()).is_none() {
            self.cores += job.cores();
        }
    }

    fn remove(&mut self, job: JobId) -> bool {
        self.jobs.remove(&job).inspect(|&cores| self.cores -= cores).is_some()
    }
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

fn share(cores: Cores, factor: f64) -> Cores {
    Cores((f64::from(cores.0) * factor) as u32)
}

impl Cohort {
    fn left_to_lend(&mut self, cx: &SchedulerContext<Self>) -> Cores {
        let Usage { lent, coming, .. } = &mut self.usage;
        coming.retain(|&job| cx.holds(job));
        let left = share(cx.site().cores, self.lending_limit) - lent.cores;
        coming.iter().fold(left, |left, &job| left - cx.job(job).cores())
    }

    fn left_to_borrow(&self, cx: &SchedulerContext<Self>) -> Cores {
        let limit = share(cx.site().cores, self.borrowing_limit.unwrap_or(f64::INFINITY));
        limit - self.usage.borrowed.cores
    }

    fn invite(&mut self, cx: &mut SchedulerContext<Self>) {
        let limit = self.left_to_lend(cx);
        self.lender.invite(cx, limit);
    }

    fn advertise(&self, cx: &mut SchedulerContext<Self>) {
        if self.idle.narrowest().is_some_and(|cores| cores <= self.left_to_borrow(cx)) {
            matching::advertise(cx, &self.idle, peers::in_order(cx));
        }
    }

    /// Starts one waiting job in place of borrowers, and gives whether it did.
    fn reclaim_once(&self, cx: &mut SchedulerContext<Self>) -> bool {
        let unused = cx.site().cores - self.usage.at_home.cores - self.usage.borrowed.cores;
        if !self.reclaim || self.usage.guests.is_empty() || unused == Cores(0) {
            return false;
        }
        let (here, free) = (cx.here(), cx.status().free);
        let is_owed = |job: &Job| job.home() == here && free < job.cores() && job.cores() <= unused;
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

    fn on_job(&mut self, cx: &mut SchedulerContext<Self>, job: Job) -> Placement {
        self.usage.borrowed.remove(job.id());
        self.has_new_jobs = true;
        self.idle.place(cx, job)
    }

    fn place(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &[Candidate]) -> Placement {
        self.on_job(cx, job)
    }

    fn on_refused(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &Reply) -> Placement {
        self.usage.borrowed.remove(job.id());
        self.idle.place(cx, job)
    }

    fn admit(
        &mut self,
        cx: &mut SchedulerContext<Self>,
        job: Job,
        _: SiteId,
        terms: Option<Talk>,
    ) -> bool {
        let admits =
            job.cores() <= self.left_to_lend(cx) && (terms.is_none() || cx.starts_now(job));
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
        if !self.usage.at_home.remove(job.id()) {
            self.usage.lent.remove(job.id());
            self.usage.guests.retain(|&guest| guest != job.id());
        }
        self.has_new_room = true;
    }

    fn on_outcome(&mut self, cx: &mut SchedulerContext<Self>, job: Job, _: &Attempt) {
        if self.usage.borrowed.remove(job.id()) {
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
                let limit = self.left_to_borrow(cx);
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
