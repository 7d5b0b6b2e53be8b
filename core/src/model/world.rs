//! A checked, unchanging world.

use std::sync::Arc;

use super::fault::Fault;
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
}

#[derive(Debug, Clone)]
pub(super) struct Workload {
    pub(super) jobs: Vec<StoredJob>,
    /// Each job's position in the order in which jobs were added. Empty if that is its id.
    pub(super) positions: Vec<u32>,
    pub(super) needs: Vec<Needs>,
    pub(super) locks: Vec<String>,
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

    /// A job as it was described, to add to another world.
    pub fn job_spec(&self, id: JobId) -> JobSpec<'_> {
        let job = self.job(id);
        JobSpec {
            estimate: job.estimate(),
            deadline: job.deadline(),
            user: job.user().map(|user| self.user_name(user)),
            service: job.service().map(|service| self.service_name(service)),
            tags: job.tags().iter().map(String::as_str).collect(),
            locks: job.locks().iter().map(|&lock| self.lock_name(lock)).collect(),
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

    /// The same jobs on one machine that has all the cores and all the tags, and no faults.
    ///
    /// Its speed, price and availability are the sites' means, weighted by cores. Its queue is
    /// served as the first site's is.
    pub fn pooled(&self) -> Self {
        let cores = self.cores();
        let mean = |value: &dyn Fn(&Site) -> f64| {
            let weighted = self.sites.iter().map(|site| value(site) * f64::from(site.cores.0));
            weighted.sum::<f64>() / f64::from(cores.0)
        };
        let mut pool = Site::new("pooled", cores);
        pool.speed = mean(&|site| site.speed);
        pool.price = mean(&|site| site.price);
        pool.queue = self.sites[0].queue;
        pool.tags = self.sites.iter().flat_map(|site| site.tags.iter().cloned()).collect();
        if self.sites.iter().any(|site| !site.availability.is_empty()) {
            let hours = (0..168).map(|hour| Time::ZERO + Span::from_hours(hour));
            let share = |hour| mean(&|site| site.speed * site.availability_at(hour)) / pool.speed;
            pool.availability = hours.map(share).collect();
        }
        let mut workload = Workload::clone(&self.workload);
        for job in &mut workload.jobs {
            job.home = SiteId::new(0);
        }
        Self {
            sites: Arc::new([pool]),
            workload: Arc::new(workload),
            network: Network::default(),
            faults: Vec::new(),
            ..*self
        }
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

    /// For each entry of the jobs' needs, the cores of the widest site that meets it.
    pub(crate) fn widest_site_by_needs(&self) -> Vec<Cores> {
        let mut sites: Vec<&Site> = self.sites.iter().collect();
        sites.sort_by_key(|site| std::cmp::Reverse(site.cores));
        let widest = |needs: &Needs| sites.iter().find(|site| needs.are_met_by(site)).copied();
        self.workload
            .needs
            .iter()
            .map(|needs| widest(needs).map_or(Cores(0), |s| s.cores))
            .collect()
    }
}
