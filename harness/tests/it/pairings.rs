//! Every scheduler with every paper's discovery policy, each in a world that needs that policy's own
//! mechanism, with the mechanism and without it.

use gridweave_core::{
    Fault, JobSpec, Options, Outcome, Policies, Policy, Role, Site, SiteId, Span, Time, World,
    WorldBuilder, catalog, simulate,
};
use gridweave_harness as _;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use serde_json::{Value, json};

use crate::support::gridweave;

const NONE: [&str; 0] = [];
const HOUR_S: u64 = 3600;
const DAY_S: u64 = 24 * HOUR_S;

fn sites(cores: &[u32], adjust: impl Fn(usize, &mut Site)) -> WorldBuilder {
    let mut world = World::builder();
    for (index, &cores) in cores.iter().enumerate() {
        let mut site = Site::new(format!("s{index}"), cores);
        adjust(index, &mut site);
        world.site(site);
    }
    world
}

/// Adds serial jobs of about an hour, of two services, that keep `busy_cores` busy in the span.
fn load(world: &mut WorldBuilder, home: usize, busy_cores: f64, from_s: u64, for_s: u64) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(from_s + home as u64);
    for nth in 0..(busy_cores * (for_s / HOUR_S) as f64) as usize {
        let submit = Time::from_secs(from_s + rng.random_range(0..for_s));
        let runtime = Span::from_secs(rng.random_range(HOUR_S / 2..3 * HOUR_S / 2));
        let mut job = JobSpec::new(SiteId::new(home), submit, runtime, 1);
        job.service = Some(["simulation", "analysis"][nth % 2]);
        world.job(job);
    }
}

/// The mean of `measure` over three seeds.
fn mean(
    world: &World,
    (scheduler, discovery): (&str, &str),
    parameters: &Value,
    measure: &impl Fn(&Outcome) -> f64,
) -> f64 {
    let parameters = parameters.as_object().unwrap();
    let policies = Policies::named(scheduler, discovery, "central").unwrap();
    let discovery = Policy::new(Role::Discovery, discovery).unwrap().with_all(parameters).unwrap();
    let policies = policies.with(discovery);
    let run = |seed| {
        let mut options = Options::seeded(seed);
        options.record_jobs = true;
        measure(&simulate(world, &policies, &options).unwrap())
    };
    (1..=3).map(run).sum::<f64>() / 3.0
}

/// The schedulers under which the mechanism does not cut `harm` by a quarter or more.
fn unhelped(
    world: &World,
    discovery: &str,
    settings: [Value; 2],
    harm: impl Fn(&Outcome) -> f64,
) -> Vec<&'static str> {
    // Other tests register broken schedulers under this crate's name.
    let shipped = catalog().unwrap().iter().filter(|info| info.package != env!("CARGO_PKG_NAME"));
    let schedulers = shipped.filter(|info| info.role == Role::Scheduler && info.uses_discovery);
    let is_helped = |scheduler: &str| {
        let [with, without] =
            settings.each_ref().map(|p| mean(world, (scheduler, discovery), p, &harm));
        println!("{scheduler} + {discovery}: {with:.3} with the mechanism, {without:.3} without");
        with < 0.75 * without
    };
    schedulers.map(|info| info.name).filter(|name| !is_helped(name)).collect()
}

/// Of the jobs that left home, the share for which `is_amiss(home, host)`.
fn share_of_moves(world: &World, outcome: &Outcome, is_amiss: fn(usize, usize) -> bool) -> f64 {
    let moves = (outcome.records.iter())
        .map(|record| (world.job(record.job).home().index(), record.site.index()))
        .filter(|(home, host)| home != host);
    moves.clone().filter(|&(home, host)| is_amiss(home, host)).count() as f64 / moves.count() as f64
}

#[test]
fn trust_keeps_jobs_from_sites_that_fail_them() {
    let mut world = sites(&[4; 8], |_, _| {});
    (0..2).for_each(|home| load(&mut world, home, 7.0, 0, DAY_S));
    // Several schedulers see through an overstated offer by themselves, so these sites only fail.
    (2..5).for_each(|liar| _ = world.fault(Fault::dishonest(SiteId::new(liar), false, 1.0)));
    let failures = |run: &Outcome| (run.metrics.jobs.resubmitted + run.metrics.jobs.failed) as f64;
    let settings = [json!({}), json!({"use_trust": false})];
    assert_eq!(unhelped(&world.build().unwrap(), "critical-friends", settings, failures), NONE);
}

