//! The plugins, on the engine.

mod conformance;
mod deadline_chain;
mod discovery;
mod experiment;

use gridweave_core::{
    JobSpec, Options, Outcome, Policies, Policy, Role, Site, SiteId, Span, Time, World,
    WorldBuilder, simulate,
};
use serde_json::Value;

/// A policy with the parameters of a JSON object.
fn policy(role: Role, name: &str, parameters: Value) -> Policy {
    let defaults = Policy::new(role, name).unwrap();
    let given = parameters.as_object().unwrap().iter();
    given.fold(defaults, |policy, (key, value)| policy.with(key, value.clone()).unwrap())
}

fn chain(parameters: Value) -> Policy {
    policy(Role::Scheduler, "deadline-chain", parameters)
}

fn buddy(parameters: Value) -> Policy {
    policy(Role::Discovery, "buddy", parameters)
}

fn run(world: &World, policies: impl IntoIterator<Item = Policy>) -> Outcome {
    let mut options = Options::default();
    options.record_jobs = true;
    simulate(world, &policies.into_iter().fold(Policies::default(), Policies::with), &options)
        .unwrap()
}

/// Sites of these sizes, which are alike in all else.
fn sites(cores: impl IntoIterator<Item = u32>) -> Vec<Site> {
    cores.into_iter().enumerate().map(|(nth, cores)| Site::new(format!("s{nth}"), cores)).collect()
}

fn federation(sites: impl IntoIterator<Item = Site>) -> WorldBuilder {
    let mut world = World::builder();
    sites.into_iter().for_each(|site| _ = world.site(site));
    world
}

/// A job for one core.
fn job(home: usize, submit_s: u64, runtime_s: u64) -> JobSpec<'static> {
    JobSpec::new(SiteId::new(home), Time::from_secs(submit_s), Span::from_secs(runtime_s), 1)
}

/// Where each job ran or was rejected.
fn hosts(outcome: &Outcome) -> Vec<usize> {
    outcome.records.iter().map(|record| record.site.index()).collect()
}
