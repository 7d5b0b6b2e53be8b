//! Putting a world together and checking it whole.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::bytes::Bytes;
use super::error::WorldError;
use super::fault::{Fault, FaultKind};
use super::gate::Gate;
use super::ids::{Cores, JobId, LockId, ServiceId, SiteId, UserId};
use super::job::{JobSpec, Needs, StoredJob};
use super::network::Network;
use super::request::Request;
use super::site::Site;
use super::time::{Span, Time};
use super::world::{Workload, World};
use super::{gate, licenses, travel};

/// Collects the parts of a [`World`]. Nothing is checked until [`build`](Self::build).
#[derive(Debug, Clone)]
pub struct WorldBuilder {
    sites: Vec<Site>,
    jobs: Vec<StoredJob>,
    needs: Vec<Needs>,
    needs_by_value: FxHashMap<Needs, u32>,
    /// The last request of a job that needed nothing else, whether it has run, and its needs. Most jobs of a
    /// log repeat it.
    last_request: Option<(Arc<Request>, bool, u32)>,
    /// By the positions of their jobs.
    gates: Vec<(usize, Gate)>,
    locks: Names,
    users: Names,
    services: Names,
    network: Network,
    faults: Vec<Fault>,
    resubmit_limit: u32,
    warm_up: Time,
    licenses: BTreeMap<String, u32>,
    seed: u64,
}

/// Numbers names in the order in which they first appear.
#[derive(Debug, Clone, Default)]
struct Names {
    in_order: Vec<String>,
    by_name: FxHashMap<String, usize>,
    /// Jobs come in runs of one user.
    last: usize,
}

impl Names {
    #[inline]
    fn index_of(&mut self, name: &str) -> usize {
        if self.in_order.get(self.last).is_none_or(|last| last != name) {
            self.last = self.by_name.get(name).copied().unwrap_or_else(|| {
                self.by_name.insert(name.to_owned(), self.in_order.len());
                self.in_order.push(name.to_owned());
                self.in_order.len() - 1
            });
        }
        self.last
    }
}

impl World {
    /// Starts an empty world.
    pub fn builder() -> WorldBuilder {
        WorldBuilder::new()
    }
}

impl WorldBuilder {
    fn new() -> Self {
        Self {
            sites: Vec::new(),
            jobs: Vec::new(),
            needs: vec![Needs::default()],
            needs_by_value: FxHashMap::default(),
            last_request: None,
            gates: Vec::new(),
            locks: Names::default(),
            users: Names::default(),
            services: Names::default(),
            network: Network::default(),
            faults: Vec::new(),
            resubmit_limit: 3,
            warm_up: Time::ZERO,
            licenses: BTreeMap::new(),
            seed: 1,
        }
    }

    /// Adds a site and gives its id.
    pub fn site(&mut self, mut site: Site) -> SiteId {
        if let Some(cluster) = site.cluster.as_ref().filter(|cluster| !cluster.nodes.is_empty()) {
            site.cores = cluster.cores();
        }
        self.sites.push(site);
        SiteId::new(self.sites.len() - 1)
    }

    /// Makes room for that many more jobs.
    pub fn reserve_jobs(&mut self, count: usize) -> &mut Self {
        self.jobs.reserve_exact(count.min(World::MAX_JOBS));
        self
    }

    /// Adds a job. Jobs may come in any order; those of one submit time keep the order given.
    #[inline(always)]
    pub fn job(&mut self, job: JobSpec<'_>) -> &mut Self {
        let is_plain = job.service.is_none()
            && job.tags.is_empty()
            && job.locks.is_empty()
            && job.gate.is_none();
        let needs = match (&job.request, &self.last_request) {
            _ if !is_plain => self.intern_needs(&job),
            (None, _) if !job.has_run => 0,
            (None, _) => self.intern_needs(&job),
            (Some(request), Some((last, has_run, needs)))
                if Arc::ptr_eq(request, last) && *has_run == job.has_run =>
            {
                *needs
            }
            (Some(request), _) => {
                let needs = self.intern_needs(&job);
                self.last_request = Some((request.clone(), job.has_run, needs));
                needs
            }
        };
        let user = job.user.map(|name| UserId::new(self.users.index_of(name)));
        if let Some(gate) = job.gate {
            self.gates.push((self.jobs.len(), *gate));
        }
        self.jobs.push(StoredJob {
            submit: job.submit,
            runtime: job.runtime,
            estimate: job.estimate,
            deadline: job.deadline.unwrap_or(Time::NEVER),
            home: job.home,
            cores: job.cores,
            user: user.unwrap_or(StoredJob::NO_USER),
            needs,
        });
        self
    }

