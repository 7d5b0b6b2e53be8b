//! The two policies, in whole simulations.

mod conformance;
mod federation;
mod lending;
mod neighborhood;

use gridweave_core::{
    JobSpec, Options, Outcome, Policies, Role, Site, SiteId, Span, Time, World, WorldBuilder,
    simulate,
};
use rand::RngExt;
use serde_json::Value;

use crate::rng;

const HOUR: u64 = 3600;

/// A world under construction, with times in seconds.
struct Grid {
    builder: WorldBuilder,
}

impl Grid {
    /// Sites of these sizes, named by their numbers.
    fn of(cores: &[u32]) -> Self {
        Self::with(cores, |_, _| {})
    }

    fn with(cores: &[u32], adjust: impl Fn(usize, &mut Site)) -> Self {
        let mut builder = World::builder();
        for (index, &cores) in cores.iter().enumerate() {
            let mut site = Site::new(index.to_string(), cores);
            adjust(index, &mut site);
            builder.site(site);
        }
        Self { builder }
    }

    /// Adds `count` equal jobs.
    fn jobs(&mut self, count: usize, home: usize, submit: u64, runtime: u64, cores: u32) {
        for _ in 0..count {
            self.builder.job(job(home, submit, runtime, cores));
        }
    }

    /// Gives each of the first `sites` a burst of `count` serial jobs of about ten minutes, at a
    /// random time in each span of `every` seconds up to `until`.
    fn bursts(&mut self, sites: usize, count: usize, every: u64, until: u64, seed: u64) {
        let mut rng = rng(seed);
        for home in 0..sites {
            for start in (0..until).step_by(every as usize) {
                let submit = start + rng.random_range(0..every);
                for _ in 0..count {
                    self.jobs(1, home, submit, rng.random_range(300..900), 1);
                }
            }
        }
    }

    fn build(self) -> World {
        self.builder.build().unwrap()
    }
}

fn job(home: usize, submit: u64, runtime: u64, cores: u32) -> JobSpec<'static> {
    JobSpec::new(SiteId::new(home), Time::from_secs(submit), Span::from_secs(runtime), cores)
}

/// `scheduler` with `neighborhood`, each with those of the `parameters` that it has.
fn policies(scheduler: &str, parameters: &Value) -> Policies {
    let mut policies = Policies::named(scheduler, "neighborhood", "central").unwrap();
    for (key, value) in parameters.as_object().unwrap() {
        let is_schedulers =
            policies.get(Role::Scheduler).info().parameters.iter().any(|p| p.name == *key);
        let role = if is_schedulers { Role::Scheduler } else { Role::Discovery };
        policies.set(policies.get(role).with(key, value.clone()).unwrap());
    }
    policies
}

fn run_with(world: &World, policies: &Policies, seed: u64) -> Outcome {
    let mut options = Options::seeded(seed);
    options.record_jobs = true;
    simulate(world, policies, &options).unwrap()
}

/// Runs `lending` with `neighborhood`.
fn run(world: &World, parameters: Value) -> Outcome {
    run_with(world, &policies("lending", &parameters), 1)
}

/// The sites that ran the jobs of `home` that started within `seconds`, one for each job.
fn hosts(
    world: &World,
    outcome: &Outcome,
    home: usize,
    seconds: std::ops::Range<u64>,
) -> Vec<usize> {
    let span = Time::from_secs(seconds.start)..Time::from_secs(seconds.end);
    (outcome.records.iter())
        .filter(|record| {
            world.job(record.job).home().index() == home && span.contains(&record.start)
        })
        .map(|record| record.site.index())
        .collect()
}

fn count(hosts: &[usize], site: usize) -> usize {
    hosts.iter().filter(|&&host| host == site).count()
}
