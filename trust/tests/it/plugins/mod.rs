//! The two plugins on the real engine.

mod casp;
mod conformance;
mod critical_friends;
mod together;

use gridweave_core::{
    JobSpec, Options, Outcome, Policies, Policy, Role, Site, SiteId, Span, Time, World,
    WorldBuilder, simulate,
};
use serde_json::Value;

const A: SiteId = SiteId::new(0);
const B: SiteId = SiteId::new(1);
const C: SiteId = SiteId::new(2);
const D: SiteId = SiteId::new(3);

fn policy(role: Role, name: &str, parameters: Value) -> Policy {
    Policy::new(role, name).unwrap().with_all(parameters.as_object().unwrap()).unwrap()
}

fn casp(parameters: Value) -> Policy {
    policy(Role::Scheduler, "casp", parameters)
}

fn friends(parameters: Value) -> Policy {
    policy(Role::Discovery, "critical-friends", parameters)
}

/// Sites of those sizes, named `s0`, `s1` and so on.
fn sites(cores: &[u32]) -> WorldBuilder {
    sites_with(cores, |_, _| {})
}

fn sites_with(cores: &[u32], change: impl Fn(SiteId, &mut Site)) -> WorldBuilder {
    let mut builder = World::builder();
    for (index, &cores) in cores.iter().enumerate() {
        let mut site = Site::new(format!("s{index}"), cores);
        change(SiteId::new(index), &mut site);
        builder.site(site);
    }
    builder
}

fn job(home: SiteId, submit_s: u64, runtime_s: u64, cores: u32) -> JobSpec<'static> {
    JobSpec::new(home, Time::from_secs(submit_s), Span::from_secs(runtime_s), cores)
}

fn run(world: &WorldBuilder, scheduler: Policy, discovery: Policy) -> Outcome {
    run_seeded(world, scheduler, discovery, 1)
}

fn run_seeded(world: &WorldBuilder, scheduler: Policy, discovery: Policy, seed: u64) -> Outcome {
    let mut options = Options::seeded(seed);
    options.record_jobs = true;
    let policies = Policies::default().with(scheduler).with(discovery);
    simulate(&world.clone().build().unwrap(), &policies, &options).unwrap()
}

fn metrics<const N: usize>(outcome: &Outcome, names: [&str; N]) -> [f64; N] {
    names.map(|name| outcome.metrics.policy_metrics[name])
}

/// Where each job last ran.
fn hosts(outcome: &Outcome) -> Vec<SiteId> {
    outcome.records.iter().map(|record| record.site).collect()
}