    fn intern_needs(&mut self, job: &JobSpec<'_>) -> u32 {
        let mut needs = Needs {
            service: job.service.map(|name| ServiceId::new(self.services.index_of(name))),
            tags: job.tags.iter().map(|&tag| tag.to_owned()).collect(),
            locks: job.locks.iter().map(|name| LockId::new(self.locks.index_of(name))).collect(),
            request: job.request.clone(),
            has_gate: job.gate.is_some(),
            has_run: job.has_run,
            ..Needs::default()
        };
        needs.tags.sort_unstable();
        needs.tags.dedup();
        needs.locks.sort_unstable();
        needs.locks.dedup();
        self.intern(needs)
    }

    fn intern(&mut self, needs: Needs) -> u32 {
        *self.needs_by_value.entry(needs).or_insert_with_key(|needs| {
            self.needs.push(needs.clone());
            (self.needs.len() - 1) as u32
        })
    }

    /// Adds a license whose seats all sites share. A job that [asks](crate::Request::licenses) for it
    /// gets its seats from the mutex policy, as a lock.
    pub fn license(&mut self, name: impl Into<String>, seats: u32) -> &mut Self {
        self.licenses.insert(name.into(), seats);
        self
    }

    /// Sets the seed that draws the [movable](crate::Terms::movable) jobs; 1 by default.
    pub fn seed(&mut self, seed: u64) -> &mut Self {
        self.seed = seed;
        self
    }

    /// Sets the network.
    pub fn network(&mut self, network: Network) -> &mut Self {
        self.network = network;
        self
    }

    /// Adds a fault.
    pub fn fault(&mut self, mut fault: Fault) -> &mut Self {
        if let FaultKind::Partition(sites) = &mut fault.kind {
            sites.sort_unstable();
            sites.dedup();
        }
        self.faults.push(fault);
        self
    }

    /// Sets how often a job that was killed or failed is submitted again; 3 by default.
    pub fn resubmit_limit(&mut self, limit: u32) -> &mut Self {
        self.resubmit_limit = limit;
        self
    }

    /// Leaves the jobs submitted before `until` out of the metrics. They still run and are counted.
    pub fn warm_up(&mut self, until: Time) -> &mut Self {
        self.warm_up = until;
        self
    }

    /// Checks everything, and gives the world or the first thing that is wrong.
    pub fn build(mut self) -> Result<World, WorldError> {
        self.check_sites()?;
        self.check_network()?;
        self.check_faults()?;
        self.check_jobs()?;
        gate::check(&self.gates, self.jobs.len())?;
        if self.resubmit_limit > World::MAX_RESUBMITS {
            let problem = format!("must be at most 1,000, not {}", self.resubmit_limit);
            return Err(WorldError::new("the world", "resubmit_limit", problem));
        }
        self.faults.sort_by_key(|fault| fault.at);
        for (index, site) in self.sites.iter_mut().enumerate() {
            site.derive(SiteId::new(index), |name| {
                self.users.by_name.get(name).copied().map(UserId::new)
            });
        }
        self.bind_requests();
        let positions = sort_by_submit(&mut self.jobs);
        let mut workload = Workload {
            seats: Vec::new(),
            jobs: self.jobs,
            gates: gates_by_id(self.gates, &positions),
            positions,
            needs: self.needs,
            locks: self.locks.in_order,
            users: self.users.in_order,
            services: self.services.in_order,
        };
        licenses::bind(&self.licenses, &mut workload)?;
        let has_terms = travel::bind(&mut self.sites, &self.network, &mut workload, self.seed);
        Ok(World {
            has_terms,
            sites: self.sites.into(),
            workload: Arc::new(workload),
            network: self.network,
            faults: self.faults,
            resubmit_limit: self.resubmit_limit,
            warm_up: self.warm_up,
        })
    }

