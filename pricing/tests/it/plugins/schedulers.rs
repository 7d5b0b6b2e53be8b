//! What the five schedulers do for a federation.

use gridweave_core::{
    Fault, JobSpec, Policy, Role, Site, SiteId, Span, Time, World, WorldBuilder, conformance,
};
use gridweave_pricing::Scheme;
use gridweave_pricing::bargaining::Rules;
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use serde_json::json;

use super::{hosted, run, scheduler, site, stream};

const HOUR: f64 = 3600.0;

fn federation(sites: impl IntoIterator<Item = Site>) -> (WorldBuilder, Xoshiro256PlusPlus) {
    let mut world = World::builder();
    for site in sites {
        world.site(site);
    }
    (world, Xoshiro256PlusPlus::seed_from_u64(1))
}

/// Four sites of 32 cores. Each in turn gets 1.5 times its capacity for six hours, and 0.3 else.
fn overloaded_in_turn(prices: [f64; 4]) -> World {
    let sites = ["a", "b", "c", "d"].into_iter().zip(prices).map(|(name, p)| site(name, 32, p));
    let (mut world, mut rng) = federation(sites);
    for shift in 0..8 {
        for home in 0..4 {
            let rate = if home == shift % 4 { 1.5 } else { 0.3 } * 32.0 / 900.0;
            let start = shift as f64 * 6.0 * HOUR;
            stream(
                &mut world,
                SiteId::new(home),
                (rate, 900.0),
                start..start + 6.0 * HOUR,
                &mut rng,
            );
        }
    }
    world.build().unwrap()
}

fn with_attribute(mut site: Site, key: &str, value: f64) -> Site {
    site.attributes.insert(key.into(), value);
    site
}

#[test]
fn nash_waits_far_less_than_local_when_sites_are_overloaded_in_turn() {
    let world = overloaded_in_turn([1.0; 4]);
    let wait = |name| run(&world, &scheduler(name, json!({})), 1).metrics.wait_s.mean;
    let (nash, local) = (wait("nash"), wait("local"));
    println!("nash waits {nash:.1} s, local {local:.1} s");
    assert!(nash < local / 10.0);
}

#[test]
fn nash_costs_less_than_least_wait_when_prices_differ() {
    let world = overloaded_in_turn([1.0, 2.0, 4.0, 8.0]);
    let [nash, least_wait] =
        ["nash", "least-wait"].map(|name| run(&world, &scheduler(name, json!({})), 1).metrics);
    for metrics in [&nash, &least_wait] {
        println!("costs {:.0} and waits {:.1} s", metrics.cost, metrics.wait_s.mean);
    }
    assert!(nash.cost < 0.95 * least_wait.cost);
}

#[test]
fn a_job_is_billed_the_price_of_its_pairs_game_and_a_broken_pair_is_never_used() {
    let buyer = with_attribute(site("buyer", 1, 9.0), "max_price", 4.5);
    let seller = with_attribute(site("seller", 8, 4.0), "min_price", 3.0);
    let (mut world, mut rng) = federation([buyer, seller, site("dear", 64, 5.0)]);
    stream(&mut world, SiteId::new(0), (10.0 / 600.0, 600.0), 0.0..5.0 * HOUR, &mut rng);
    let world = world.build().unwrap();
    let rules = Rules::new(2.0, 5.0).unwrap().with_rungs(9).unwrap();
    let prices = [9.0, rules.bargain(4.5, 3.0).unwrap().price.unwrap()];
    for scheme in Scheme::ALL {
        let outcome = run(&world, &scheduler(scheme.name(), json!({})), 1);
        assert!(matches!(hosted(&outcome)[..], [(1..), (100..), 0]), "{scheme}");
        assert_eq!(outcome.metrics.policy_metrics["breakdowns"], 1.0);
        for record in &outcome.records {
            let hours = (record.end - record.start).as_secs_f64() / HOUR;
            assert!((record.cost - hours * prices[record.site.index()]).abs() < 1e-9);
        }
    }
}

#[test]
fn a_job_that_fits_only_a_site_with_no_deal_runs_there_at_the_list_price() {
    let poor = with_attribute(site("poor", 1, 1.0), "max_price", 1.0);
    let (mut world, _) = federation([poor, site("wide", 8, 5.0)]);
    world.job(JobSpec::new(SiteId::new(0), Time::ZERO, Span::from_hours(1), 4));
    let outcome = run(&world.build().unwrap(), &scheduler("nash", json!({})), 1);
    assert_eq!((outcome.metrics.jobs.completed, outcome.metrics.cost), (1, 20.0));
}

#[test]
fn in_overload_nothing_is_dropped_and_the_excess_is_spread_by_capacity() {
    let (mut world, mut rng) =
        federation([site("a", 8, 1.0), site("b", 16, 3.0), site("c", 40, 0.0)]);
    stream(&mut world, SiteId::new(0), (128.0 / 600.0, 600.0), 0.0..10.0 * HOUR, &mut rng);
    let world = world.build().unwrap();
    for scheme in Scheme::ALL {
        let metrics = run(&world, &scheduler(scheme.name(), json!({})), 1).metrics;
        assert_eq!(metrics.jobs.completed, metrics.jobs.submitted);
        // Twice the capacity for ten hours takes twenty if no core idles.
        assert!(metrics.makespan_s < 23.0 * HOUR, "{scheme}: {} h", metrics.makespan_s / HOUR);
    }
}

