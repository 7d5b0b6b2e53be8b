//! The thesis's comparison once more, with the schedulers in place of the library: sites measure
//! their own arrivals, bargain by messages, and send real jobs to real queues.

use gridweave_core::{
    JobSpec, Network, Options, Policies, Policy, Role, Site, SiteId, Span, Time, World, simulate,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use super::system::CLASSES;
use crate::Error;
use crate::output::{Cell, Table, row};
use crate::papers::{Findings, Settings};
use crate::scenario::as_published;
use crate::stats::Estimate;

const SCHEDULERS: [&str; 5] = ["gosp", "nash", "optimal", "fill-first", "fill-random"];
const LOADS: [f64; 3] = [0.3, 0.6, 0.8];
/// The share of a run that is left out, while sites learn their rates.
const WARM_UP: f64 = 0.25;

pub(super) fn run(settings: &Settings, findings: &mut Findings) -> Result<(), Error> {
    let (seeds, jobs) = (settings.seeds(10, 2), settings.pick(40_000, 3_000));
    let costs = settings.replicate("schedulers", &LOADS, &seeds, |&load, seed| {
        let world = world(load, jobs, seed)?;
        SCHEDULERS.iter().map(|name| cost(&world, name, seed)).collect::<Result<Vec<_>, _>>()
    })?;
    let mean = |load: usize, measure: &dyn Fn(&[f64]) -> f64| {
        Estimate::of(costs[load].iter().map(|costs| measure(costs)))
    };
    let mut table = Table::new(["load"].into_iter().chain(SCHEDULERS));
    for (at, load) in LOADS.into_iter().enumerate() {
        let cells = (0..SCHEDULERS.len()).map(|s| Cell::estimate(mean(at, &|costs| costs[s]), 3));
        table.push(row![Cell::fixed(load, 1)].into_iter().chain(cells).collect());
    }
    findings.table("The schedulers as published, in a simulation: price × response time", table);

    let loads = || 0..LOADS.len();
    let gosp: Vec<_> = loads().map(|load| mean(load, &|costs| costs[0]).mean).collect();
    findings.claim(
        "With the schedulers, cost rises with utilization under gosp",
        "Figure 4.1",
        format!("{:.3}, {:.3} and {:.3} at loads {LOADS:?}", gosp[0], gosp[1], gosp[2]),
        gosp.is_sorted(),
    );
    let excess = |dear: usize| loads().map(move |load| mean(load, &|c| c[dear] / c[0] - 1.0));
    let least = |dear| 100.0 * excess(dear).map(|excess| excess.mean).fold(f64::MAX, f64::min);
    findings.claim(
        "With the schedulers, gosp costs less than FCFS and Random",
        "Figure 4.1",
        format!("at least {:.0}% and {:.0}% more, with our cap", least(3), least(4)),
        excess(3).chain(excess(4)).all(|excess| excess.low() > 0.0),
    );
    findings.note(format!(
        "The simulation has a site of one core for each of the eight rates, with list prices from 1 \
         to 10. Each gets an equal Poisson stream of the {jobs} jobs, whose lengths are exponential, \
         and solves about every 200 jobs. Seeds: {}.",
        seeds.len()
    ));
    Ok(())
}

fn world(load: f64, jobs: usize, seed: u64) -> Result<World, Error> {
    let (mut world, mut rng) = (World::builder(), Xoshiro256PlusPlus::seed_from_u64(seed));
    for (rate, _) in CLASSES {
        let mut site = Site::new(format!("rate-{rate}"), 1);
        (site.speed, site.price) = (rate, rng.random_range(1.0..10.0));
        world.site(site);
    }
    let arrivals = load * CLASSES.iter().map(|(rate, _)| rate).sum::<f64>();
    let mut now_s = 0.0;
    for _ in 0..jobs {
        now_s += exponential(&mut rng) / arrivals;
        let home = SiteId::new(rng.random_range(0..CLASSES.len()));
        let runtime = Span::from_secs(1).mul_f64(exponential(&mut rng));
        let mut job = JobSpec::new(home, Time::from_micros((now_s * 1e6) as u64), runtime, 1);
        job.estimate = Span::from_secs(1);
        world.job(job);
    }
    world.network(Network::with_latency(Span::from_micros(1)));
    world.build().map_err(Error::failure)
}

fn exponential(rng: &mut Xoshiro256PlusPlus) -> f64 {
    -libm::log(1.0 - rng.random::<f64>())
}

/// Equation 2.4, measured: the mean of each job's price times its response time.
fn cost(world: &World, scheduler: &str, seed: u64) -> Result<f64, Error> {
    let policy = as_published(&Policy::new(Role::Scheduler, scheduler)?)?;
    // `optimal` is ours, so it is told to ignore queues as the thesis's schemes do.
    let policy = policy.with("interval", "1s")?.with("drain", "0s")?;
    let mut options = Options::seeded(seed);
    options.record_jobs = true;
    let policies = Policies::default().with(policy);
    let records = simulate(world, &policies, &options).map_err(Error::failure)?.records;
    let measured = records.iter().skip((WARM_UP * records.len() as f64) as usize);
    let costs = measured.filter(|record| record.end > record.start).map(|record| {
        let price = record.cost * 3600.0 / (record.end - record.start).as_secs_f64();
        price * (record.end - world.job(record.job).submit()).as_secs_f64()
    });
    Ok(Estimate::of(costs).mean)
}