    /// Notes what each request means in this world, which depends on the sites.
    fn bind_requests(&mut self) {
        let clusters = || self.sites.iter().filter_map(|site| site.cluster.as_ref());
        let licenses: FxHashSet<String> = clusters()
            .flat_map(|cluster| cluster.licenses.keys().map(|name| name.to_ascii_lowercase()))
            .collect();
        if clusters().next().is_none() {
            return;
        }
        let mut bound = FxHashMap::default();
        for index in 0..self.jobs.len() {
            let StoredJob { needs, home, .. } = self.jobs[index];
            let has_nodes = !self.sites[home.index()].nodes().is_empty();
            self.jobs[index].needs = *bound.entry((needs, has_nodes)).or_insert_with(|| {
                let mut own = self.needs[needs as usize].clone();
                let Some(request) = &own.request else { return needs };
                own.needs_nodes = has_nodes && (request.gpus > 0 || !request.features.is_empty());
                own.site_licenses = request
                    .licenses
                    .clone()
                    .into_iter()
                    .filter(|(name, _)| licenses.contains(&name.to_ascii_lowercase()))
                    .collect();
                self.intern(own)
            });
        }
    }

    fn check_sites(&self) -> Result<(), WorldError> {
        let count = self.sites.len();
        if !(1..=World::MAX_SITES).contains(&count) {
            let problem = format!("must be given from 1 to 1,000,000 times, not {count}");
            return Err(WorldError::new("the world", "site", problem));
        }
        let mut names = FxHashSet::default();
        let mut total = Cores(0);
        for site in &self.sites {
            site.validate()?;
            let subject = format_args!("site {:?}", site.name);
            if !names.insert(&site.name) {
                return Err(WorldError::new(subject, "name", "is used by two sites"));
            }
            total += site.cores;
            if total > Site::MAX_CORES {
                let problem = format!("takes all sites above {} cores", Site::MAX_CORES);
                return Err(WorldError::new(subject, "cores", problem));
            }
        }
        Ok(())
    }

    fn check_network(&self) -> Result<(), WorldError> {
        let fail = |key, problem| Err(WorldError::new("the network", key, problem));
        let own = self.network.bandwidths().map(|(_, _, bandwidth)| bandwidth);
        if own
            .chain(self.network.bandwidth)
            .any(|bytes| !(Bytes(1)..=Bytes::LIMIT).contains(&bytes))
        {
            return fail("bandwidth", "must be more than 0 and at most 1024P a second");
        }
        let mut pairs = self.network.links.keys().chain(self.network.bandwidths.keys());
        if pairs.any(|(a, b)| a == b || b.index() >= self.sites.len()) {
            return fail("link", "must join two different sites of the world");
        }
        let Network { latency, jitter, detection, .. } = self.network;
        let links = self.network.links().map(|(_, _, latency)| ("link", latency));
        let spans = [("latency", latency), ("jitter", jitter), ("detection", detection)];
        match spans.into_iter().chain(links).find(|&(_, span)| span > Span::from_hours(24)) {
            Some((key, _)) => fail(key, "must be at most a day"),
            None => Ok(()),
        }
    }

