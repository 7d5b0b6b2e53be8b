//! A checked, unchanging world.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::fault::Fault;
use super::gate::Gate;
use super::ids::{Cores, JobId, LockId, ServiceId, SiteId, UserId};
use super::job::{Job, JobSpec, Needs, StoredJob};
use super::network::Network;
use super::site::Site;
use super::time::{Span, Time};

/// Sites, their jobs, the network and the faults: everything about a run but its policies and seed.
///
/// A world never changes, so many runs can share one. A clone shares its jobs with the original.
/// Methods that take an id panic if it is not of this world.
#[derive(Debug, Clone)]
pub struct World {
    pub(super) sites: Arc<[Site]>,
    pub(super) workload: Arc<Workload>,
    pub(super) network: Network,
    pub(super) faults: Vec<Fault>,
    pub(super) resubmit_limit: u32,
    pub(super) warm_up: Time,
    pub(super) has_terms: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Workload {
    pub(super) jobs: Vec<StoredJob>,
    /// Each job's position in the order in which jobs were added. Empty if that is its id.
    pub(super) positions: Vec<u32>,
    pub(super) needs: Vec<Needs>,
    /// They name other jobs by the index of their id.
    pub(super) gates: BTreeMap<JobId, Gate>,
    pub(super) locks: Vec<String>,
    /// Those of each lock. Empty if the world has no licenses.
    pub(super) seats: Vec<u32>,
    pub(super) users: Vec<String>,
    pub(super) services: Vec<String>,
}

impl World {
    /// The most sites that a world may have.
    pub const MAX_SITES: usize = 1_000_000;
    /// The most jobs that a world may have.
    pub const MAX_JOBS: usize = 100_000_000;
    /// The highest resubmission limit.
    pub const MAX_RESUBMITS: u32 = 1000;

    /// Every site, in order of id.
    #[inline]
    pub fn sites(&self) -> &[Site] {
        &self.sites
    }

    /// One site.
    #[inline]
    pub fn site(&self, id: SiteId) -> &Site {
        &self.sites[id.index()]
    }

    /// The cores of all sites.
    pub fn cores(&self) -> Cores {
        self.sites.iter().fold(Cores(0), |total, site| total + site.cores)
    }

    /// Every job, in order of submit time.
    pub fn jobs(&self) -> impl ExactSizeIterator<Item = Job<'_>> + DoubleEndedIterator {
        (0..self.workload.jobs.len()).map(|index| self.job(JobId::new(index)))
    }