#[test]
fn selection_keeps_free_riders_from_borrowing() {
    let mut world = sites(&[2; 32], |index, site| site.free_rider = index < 4);
    for (home, day) in (0..32).flat_map(|home| (0..12).map(move |day| (home, day))) {
        load(&mut world, home, 9.0, day * DAY_S + (home as u64 * 7 % 16) * 5400, 3 * HOUR_S);
    }
    let taken = |run: &Outcome| {
        let borrowed = run.metrics.sites.iter().map(|site| site.borrowed_core_s);
        borrowed.clone().take(4).sum::<f64>() / borrowed.sum::<f64>()
    };
    let settings = [1, 0].map(|r| json!({"neighbors": 6, "replace": r, "period": "12h"}));
    assert_eq!(unhelped(&world.build().unwrap(), "neighborhood", settings, taken), NONE);
}

/// Sites 0 to 3 are overloaded for half of each day, and sites 4 to 7 for the other half.
fn two_hemispheres(has_profiles: bool) -> World {
    let mut world = sites(&[4; 8], |index, site| {
        let hours = (0..24).map(|hour| if hour / 12 == index / 4 { 0.8 } else { 1.0 });
        site.availability = hours.filter(|_| has_profiles).collect();
    });
    for (home, day) in (0..8).flat_map(|home| (0..3).map(move |day| (home, day))) {
        load(&mut world, home, 5.0, day * DAY_S + (home as u64 / 4) * DAY_S / 2, DAY_S / 2);
    }
    world.build().unwrap()
}

#[test]
fn buddies_by_availability_send_jobs_to_the_other_hemisphere() {
    let world = two_hemispheres(true);
    let settings =
        ["balanced", "random"].map(|method| json!({"method": method, "rebuild_below": 0}));
    assert_eq!(unhelped(&world, "buddy", settings, |run| run.metrics.wait_s.mean), NONE);
}

#[test]
fn lending_gets_new_buddies_though_no_buddy_ever_refuses_it() {
    let world = two_hemispheres(false);
    let wait = |run: &Outcome| run.metrics.wait_s.mean;
    let [rebuilt, kept] = [json!({}), json!({"rebuild_below": 0})]
        .map(|parameters| mean(&world, ("lending", "buddy"), &parameters, &wait));
    assert!(rebuilt < kept / 2.0, "{rebuilt} against {kept}");
}

/// `clusters` proposes a site's own group for a job, and the group with the most room otherwise. A
/// scheduler may need only one of the two.
#[test]
fn clusters_keep_jobs_in_their_own_group_or_in_the_one_with_most_room() {
    let settings = || [2, 1].map(|groups| json!({"groups": groups}));
    // The first four sites are the other group.
    let unhelped_among = |cores: &[u32], overloaded: usize, busy_cores: f64| {
        let mut world = sites(cores, |_, _| {});
        (0..4).for_each(|home| load(&mut world, home, 1.2, 0, DAY_S));
        load(&mut world, overloaded, busy_cores, 0, DAY_S);
        let world = world.build().unwrap();
        let strays = |run: &Outcome| share_of_moves(&world, run, |_, host| host < 4);
        unhelped(&world, "clusters", settings(), strays)
    };
    let mut unhelped = unhelped_among(&[2, 2, 2, 2, 16, 16, 16], 4, 28.0);
    let by_own_group = unhelped_among(&[32, 32, 32, 32, 8, 8, 8], 6, 12.0);
    unhelped.retain(|scheduler| by_own_group.contains(scheduler));
    assert_eq!(unhelped, NONE);
}

#[test]
fn among_liars_the_schedulers_that_ask_for_peers_beat_going_alone() {
    let wait = |scheduler: &str| {
        let policies = ["--scheduler", scheduler, "--discovery", "critical-friends"];
        let run = gridweave(["run", "dishonest", "--format", "json"].iter().chain(&policies));
        run.json()["wait_s"]["mean"].as_f64().unwrap()
    };
    let alone = wait("local");
    for scheduler in ["nash", "work-stealing", "lending"] {
        assert!(wait(scheduler) < alone / 2.0, "{scheduler}");
    }
}
