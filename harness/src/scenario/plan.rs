//! A world, but for its seed and load factor.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use gridweave_core::{Fault, JobSpec, Network, Site, SiteId, Span, Time, World, WorldError};

use super::dating::SiteDates;
use super::enlarging;
use super::generator::Source;
use super::holds::Hold;
use super::inline::JobTable;
use super::replay::Replay;
use super::results::RecordedWaits;
use crate::logs::Log;

/// Jobs enter a world in a fixed order: the logs, the `[[job]]` tables, then the generators.
#[derive(Debug)]
pub(super) struct Plan {
    pub(super) sites: Vec<Site>,
    /// One for each log.
    pub(super) replays: Vec<Replay>,
    /// Shared with the variants of the scenario.
    pub(super) logs: Arc<[Log]>,
    pub(super) inline: Vec<(SiteId, JobTable)>,
    pub(super) sources: Vec<Source>,
    pub(super) network: Network,
    pub(super) faults: Vec<Fault>,
    pub(super) resubmit_limit: Option<u32>,
    pub(super) warm_up: Span,
    /// The seats of the licenses that all sites share.
    pub(super) licenses: BTreeMap<String, u32>,
    pub(super) dates: SiteDates,
    pub(super) extra_cores: u32,
    /// Those of the first sites.
    pub(super) holds: Vec<Option<Hold>>,
    /// A world that was built in code. It stands for every seed.
    pub(super) built: Option<World>,
}

/// What results call a job.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct JobLabel<'a> {
    pub(crate) workload: &'a str,
    pub(crate) id: String,
}

impl fmt::Display for JobLabel<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.workload, self.id)
    }
}

impl Plan {
    pub(super) fn world(&self, seed: u64, load_factor: f64) -> Result<World, WorldError> {
        if let Some(world) = &self.built {
            return Ok(world.clone());
        }
        let scaled = |time: Time| Time::ZERO + (time - Time::ZERO).mul_f64(1.0 / load_factor);
        let mut world = World::builder();
        for site in enlarging::enlarged(&self.sites, self.extra_cores) {
            world.site(site);
        }
        world.seed(seed);
        for (name, &seats) in &self.licenses {
            world.license(name, seats);
        }
        for fault in &self.faults {
            world.fault(fault.clone());
        }
        world.network(self.network.clone()).warm_up(scaled(self.end_of_warm_up()));
        if let Some(limit) = self.resubmit_limit {
            world.resubmit_limit(limit);
        }
        let generated: usize = self.sources.iter().map(Source::room_for_jobs).sum();
        world.reserve_jobs(self.count_given_jobs() + generated);
        self.each_given_job(
            #[inline(always)]
            |mut job| {
                if load_factor != 1.0 {
                    job.deadline = job.deadline.map(|at| scaled(job.submit) + (at - job.submit));
                    if let Some(gate) = &mut job.gate {
                        gate.not_before =
                            gate.not_before.map(|at| scaled(job.submit) + (at - job.submit));
                    }
                    job.submit = scaled(job.submit);
                }
                world.job(job);
            },
        );
        for source in &self.sources {
            source.generate(seed, load_factor, &self.sites, &mut world);
        }
        world.build()
    }

    fn replayed(&self) -> impl Iterator<Item = (&Replay, &Log)> {
        self.replays.iter().zip(self.logs.iter())
    }

    /// The jobs that no seed decides.
    #[inline]
    pub(super) fn each_given_job(&self, mut take: impl FnMut(JobSpec<'_>)) {
        let mut position = 0;
        for (replay, log) in self.replayed() {
            for index in 0..log.jobs().len() {
                let mut job = replay.job(log, log.job(index), &self.sites, &self.licenses);
                if let Some(Some(hold)) = self.holds.get(job.home.index()) {
                    hold.apply(&mut job, position);
                }
                take(job);
                position += 1;
            }
        }
        self.inline.iter().for_each(|(home, job)| take(job.spec(*home)));
        if let Some(world) = &self.built {
            world.jobs().for_each(|job| take(world.job_spec(job.id())));
        }
    }

    /// How many of those there are.
    pub(super) fn count_given_jobs(&self) -> usize {
        let logged: usize = self.logs.iter().map(|log| log.jobs().len()).sum();
        logged + self.inline.len() + self.built.as_ref().map_or(0, |world| world.jobs().len())
    }

    /// Whether the seed decides which jobs may move.
    pub(super) fn draws_movable(&self) -> bool {
        self.built.is_none() && self.sites.iter().any(|site| site.sharing.movable.fract() != 0.0)
    }

    pub(super) fn has_locks(&self) -> bool {
        !self.licenses.is_empty()
            || self.sources.iter().any(Source::has_locks)
            || self.logs.iter().any(Log::has_locks)
            || self.inline.iter().any(|(home, job)| !job.spec(*home).locks.is_empty())
            || self.built.iter().flat_map(World::jobs).any(|job| !job.locks().is_empty())
    }

    /// Whether two jobs may have the same id.
    pub(super) fn has_several_workloads(&self) -> bool {
        self.logs.len() + self.inline.len().min(1) + self.sources.len().min(1) > 1
    }

    /// At a load factor of 1.
    fn end_of_warm_up(&self) -> Time {
        if self.warm_up.is_zero() {
            return Time::ZERO;
        }
        let logs = self.replayed().map(|(replay, log)| replay.time(log.first_submit()));
        let inline = self.inline.iter().map(|(home, job)| job.spec(*home).submit);
        let sources = self.sources.iter().map(|source| Time::ZERO + source.start());
        logs.chain(inline).chain(sources).min().unwrap_or_default() + self.warm_up
    }

    /// The label of the job at that [`World::position`].
    pub(super) fn label(&self, mut position: usize) -> JobLabel<'_> {
        for (replay, log) in self.replayed() {
            if position < log.jobs().len() {
                return JobLabel { workload: &replay.name, id: log.job(position).id().to_string() };
            }
            position -= log.jobs().len();
        }
        let (workload, id) = match self.inline.get(position) {
            Some((_, JobTable { id: Some(id), .. })) => ("inline", id.to_string()),
            Some(_) => ("inline", (position + 1).to_string()),
            None => ("generated", (position - self.inline.len() + 1).to_string()),
        };
        JobLabel { workload, id }
    }

    pub(super) fn recorded_waits(&self) -> Option<RecordedWaits> {
        let start = self.end_of_warm_up();
        let mut by_site = vec![(0_u64, 0.0); self.sites.len()];
        for (replay, log) in self.replayed() {
            for job in log.jobs() {
                if let Some(wait) = job.recorded_wait()
                    && replay.time(job.submit()) >= start
                {
                    let (jobs, total) = &mut by_site[replay.homes[job.site()].index()];
                    *jobs += 1;
                    *total += wait.as_secs_f64();
                }
            }
        }
        let mean = |&(jobs, total): &(u64, f64)| (jobs > 0).then(|| total / jobs as f64);
        let all = by_site.iter().fold((0, 0.0), |all, site| (all.0 + site.0, all.1 + site.1));
        Some(RecordedWaits {
            jobs: all.0,
            mean: mean(&all)?,
            sites: by_site.iter().map(mean).collect(),
        })
    }
}
