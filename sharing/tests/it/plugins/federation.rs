//! What the pair achieves together.

use gridweave_core::{Fault, Metrics, SiteId, SiteMetrics, World};
use serde_json::json;

use super::{Grid, HOUR, policies, run, run_with};

#[test]
fn a_small_federation_gains_within_a_few_hours() {
    for seed in 1..=10 {
        let mut grid = Grid::of(&[8, 16, 8, 4]);
        grid.bursts(4, 50, 3 * HOUR, 3 * HOUR, seed);
        let world = grid.build();
        let [alone, shared] = ["local", "lending"]
            .map(|scheduler| run_with(&world, &policies(scheduler, &json!({})), seed).metrics);
        assert_eq!(shared.jobs.completed, 200);
        assert!(shared.wait_s.mean < alone.wait_s.mean / 4.0, "seed {seed}");
    }
}

const SITES: usize = 60;
const CHEATS: usize = 6;

/// Equal sites at a load of about 70%, in bursts, for a week.
fn busy_week(adjust: impl FnOnce(&mut Grid), free_riders: usize) -> World {
    let mut grid = Grid::with(&[2; SITES], |index, site| site.free_rider = index < free_riders);
    grid.bursts(SITES, 50, 6 * HOUR, 7 * 24 * HOUR, 1);
    adjust(&mut grid);
    grid.build()
}

/// A measure of the first few sites, as a multiple of that of the others.
fn cheats_to_others(metrics: &Metrics, measure: fn(&SiteMetrics) -> f64) -> f64 {
    let mean = |sites: &[SiteMetrics]| sites.iter().map(measure).sum::<f64>() / sites.len() as f64;
    let (cheats, others) = metrics.sites.split_at(CHEATS);
    mean(cheats) / mean(others)
}

#[test]
fn a_free_rider_borrows_less_and_waits_longer() {
    let metrics = run(&busy_week(|_| {}, CHEATS), json!({})).metrics;
    assert!(metrics.sites[..CHEATS].iter().all(|site| site.imbalance == -1.0));
    assert!(metrics.sites[CHEATS..].iter().all(|site| site.imbalance.abs() < 0.15));
    let borrowed = cheats_to_others(&metrics, |site| site.borrowed_core_s);
    let waited = cheats_to_others(&metrics, |site| site.wait_s.mean);
    println!("a free rider borrows {borrowed:.2} and waits {waited:.1} times what another does");
    assert!(borrowed < 0.4 && waited > 3.0);
}

#[test]
fn a_balance_bounds_what_each_site_borrows_or_lends_beyond_the_other() {
    let world = busy_week(|_| {}, CHEATS);
    let metrics = run(&world, json!({"balance": "4h"})).metrics;
    // The job that reaches the limit may pass it.
    let limit = 2.0 * 4.0 * HOUR as f64 + world.jobs().map(|job| job.work()).fold(0.0, f64::max);
    for site in &metrics.sites {
        assert!((site.borrowed_core_s - site.lent_core_s).abs() <= limit, "{}", site.name);
    }
    assert!(metrics.sites[CHEATS..].iter().all(|site| site.borrowed_core_s > 2.0 * limit));
    assert_eq!(metrics.jobs.completed, metrics.jobs.submitted);
}

#[test]
fn a_site_that_fails_its_guests_earns_nothing_by_them() {
    let dishonest = |grid: &mut Grid| {
        for site in 0..CHEATS {
            grid.builder.fault(Fault::dishonest(SiteId::new(site), false, 1.0));
        }
    };
    let metrics = run(&busy_week(dishonest, 0), json!({})).metrics;
    let share = cheats_to_others(&metrics, |site| site.borrowed_core_s);
    assert!(share < 0.4, "{share}");
}
