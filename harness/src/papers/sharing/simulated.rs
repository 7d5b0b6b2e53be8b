//! The paper's claims once more, with `neighborhood` and `lending` in place of the model: sites learn
//! of each other by messages, and borrow for whole jobs, of which there are only so many.

use gridweave_core::{
    JobSpec, Metrics, Options, Policies, Policy, Role, Site, SiteId, SiteMetrics, Span, Time,
    World, simulate,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::fairness::{PAPER_CONTRIBUTING, PAPER_IMBALANCE};
use crate::Error;
use crate::output::{Cell, Table};
use crate::papers::{Findings, Settings};
use crate::scenario::as_published;
use crate::stats::Estimate;

/// Our limit on the difference between what a site has borrowed and lent.
const BALANCE: &str = "6h";
const BURST_EVERY_S: u64 = 6 * 3600;
const RUNTIME_S: u64 = 1800;

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    /// The least and the greatest load of a site's own jobs.
    loads: (f64, f64),
    has_free_riders: bool,
    balance: Option<&'static str>,
}

const ALIKE: Case =
    Case { name: "equal loads", loads: (0.6, 0.6), has_free_riders: false, balance: None };
const UNLIKE: Case = Case { name: "loads of 20% to 100%", loads: (0.2, 1.0), ..ALIKE };
const CASES: [Case; 4] = [
    ALIKE,
    Case { name: "equal loads, a tenth free riders", has_free_riders: true, ..ALIKE },
    UNLIKE,
    Case { name: "loads of 20% to 100%, and our balance", balance: Some(BALANCE), ..UNLIKE },
];

pub(super) fn report(settings: &Settings, findings: &mut Findings) -> Result<(), Error> {
    let (seeds, (sites, days)) = (settings.seeds(5, 2), settings.pick((100, 14), (20, 2)));
    let runs = settings.replicate("plugins", &CASES, &seeds, |case, seed| {
        let mut lending = as_published(&Policy::new(Role::Scheduler, "lending")?)?;
        if let Some(balance) = case.balance {
            lending = lending.with("balance", balance)?;
        }
        let neighborhood = as_published(&Policy::new(Role::Discovery, "neighborhood")?)?;
        // As in section 4.1, a round lasts for several of a site's periods of demand.
        let policies = Policies::default().with(lending).with(neighborhood.with("period", "12h")?);
        let world = case.world(sites, days, seed)?;
        Ok(simulate(&world, &policies, &Options::seeded(seed)).map_err(Error::failure)?.metrics)
    })?;
    let mean =
        |case: usize, measure: fn(&Metrics) -> f64| Estimate::of(runs[case].iter().map(measure));
    let contributing = |metrics: &Metrics| metrics.policy_metrics["contributing_neighbors"];
    let wait = |metrics: &Metrics| metrics.wait_s.mean;

    let table = Table::of(0..CASES.len())
        .column("sites", |case| CASES[case].name)
        .column("imbalance %", |case| Cell::estimate(mean(case, imbalance_percent), 1))
        .column("contributing neighbors", |case| Cell::estimate(mean(case, contributing), 1))
        .column("mean wait (s)", |case| Cell::estimate(mean(case, wait), 0));
    findings.table("The plugins as published, in a simulation of whole jobs", table.finish());

    for (case, loads) in [(0, "equally busy"), (2, "unequally busy")] {
        let imbalance = mean(case, imbalance_percent);
        findings.claim(
            format!("With the plugins, {loads} sites borrow about what they lend (under 20%)"),
            format!("an imbalance of {PAPER_IMBALANCE}%"),
            format!("{imbalance:.1}%"),
            imbalance.mean < 20.0,
        );
    }
    let mutual = mean(0, contributing);
    findings.claim(
        "With the plugins, most neighbors lend in return (to within 0.5)",
        format!("{PAPER_CONTRIBUTING} of 10"),
        format!("{mutual:.2} of 10"),
        (mutual.mean - PAPER_CONTRIBUTING).abs() <= 0.5,
    );
    let share = mean(1, free_riders_percent);
    findings.claim(
        "With the plugins, free riding does not pay (under a quarter)",
        "no figure",
        format!("a free rider borrows {share:.1}% of what another site does"),
        share.mean < 25.0,
    );
    let imbalance = mean(3, imbalance_percent);
    findings.our_claim(
        format!("A balance of {BALANCE} keeps the imbalance of unequally busy sites under 20%"),
        "not in the paper",
        format!(
            "{imbalance:.1}%, while the mean wait goes from {:.0} s to {:.0} s",
            mean(2, wait).mean,
            mean(3, wait).mean
        ),
        imbalance.mean < 20.0,
    );
    findings.note(format!(
        "The simulation has {sites} sites of 2 to 6 cores for {days} days. Each gets a burst of \
         half-hour jobs at a random time in every six hours, and selects twice a day. None of this \
         is a fit, and none of it follows the options for organizations."
    ));
    Ok(())
}

impl Case {
    fn world(&self, sites: usize, days: u64, seed: u64) -> Result<World, Error> {
        let (mut world, mut rng) = (World::builder(), Xoshiro256PlusPlus::seed_from_u64(seed));
        for index in 0..sites {
            let cores = rng.random_range(2..=6);
            let mut site = Site::new(format!("site-{index}"), cores);
            site.free_rider = self.has_free_riders && index < sites / 10;
            world.site(site);
            let load = self.loads.0 + (self.loads.1 - self.loads.0) * rng.random::<f64>();
            let burst = (load * f64::from(cores) * (BURST_EVERY_S / RUNTIME_S) as f64).round();
            for start_s in (0..days * 86_400).step_by(BURST_EVERY_S as usize) {
                let submit = Time::from_secs(start_s + rng.random_range(0..BURST_EVERY_S));
                for _ in 0..burst as u32 {
                    let runtime =
                        Span::from_secs(rng.random_range(RUNTIME_S / 2..RUNTIME_S * 3 / 2));
                    world.job(JobSpec::new(SiteId::new(index), submit, runtime, 1));
                }
            }
        }
        world.build().map_err(Error::failure)
    }
}

/// The paper's measure: the mean difference between borrowed and lent, over the mean lent.
fn imbalance_percent(metrics: &Metrics) -> f64 {
    let differences = metrics.sites.iter().map(|s| (s.borrowed_core_s - s.lent_core_s).abs());
    100.0 * differences.sum::<f64>() / metrics.sites.iter().map(|s| s.lent_core_s).sum::<f64>()
}

/// What the first tenth borrows for each of its cores, against the others.
fn free_riders_percent(metrics: &Metrics) -> f64 {
    let borrowed = |sites: &[SiteMetrics]| {
        let cores: f64 = sites.iter().map(|site| f64::from(site.cores)).sum();
        sites.iter().map(|site| site.borrowed_core_s).sum::<f64>() / cores
    };
    let (riders, others) = metrics.sites.split_at(metrics.sites.len() / 10);
    100.0 * borrowed(riders) / borrowed(others)
}