    /// One job.
    #[inline]
    pub fn job(&self, id: JobId) -> Job<'_> {
        let stored = &self.workload.jobs[id.index()];
        Job { id, stored, needs: &self.workload.needs[stored.needs as usize] }
    }

    /// A job's true runtime at speed 1.
    #[inline]
    pub fn runtime(&self, id: JobId) -> Span {
        self.workload.jobs[id.index()].runtime
    }

    /// How many jobs were added to the builder before this one: the key to the caller's own records.
    #[inline]
    pub fn position(&self, id: JobId) -> usize {
        self.workload.positions.get(id.index()).map_or(id.index(), |&position| position as usize)
    }

    /// A job as it was described, to add to another world. Its gate names other jobs by the index of
    /// their id, which is right if all jobs are added in order.
    pub fn job_spec(&self, id: JobId) -> JobSpec<'_> {
        let job = self.job(id);
        JobSpec {
            estimate: job.estimate(),
            deadline: job.deadline(),
            user: job.user().map(|user| self.user_name(user)),
            service: job.service().map(|service| self.service_name(service)),
            tags: job.tags().iter().map(String::as_str).collect(),
            locks: job.locks().iter().map(|&lock| self.lock_name(lock)).collect(),
            request: job.needs.request.clone(),
            has_run: job.needs.has_run,
            gate: self.workload.gates.get(&id).cloned().map(Box::new),
            ..JobSpec::new(job.home(), job.submit(), self.runtime(id), job.cores())
        }
    }

    /// How many different locks the jobs name. With none, the mutex policy cannot matter.
    pub fn lock_count(&self) -> usize {
        self.workload.locks.len()
    }

    /// The name of a lock.
    pub fn lock_name(&self, id: LockId) -> &str {
        &self.workload.locks[id.index()]
    }

    /// How many seats a lock has: one, unless it is a [license](crate::WorldBuilder::license).
    #[inline]
    pub fn seats(&self, lock: LockId) -> u32 {
        self.workload.seats.get(lock.index()).copied().unwrap_or(1)
    }

    pub(crate) fn lock_with_seats(&self) -> Option<LockId> {
        self.workload.seats.iter().position(|&seats| seats > 1).map(LockId::new)
    }

    /// Whether anything pins a job, limits a site's guests or makes moving cost time.
    #[inline]
    pub fn has_terms(&self) -> bool {
        self.has_terms
    }

    /// The name of a user.
    pub fn user_name(&self, id: UserId) -> &str {
        &self.workload.users[id.index()]
    }

    /// The name of a kind of service.
    pub fn service_name(&self, id: ServiceId) -> &str {
        &self.workload.services[id.index()]
    }

    /// The links between the sites.
    #[inline]
    pub fn network(&self) -> &Network {
        &self.network
    }

    /// Every fault, in order of its start.
    pub fn faults(&self) -> &[Fault] {
        &self.faults
    }

    /// How often a job that was killed or failed is submitted again.
    #[inline]
    pub fn resubmit_limit(&self) -> u32 {
        self.resubmit_limit
    }

    /// Jobs submitted before this are left out of the metrics.
    pub fn warm_up(&self) -> Time {
        self.warm_up
    }

    /// The same world with only these of its jobs, at their own times, and as long a warm-up. They do
    /// not wait for the other jobs. It is for the Python package, and no part of the API.
    #[doc(hidden)]
    pub fn window(&self, ids: std::ops::Range<usize>) -> Self {
        let Workload { jobs, needs, gates, locks, seats, users, services, .. } = &*self.workload;
        let within = |(job, gate): (&JobId, &Gate)| {
            let after = gate.after.iter().filter(|(other, _)| ids.contains(other));
            let after = after.map(|&(other, milestone)| (other - ids.start, milestone)).collect();
            (JobId::new(job.index() - ids.start), Gate { after, ..gate.clone() })
        };
        let workload = Workload {
            jobs: jobs[ids.clone()].to_vec(),
            positions: ids.clone().map(|id| self.position(JobId::new(id)) as u32).collect(),
            needs: needs.clone(),
            gates: gates.range(JobId::new(ids.start)..JobId::new(ids.end)).map(within).collect(),
            locks: locks.clone(),
            seats: seats.clone(),
            users: users.clone(),
            services: services.clone(),
        };
        let warm_up = self.warm_up + (jobs[ids.start].submit - jobs[0].submit);
        Self { workload: Arc::new(workload), warm_up, ..self.clone() }
    }

    /// The same world, in which the prices of all sites but one are other and in the reverse order.
    pub(crate) fn with_false_prices(&self, but: SiteId) -> Self {
        let mut sites = self.sites.to_vec();
        for (_, site) in sites.iter_mut().enumerate().filter(|&(index, _)| index != but.index()) {
            site.price = 7.0 / (1.0 + site.price);
        }
        Self { sites: sites.into(), ..self.clone() }
    }

    #[inline]
    pub(crate) fn stored_jobs(&self) -> &[StoredJob] {
        &self.workload.jobs
    }

    pub(crate) fn has_requests(&self) -> bool {
        self.workload.needs.iter().any(|needs| needs.request.is_some())
    }

    pub(crate) fn gates(&self) -> &BTreeMap<JobId, Gate> {
        &self.workload.gates
    }

    /// A job of a queue's own keeping, which need not be one of this world's.
    #[inline]
    pub(crate) fn job_from<'a>(&'a self, id: JobId, stored: &'a StoredJob) -> Job<'a> {
        Job { id, stored, needs: &self.workload.needs[stored.needs as usize] }
    }
}
