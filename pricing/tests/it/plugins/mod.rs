//! The plugins in the engine.

mod clusters;
mod conformance;
mod formulas;
mod schedulers;
mod terms;

use gridweave_core::{
    JobSpec, Options, Outcome, Policies, Policy, Role, Site, SiteId, Span, Time, World,
    WorldBuilder, simulate,
};
use rand::RngExt;
use rand::rngs::Xoshiro256PlusPlus;
use serde_json::Value;

/// `name` with `parameters`, which is a JSON object.
fn policy(role: Role, name: &str, parameters: Value) -> Policy {
    let parameters = parameters.as_object().unwrap().iter();
    parameters.fold(Policy::new(role, name).unwrap(), |policy, (key, value)| {
        policy.with(key, value.clone()).unwrap()
    })
}

/// A scheduler with `directory`.
fn scheduler(name: &str, parameters: Value) -> Policies {
    Policies::default().with(policy(Role::Scheduler, name, parameters))
}

fn run(world: &World, policies: &Policies, seed: u64) -> Outcome {
    let mut options = Options::seeded(seed);
    options.record_jobs = true;
    simulate(world, policies, &options).unwrap()
}

fn site(name: &str, cores: u32, price: f64) -> Site {
    let mut site = Site::new(name, cores);
    site.price = price;
    site
}

/// Adds one-core jobs with Poisson arrivals at `rate` and exponential runtimes of mean `runtime`,
/// all in seconds.
fn stream(
    world: &mut WorldBuilder,
    home: SiteId,
    (rate, runtime): (f64, f64),
    during: std::ops::Range<f64>,
    rng: &mut Xoshiro256PlusPlus,
) {
    let mut exponential = |mean: f64| -mean * libm::log(1.0 - rng.random::<f64>());
    let mut time = during.start + exponential(1.0 / rate);
    while time < during.end {
        let runtime = Span::from_secs_f64(exponential(runtime));
        world.job(JobSpec::new(home, Time::from_secs_f64(time), runtime, 1));
        time += exponential(1.0 / rate);
    }
}

/// How many jobs ended at each site.
fn hosted(outcome: &Outcome) -> Vec<usize> {
    let mut counts = vec![0; outcome.metrics.sites.len()];
    outcome.records.iter().for_each(|record| counts[record.site.index()] += 1);
    counts
}