#[test]
fn sites_that_solve_at_the_same_instant_do_not_all_take_the_cheap_one() {
    let buyers = (0..12).map(|index| site(&format!("s{index}"), 16, 10.0));
    let (mut world, _) = federation(buyers.chain([site("cheap", 16, 1.0)]));
    for job in 0..12 * 16 {
        world.job(JobSpec::new(SiteId::new(job % 12), Time::ZERO, Span::from_mins(10), 1));
    }
    let outcome = run(&world.build().unwrap(), &scheduler("nash", json!({})), 1);
    assert!((8..=48).contains(&hosted(&outcome)[12]), "{:?}", hosted(&outcome));
}

#[test]
fn estimates_that_are_ten_times_too_long_do_not_drive_jobs_to_a_dear_site() {
    let (mut world, _) = federation([site("home", 32, 1.0), site("dear", 32, 20.0)]);
    for minute in 0..3000 {
        let mut job =
            JobSpec::new(SiteId::new(0), Time::from_secs(60 * minute), Span::from_mins(10), 1);
        job.estimate = job.runtime * 10;
        world.job(job);
    }
    let counts = hosted(&run(&world.build().unwrap(), &scheduler("nash", json!({})), 1));
    assert!(counts[1] < 30, "{counts:?}");
}

#[test]
fn a_solve_polls_no_more_than_its_partners_and_a_quiet_year_sends_nothing() {
    let messages = {
        let (mut world, _) = federation((0..100).map(|index| site(&format!("s{index}"), 4, 0.0)));
        for submit in [0, 365 * 86_400] {
            world.job(JobSpec::new(SiteId::new(0), Time::from_secs(submit), Span::from_secs(1), 1));
        }
        let policies = scheduler("nash", json!({"partners": 3}));
        run(&world.build().unwrap(), &policies, 1).metrics.messages.scheduler
    };
    // For each job: a poll, a quote and a claim for each partner, and the hand-over.
    assert!(messages <= 2 * (3 * 3 + 3));
}

#[test]
fn optimal_keeps_solving_the_market_while_its_first_coordinator_is_down() {
    let (mut world, mut rng) = federation(["a", "b", "c"].map(|name| site(name, 16, 1.0)));
    for home in [1, 2] {
        stream(&mut world, SiteId::new(home), (8.0 / 600.0, 600.0), 60.0..10.0 * HOUR, &mut rng);
    }
    world.fault(Fault::crash(SiteId::new(0), Time::from_secs(1), Span::from_hours(20)));
    let metrics = run(&world.build().unwrap(), &scheduler("optimal", json!({})), 1).metrics;
    assert!(metrics.policy_metrics["market_solves"] >= 5.0);
    assert_eq!(metrics.jobs.completed, metrics.jobs.submitted);
}

#[test]
fn a_seller_that_crashes_during_the_talks_delays_a_job_only_until_that_is_known() {
    for millis in (10..300).step_by(20) {
        let (mut world, _) = federation([site("home", 4, 1.0), site("peer", 4, 1.0)]);
        world.job(JobSpec::new(SiteId::new(0), Time::ZERO, Span::from_secs(60), 1));
        let at = Time::ZERO + Span::from_millis(millis);
        world.fault(Fault::crash(SiteId::new(1), at, Span::from_hours(1)));
        let metrics = run(&world.build().unwrap(), &scheduler("nash", json!({})), 1).metrics;
        assert!(metrics.wait_s.max < 6.0, "a crash at {millis} ms: {}", metrics.wait_s.max);
    }
}

#[test]
fn every_scheduler_completes_the_jobs_that_least_wait_does_in_worlds_without_faults() {
    let worlds = (1..=100).map(conformance::world).filter(|world| world.faults().is_empty());
    let mut compared = 0;
    for world in worlds {
        let completed = |name| run(&world, &scheduler(name, json!({})), 1).metrics.jobs.completed;
        let reference = completed("least-wait");
        for scheme in Scheme::ALL {
            assert_eq!(completed(scheme.name()), reference, "{scheme}");
        }
        compared += reference;
    }
    assert!(compared > 100);
}

#[test]
fn a_bad_parameter_or_attribute_is_named() {
    let refusal = |site: Site, parameters| {
        let world = federation([site]).0.build().unwrap();
        scheduler("gosp", parameters).check(&world).unwrap_err().to_string()
    };
    assert!(refusal(site("a", 1, 1.0), json!({"window": "0s"})).contains("`window` must be more"));
    let error = refusal(with_attribute(site("a", 1, 1.0), "max_price", -1.0), json!({}));
    assert!(error.contains("`max_price` of site \"a\""), "{error}");
    assert!(Policy::new(Role::Scheduler, "nash").unwrap().with("rungs", 1).is_err());
}
