//! A world, but for its seed and load factor.

use std::collections::BTreeMap;

use gridweave_core::{Fault, Network, Policy, Site, Span, Time, World, WorldError};

use super::extra_cores::enlarged;
use super::sizing::ChosenSize;
use crate::scenario::workload::{Source, Submissions, Workloads, overestimated};

#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub(crate) platform: Platform,
    pub(crate) workloads: Workloads,
    /// A world that was built in code. It stands for every seed.
    pub(crate) built: Option<World>,
    /// Those at the top of the scenario, before `--set`.
    pub(crate) policies: Vec<Policy>,
    /// Of the sites that were given none.
    pub(crate) sizes: Vec<ChosenSize>,
    /// What its user should hear, one line each.
    pub(crate) notes: Vec<String>,
}

/// All of a world but its jobs. Every field is part of the fingerprint.
#[derive(Debug, Default)]
pub(crate) struct Platform {
    pub(crate) sites: Vec<Site>,
    pub(super) extra_cores: u32,
    pub(crate) network: Network,
    pub(super) faults: Vec<Fault>,
    /// The seats of the licenses that all sites share.
    pub(super) licenses: BTreeMap<String, u32>,
    pub(super) resubmit_limit: Option<u32>,
    pub(crate) warm_up: Span,
    /// How far the seed may move a submission.
    pub(crate) shake: Span,
    /// How many times its runtime the estimate of a job that has none may be.
    pub(super) overestimate: Option<f64>,
}

impl Plan {
    pub(crate) fn of_world(world: World) -> Self {
        let locks = world.jobs().flat_map(|job| job.locks());
        let platform = Platform {
            sites: world.sites().into(),
            extra_cores: 0,
            network: world.network().clone(),
            faults: world.faults().into(),
            licenses: locks
                .map(|&lock| (world.lock_name(lock).into(), world.seats(lock)))
                .collect(),
            resubmit_limit: Some(world.resubmit_limit()),
            warm_up: world.warm_up() - Time::ZERO,
            shake: Span::ZERO,
            overestimate: None,
        };
        Self { platform, built: Some(world), ..Self::default() }
    }

    pub(crate) fn world(&self, seed: u64, load_factor: f64) -> Result<World, WorldError> {
        if let Some(world) = &self.built {
            return Ok(world.clone());
        }
        let Self { platform, workloads, .. } = self;
        let scaled = |time: Time| Time::ZERO + (time - Time::ZERO).mul_f64(1.0 / load_factor);
        let mut world = World::builder();
        for site in enlarged(&platform.sites, platform.extra_cores) {
            world.site(site);
        }
        world.seed(seed);
        for (name, &seats) in &platform.licenses {
            world.license(name, seats);
        }
        for fault in &platform.faults {
            world.fault(fault.clone());
        }
        let end_of_warm_up = scaled(workloads.end_of_warm_up(platform.warm_up));
        world.network(platform.network.clone()).warm_up(end_of_warm_up);
        if let Some(limit) = platform.resubmit_limit {
            world.resubmit_limit(limit);
        }
        let generated: usize = workloads.sources.iter().map(Source::room_for_jobs).sum();
        world.reserve_jobs(workloads.fixed_jobs() + generated);
        let mut submissions = Submissions::default();
        if !platform.shake.is_zero() {
            workloads.each_fixed_job(&platform.sites, &platform.licenses, |job| {
                submissions.add(&job, scaled(job.submit));
            });
        }
        let mut shaken = submissions.shaken(platform.shake, end_of_warm_up, seed).into_iter();
        let mut position = 0;
        workloads.each_fixed_job(
            &platform.sites,
            &platform.licenses,
            #[inline(always)]
            |mut job| {
                let moved =
                    shaken.next().or_else(|| (load_factor != 1.0).then(|| scaled(job.submit)));
                if let Some(submit) = moved {
                    job.deadline = job.deadline.map(|at| submit + (at - job.submit));
                    if let Some(gate) = &mut job.gate {
                        gate.not_before = gate.not_before.map(|at| submit + (at - job.submit));
                    }
                    job.submit = submit;
                }
                if let Some(most) = platform.overestimate.filter(|_| job.estimate == job.runtime) {
                    job.estimate = overestimated(job.runtime, most, position);
                }
                position += 1;
                world.job(job);
            },
        );
        for source in &workloads.sources {
            source.generate(seed, load_factor, &platform.sites, &mut world);
        }
        world.build()
    }

    /// Whether the seed decides which jobs may move.
    pub(crate) fn draws_movable(&self) -> bool {
        self.built.is_none()
            && self.platform.sites.iter().any(|site| site.sharing.movable.fract() != 0.0)
    }

    pub(crate) fn has_locks(&self) -> bool {
        !self.platform.licenses.is_empty() || self.workloads.has_locks()
    }
}
