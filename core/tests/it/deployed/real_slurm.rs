//! The two policies of Slurm, against what Slurm 22.05 did with the same jobs.
//!
//! `tests/slurm/record.sh` made two recordings of each. Slurm starts and ends jobs up to a second late
//! and the sites race, so it does not repeat itself.

use std::sync::Arc;

use gridweave_core::*;

use crate::support::{job, run};

const JOBS: &str = include_str!("../../slurm/jobs.csv");
const FEDERATION: [&str; 2] = [
    include_str!("../../slurm/slurm-federation.csv"),
    include_str!("../../slurm/slurm-federation-again.csv"),
];
const EARLIEST_START: [&str; 2] = [
    include_str!("../../slurm/earliest-start.csv"),
    include_str!("../../slurm/earliest-start-again.csv"),
];

/// The site and the numbers of each row, which follow its id.
fn rows(table: &str) -> impl Iterator<Item = (SiteId, Vec<u64>)> {
    table.lines().skip(1).map(|line| {
        let mut cells = line.split(',').skip(1);
        let site = SiteId::new(usize::from(cells.next().unwrap().as_bytes()[0] - b'a'));
        (site, cells.map(|cell| cell.parse().unwrap()).collect())
    })
}

/// Where each job ran, and how many seconds it waited.
struct Schedule(Vec<(SiteId, f64)>);

impl Schedule {
    fn recorded(table: &str) -> Self {
        Self(rows(table).map(|(site, times)| (site, (times[1] - times[0]) as f64)).collect())
    }

    /// The first job comes `phase_s` after a whole minute.
    fn simulated(scheduler: &str, phase_s: u64) -> Self {
        let mut world = World::builder();
        for (name, nodes) in [("a", 2), ("b", 1), ("c", 3)] {
            let mut cluster = Cluster::default();
            cluster.nodes.extend((1..=nodes).map(|node| Node::new(format!("{name}{node}"), 4)));
            cluster.passes.bf_interval = Span::from_secs(5);
            let mut site = Site::new(name, 4 * nodes);
            (site.queue, site.cluster) = (Discipline::Slurm, Some(Arc::new(cluster)));
            world.site(site);
        }
        world.network(Network::with_latency(Span::from_millis(1)));
        for (home, numbers) in rows(JOBS) {
            let mut spec = job(home, phase_s + numbers[0], numbers[1], numbers[2] as u32);
            spec.estimate = Span::from_secs(numbers[3]);
            world.job(spec);
        }
        let records = run(&world, &[scheduler]).records;
        let waits = records.iter().zip(rows(JOBS)).map(|(record, (_, numbers))| {
            (record.site, record.start.as_secs_f64() - (phase_s + numbers[0]) as f64)
        });
        Self(waits.collect())
    }

    fn mean_wait(&self) -> f64 {
        self.0.iter().map(|job| job.1).sum::<f64>() / self.0.len() as f64
    }

    /// The mean absolute error of a job's wait, over the mean recorded wait.
    fn job_error(&self, recorded: &Self) -> f64 {
        let errors = self.0.iter().zip(&recorded.0).map(|(own, real)| (own.1 - real.1).abs());
        errors.sum::<f64>() / self.0.len() as f64 / recorded.mean_wait()
    }
}

/// Slurm rounds reservations to the minutes of the clock, and the recordings do not say where those fell.
fn at_every_phase(scheduler: &str) -> Vec<Schedule> {
    (0..60).map(|phase_s| Schedule::simulated(scheduler, phase_s)).collect()
}

/// The mean of a figure over all pairs of a simulation and a recording.
fn mean(scheduler: &str, recorded: &[Schedule], figure: fn(&Schedule, &Schedule) -> f64) -> f64 {
    let simulated = at_every_phase(scheduler);
    let pairs = simulated.iter().flat_map(|own| recorded.iter().map(move |real| figure(own, real)));
    pairs.sum::<f64>() / (simulated.len() * recorded.len()) as f64
}

fn hold_against(scheduler: &str, tables: [&str; 2]) {
    let recorded = tables.map(Schedule::recorded);

    // Until Slurm first differs from itself, there is one right answer.
    let agree = |a: &(SiteId, f64), b: &(SiteId, f64)| a.0 == b.0 && (a.1 - b.1).abs() <= 2.0;
    let agreed = recorded[0].0.iter().zip(&recorded[1].0).take_while(|(a, b)| agree(a, b)).count();
    let own = Schedule::simulated(scheduler, 0);
    assert!(agreed >= 8 && (0..agreed).all(|job| agree(&own.0[job], &recorded[0].0[job])));

    let ratio = mean(scheduler, &recorded, |own, real| own.mean_wait() / real.mean_wait());
    let (error, repeated) =
        (mean(scheduler, &recorded, Schedule::job_error), recorded[0].job_error(&recorded[1]));
    println!(
        "{scheduler}: mean wait {ratio:.2} of Slurm's; job error {error:.2}, Slurm's {repeated:.2}"
    );
    assert!((ratio - 1.0).abs() < 0.15 && error < 2.0 * repeated);
    for rival in ["slurm-federation", "earliest-start", "least-wait", "local"] {
        let theirs = mean(rival, &recorded, Schedule::job_error);
        println!("  {rival}: job error {theirs:.2}");
        assert!(rival == scheduler || error < theirs, "{rival}");
    }
}

#[test]
fn slurm_federation_is_close_to_a_real_federation_and_closer_than_other_policies() {
    hold_against("slurm-federation", FEDERATION);
}

#[test]
fn earliest_start_is_close_to_a_real_sbatch_and_closer_than_other_policies() {
    hold_against("earliest-start", EARLIEST_START);
}
