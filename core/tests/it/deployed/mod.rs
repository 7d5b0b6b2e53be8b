//! The policies of deployed systems, against schedules worked by hand and against a real Slurm.
//!
//! A message takes a second, and a broken link is noticed after five.

mod cohort;
mod copies;
mod earliest_start;
mod flocking;
mod on_clusters;
mod peer_scheduling;
mod pilots;
mod real_slurm;
mod what_moves;

use std::sync::Arc;

use gridweave_core::*;

use crate::support::{policy, recording};

/// Sites named a, b, c... with these cores, each as `change` leaves it.
fn sites_with(cores: &[u32], change: impl Fn(SiteId, &mut Site)) -> WorldBuilder {
    let mut world = World::builder();
    for (index, (name, &cores)) in ('a'..).zip(cores).enumerate() {
        let mut site = Site::new(name, cores);
        change(SiteId::new(index), &mut site);
        world.site(site);
    }
    world.network(Network::with_latency(Span::from_secs(1)));
    world
}

fn asking(mut job: JobSpec<'static>, change: impl FnOnce(&mut Request)) -> JobSpec<'static> {
    change(Arc::make_mut(job.request.get_or_insert_default()));
    job
}

fn pinned(job: JobSpec<'static>) -> JobSpec<'static> {
    asking(job, |request| request.movable = Some(false))
}

/// Runs a scheduler with one parameter set.
fn run_with(world: &WorldBuilder, name: &str, key: &str, value: serde_json::Value) -> Outcome {
    let policies = Policies::default().with(policy(name).with(key, value).unwrap());
    simulate(&world.clone().build().unwrap(), &policies, &recording(1)).unwrap()
}

#[test]
fn six_policies_say_how_a_real_system_switches_them_on() {
    let deployed = catalog().unwrap().iter().filter(|info| info.deployment().is_some());
    let names: Vec<_> = deployed.map(|info| info.name).collect();
    assert_eq!(
        names,
        ["cohort", "earliest-start", "flocking", "peer-scheduling", "pilots", "slurm-federation"]
    );
}

macro_rules! conforms {
    ($($test:ident: $name:literal),*) => {$(
        #[test]
        fn $test() {
            conformance::assert_conforms(policy($name), 1000);
        }
    )*};
}

conforms!(
    cohort_conforms: "cohort",
    earliest_start_conforms: "earliest-start",
    flocking_conforms: "flocking",
    peer_scheduling_conforms: "peer-scheduling",
    pilots_conform: "pilots",
    slurm_federation_conforms: "slurm-federation"
);