    fn check_faults(&self) -> Result<(), WorldError> {
        for (index, fault) in self.faults.iter().enumerate() {
            let fail =
                |key, problem| Err(WorldError::new(format!("fault {}", index + 1), key, problem));
            if fault.at > Time::ZERO + Span::LIMIT {
                return fail("at", BEYOND_THE_LIMIT);
            }
            if fault.duration.is_zero() || fault.duration > Span::LIMIT {
                return fail("duration", "must be more than 0 and at most 1,000 years");
            }
            if fault.sites().iter().any(|site| site.index() >= self.sites.len()) {
                return fail("site", NO_SUCH_SITE);
            }
            match fault.kind {
                FaultKind::Partition(ref sites) if [0, self.sites.len()].contains(&sites.len()) => {
                    return fail("partition", "must name some of the sites, but not all");
                }
                FaultKind::Dishonest { failure_rate, .. }
                    if !(0.0..=1.0).contains(&failure_rate) =>
                {
                    return fail("failure_rate", "must be from 0 to 1");
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn check_jobs(&self) -> Result<(), WorldError> {
        if self.jobs.len() > World::MAX_JOBS {
            return Err(WorldError::new("the world", "job", "is given over 100,000,000 times"));
        }
        let faults: Vec<_> =
            self.needs.iter().map(|needs| needs.request.as_ref()?.fault()).collect();
        for (index, job) in self.jobs.iter().enumerate() {
            let (key, problem) = if job.home.index() >= self.sites.len() {
                ("site", NO_SUCH_SITE)
            } else if job.cores == Cores(0) {
                ("cores", "must be at least 1")
            } else if job.submit > Time::ZERO + Span::LIMIT {
                ("submit", BEYOND_THE_LIMIT)
            } else if job.runtime > Span::LIMIT {
                ("runtime", BEYOND_THE_LIMIT)
            } else if job.estimate > Span::LIMIT {
                ("estimate", BEYOND_THE_LIMIT)
            } else if let Some(fault) = faults[job.needs as usize] {
                fault
            } else {
                continue;
            };
            return Err(WorldError::new(format_args!("job {}", index + 1), key, problem));
        }
        Ok(())
    }
}

const BEYOND_THE_LIMIT: &str = "is beyond the limit of 1,000 years";
const NO_SUCH_SITE: &str = "names no site of the world";

/// The gates with every position replaced by its job's id.
fn gates_by_id(gates: Vec<(usize, Gate)>, positions: &[u32]) -> BTreeMap<JobId, Gate> {
    let mut ids = vec![0; if gates.is_empty() { 0 } else { positions.len() }];
    for (id, &position) in positions.iter().enumerate().take(ids.len()) {
        ids[position as usize] = id;
    }
    let id = |position: usize| ids.get(position).copied().unwrap_or(position);
    let renumber = |(position, mut gate): (usize, Gate)| {
        gate.after.iter_mut().for_each(|(other, _)| *other = id(*other));
        (JobId::new(id(position)), gate)
    };
    gates.into_iter().map(renumber).collect()
}

/// Sorts stably, and gives each job's position before the sort: nothing if no job moved.
fn sort_by_submit(jobs: &mut [StoredJob]) -> Vec<u32> {
    if jobs.is_sorted_by_key(|job| job.submit) {
        return Vec::new();
    }
    let mut positions: Vec<u32> = (0..jobs.len() as u32).collect();
    positions.sort_by_cached_key(|&position| jobs[position as usize].submit);
    // The permutation is applied in place, cycle by cycle, since jobs are most of a run's memory.
    let mut placed = vec![false; jobs.len()];
    for first in 0..jobs.len() {
        let mut index = first;
        while !std::mem::replace(&mut placed[index], true) {
            let source = positions[index] as usize;
            if source != first {
                jobs.swap(index, source);
            }
            index = source;
        }
    }
    positions
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn jobs_are_sorted_stably_and_remember_their_position(
            submits in prop::collection::vec(0..8u64, 0..40)
        ) {
            let mut builder = World::builder();
            let site = builder.site(Site::new("a", 1));
            for (position, &submit) in submits.iter().enumerate() {
                let runtime = Span::from_secs(position as u64);
                builder.job(JobSpec::new(site, Time::from_secs(submit), runtime, 1));
            }
            let world = builder.build().unwrap();
            let mut expected: Vec<usize> = (0..submits.len()).collect();
            expected.sort_by_key(|&position| submits[position]);
            for (job, position) in world.jobs().zip(expected) {
                prop_assert_eq!(world.position(job.id()), position);
                prop_assert_eq!(world.runtime(job.id()), Span::from_secs(position as u64));
            }
        }
    }

    #[test]
    fn an_error_names_the_site_the_key_and_the_range() {
        let mut builder = World::builder();
        let mut site = Site::new("north", 4);
        site.speed = 0.0;
        builder.site(site);
        assert_eq!(
            builder.build().unwrap_err().to_string(),
            "site \"north\": `speed` must be from 0.001 to 1000000, not 0.0"
        );
    }
}
