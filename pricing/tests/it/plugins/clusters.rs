//! The `clusters` discovery.

use gridweave_core::{JobSpec, Network, Role, SiteId, Span, Time, World, WorldBuilder};
use serde_json::{Value, json};

use super::{hosted, policy, run, scheduler, site};

fn sites(cores: &[u32]) -> WorldBuilder {
    let mut world = World::builder();
    for (index, &cores) in cores.iter().enumerate() {
        world.site(site(&format!("s{index}"), cores, 1.0));
    }
    world
}

/// Where `least-wait` puts that many long jobs of site 0, submitted a minute apart.
fn spread(mut world: WorldBuilder, jobs: u64, cores: u32, parameters: Value) -> Vec<usize> {
    for minute in 0..jobs {
        let submit = Time::from_secs(60 * minute);
        world.job(JobSpec::new(SiteId::new(0), submit, Span::from_hours(9), cores));
    }
    let policies = scheduler("least-wait", json!({}));
    let policies = policies.with(policy(Role::Discovery, "clusters", parameters));
    hosted(&run(&world.build().unwrap(), &policies, 1))
}

#[test]
fn jobs_stay_among_like_sites_until_those_are_full() {
    assert_eq!(spread(sites(&[2, 64, 2, 64]), 4, 1, json!({})), [2, 0, 2, 0]);
    let counts = spread(sites(&[2, 64, 2, 64]), 10, 1, json!({}));
    assert_eq!((counts[0], counts[2], counts[1] + counts[3]), (2, 2, 6));
}

#[test]
fn equal_sites_are_grouped_by_latency() {
    let (mut world, mut network) = (sites(&[2; 4]), Network::with_latency(Span::from_millis(100)));
    for (a, b) in [(0, 3), (1, 2)] {
        network.set_link(SiteId::new(a), SiteId::new(b), Span::from_millis(1));
    }
    world.network(network);
    assert_eq!(spread(world, 4, 1, json!({"groups": 2})), [2, 0, 0, 2]);
}

#[test]
fn a_wide_job_finds_the_only_group_that_it_fits() {
    assert_eq!(spread(sites(&[2, 2, 8, 8, 64]), 3, 32, json!({"groups": 3})), [0, 0, 0, 0, 3]);
}

#[test]
fn the_search_widens_past_a_group_that_will_not_lend() {
    let mut world = sites(&[1, 8]);
    let mut miser = site("miser", 512, 1.0);
    miser.free_rider = true;
    world.site(miser);
    assert_eq!(spread(world, 1, 8, json!({"groups": 3})), [0, 1, 0]);
}
