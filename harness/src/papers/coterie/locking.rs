//! The protocol beside `central` and `ricart-agrawala`: its messages, and its progress in crashes.

use gridweave_core::{
    Fault, JobSpec, Options, Outcome, Policies, Policy, Role, Site, SiteId, Span, Time, World,
    simulate,
};
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::Error;
use crate::output::{Cell, Table, row};
use crate::papers::{Findings, Settings};
use crate::plot::BarChart;
use crate::stats::Estimate;

/// Each policy with its family.
const POLICIES: [(&str, Option<&str>); 5] = [
    ("central", None),
    ("ricart-agrawala", None),
    ("local-coterie", Some("majority")),
    ("local-coterie", Some("tree")),
    ("local-coterie", Some("grid")),
];
const CENTRAL: usize = 0;
const RICART_AGRAWALA: usize = 1;
const MAJORITY: usize = 2;
const GRID: usize = 4;

const RUNTIME_S: u64 = 10;
/// The share of the time for which each lock is held.
const LOCK_LOAD: f64 = 0.5;
const CRASH_SITES: usize = 9;
const CRASH_S: u64 = 1200;
const RESTART_S: u64 = 2400;
const END_S: u64 = 3600;
/// The time that one group of bars stands for.
const STEP_S: u64 = 600;

/// Sites whose jobs each need one lock.
#[derive(Clone, Copy, Default)]
struct Case {
    policy: usize,
    sites: usize,
    /// Whether each lock is used by three neighbors. Else there is one, and all use it.
    is_local: bool,
    /// So many sites crash, from the first, which is `central`'s coordinator and the tree's root.
    crashed: usize,
    /// Whether those stop submitting five minutes before, and so have no request when they crash.
    are_drained: bool,
}

pub(super) fn run(findings: &mut Findings, settings: &Settings) -> Result<(), Error> {
    messages(findings, settings)?;
    crashes(findings, settings)?;
    findings.note(format!(
        "In the simulations a job holds one lock for {RUNTIME_S} s, each lock is held {:.0}% of the time, a message takes 20 ms, and ricart-agrawala asks only the users of a lock. Intervals are 95% over seeds.",
        100.0 * LOCK_LOAD
    ));
    Ok(())
}

fn messages(findings: &mut Findings, settings: &Settings) -> Result<(), Error> {
    let sizes = settings.pick(&[4, 9, 16, 25, 49][..], &[4, 9]);
    let seeds = settings.seeds(10, 2);
    let mut table = table(&["sites", "a lock's users"]);
    let mut largest = Vec::new();
    for (is_local, users, name) in
        [(false, "all", "messages"), (true, "3 neighbors", "messages-local")]
    {
        let case = |sites| Case { sites, is_local, ..Case::default() }.under_each_policy();
        let cases: Vec<_> = sizes.iter().copied().flat_map(case).collect();
        let samples = settings.replicate("messages", &cases, &seeds, |case, seed| {
            let (world, outcome) = case.simulate(seed)?;
            Ok(outcome.metrics.messages.mutex as f64 / world.jobs().len() as f64)
        })?;
        let means: Vec<_> = samples.into_iter().map(Estimate::of).collect();
        let rows: Vec<_> = means.chunks(POLICIES.len()).collect();
        for (&sites, means) in sizes.iter().zip(&rows) {
            let cells = means.iter().map(|&mean| Cell::estimate(mean, 1));
            table.push(row![sites, users].into_iter().chain(cells).collect());
        }
        let title = format!("Messages per entry when a lock is used by {users}");
        let groups = sizes.iter().map(|sites| format!("{sites} sites"));
        let chart = (0..POLICIES.len())
            .fold(BarChart::new(title, "messages", groups), |chart, policy| {
                chart.series(label(policy), rows.iter().map(|means| means[policy]))
            });
        findings.figure(name, &chart)?;
        largest.push(rows[rows.len() - 1].iter().map(|estimate| estimate.mean).collect::<Vec<_>>());
    }
    findings.table("Messages per entry", table);
    let (shared, local) = (&largest[0], &largest[1]);
    let fewest = shared[MAJORITY..].iter().copied().fold(f64::INFINITY, f64::min);
    findings.claim(
        "Coteries need few messages: taken as fewer than asking every user of the lock",
        "stated; no figures",
        format!(
            "on {} sites that all use the lock, {:.1} an entry with majorities and {fewest:.1} with \
             the best family, against {:.1} for ricart-agrawala and {:.1} for central; if a lock has \
             three users, {:.1} with majorities and {:.1} with a grid, against {:.1} for \
             ricart-agrawala",
            sizes[sizes.len() - 1],
            shared[MAJORITY],
            shared[RICART_AGRAWALA],
            shared[CENTRAL],
            local[MAJORITY],
            local[GRID],
            local[RICART_AGRAWALA],
        ),
        largest.iter().all(|means| means[MAJORITY..].iter().all(|&mean| mean < means[RICART_AGRAWALA])),
    );
    Ok(())
}

fn crashes(findings: &mut Findings, settings: &Settings) -> Result<(), Error> {
    let seeds = settings.seeds(100, 4);
    let outages = [(1, true), (2, true), (4, true), (5, true), (1, false), (2, false), (4, false)];
    let case = |(crashed, are_drained)| {
        Case { sites: CRASH_SITES, crashed, are_drained, ..Case::default() }.under_each_policy()
    };
    let cases: Vec<_> = outages.into_iter().flat_map(case).collect();
    let samples = settings.replicate("crashes", &cases, &seeds, Case::share_served)?;
    let shares: Vec<_> =
        samples.into_iter().map(|shares| Estimate::of(shares).scaled(100.0)).collect();
    let rows: Vec<_> = shares.chunks(POLICIES.len()).collect();
    let mut table = table(&["sites down", "when they crash"]);
    for ((crashed, are_drained), shares) in outages.into_iter().zip(&rows) {
        let start = row![crashed, if are_drained { "idle" } else { "at work" }];
        table.push(
            start.into_iter().chain(shares.iter().map(|&share| Cell::estimate(share, 0))).collect(),
        );
    }
    let title = format!(
        "Percent of the requests in an outage that are granted before it ends, on {CRASH_SITES} sites"
    );
    findings.table(title, table);
    let (idle, busy) = (rows[0], rows[4]);
    findings.claim(
        "Coteries tolerate the failure of processes",
        "stated; no figures",
        format!(
            "with one arbiter down, majorities grant {:.0}% of requests, or {:.0}% if it was at work; central grants {:.0}% and ricart-agrawala {:.0}%",
            idle[MAJORITY].mean, busy[MAJORITY].mean, idle[CENTRAL].mean, idle[RICART_AGRAWALA].mean
        ),
        idle[MAJORITY].mean > 90.0,
    );

    let starts_s = || (0..END_S).step_by(STEP_S as usize);
    let groups = starts_s().map(|start_s| {
        let state = if (CRASH_S..RESTART_S).contains(&start_s) { " (site down)" } else { "" };
        format!("minutes {}–{}{state}", start_s / 60, (start_s + STEP_S) / 60)
    });
    let title = format!("Locks granted while one of {CRASH_SITES} sites goes down and comes back");
    let mut chart = BarChart::new(title, "locks granted", groups);
    for case in &cases[..=MAJORITY] {
        let (world, outcome) = case.simulate(seeds[0])?;
        let granted_from = |start_s: u64| {
            let span = Time::from_secs(start_s)..Time::from_secs(start_s + STEP_S);
            grants(&world, &outcome).filter(|(_, at)| span.contains(at)).count() as f64
        };
        chart = chart.series(label(case.policy), starts_s().map(granted_from));
    }
    findings.figure("arbiter-down", &chart)
}

impl Case {
    fn under_each_policy(self) -> impl Iterator<Item = Self> {
        (0..POLICIES.len()).map(move |policy| Self { policy, ..self })
    }

    fn simulate(&self, seed: u64) -> Result<(World, Outcome), Error> {
        let (name, family) = POLICIES[self.policy];
        let mut policy = Policy::new(Role::Mutex, name).map_err(Error::failure)?;
        if self.policy == RICART_AGRAWALA {
            // A coterie is told who uses each lock, so its rival is too.
            policy = policy.with("users_only", true)?;
        }
        if let Some(family) = family {
            // With one lock a job, only the grid could be repaired, and it is here as the baseline.
            policy = policy.with("family", family)?.with("construction", "jiang")?;
        }
        let world = self.world(seed)?;
        let mut options = Options::seeded(seed);
        options.record_jobs = true;
        let outcome = simulate(&world, &Policies::default().with(policy), &options)
            .map_err(Error::failure)?;
        Ok((world, outcome))
    }

    fn world(&self, seed: u64) -> Result<World, Error> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut builder = World::builder();
        let sites: Vec<_> =
            (1..=self.sites).map(|n| builder.site(Site::new(format!("site-{n}"), 4))).collect();
        let locks = if self.is_local { self.sites } else { 1 };
        let users = if self.is_local { 3 } else { self.sites };
        let outage = Span::from_secs(RESTART_S - CRASH_S);
        for &site in &sites[..self.crashed] {
            builder.fault(Fault::crash(site, Time::from_secs(CRASH_S), outage));
        }
        let quiet_from = if self.are_drained { CRASH_S - 300 } else { CRASH_S };
        let quiet = Time::from_secs(quiet_from)..Time::from_secs(RESTART_S);
        let jobs_per_lock = (LOCK_LOAD * (END_S / RUNTIME_S) as f64) as usize;
        for lock in 0..locks {
            let name = format!("lock-{lock}");
            // The users take turns, so that each is sure to be an arbiter. The times are random.
            for turn in 0..jobs_per_lock {
                let home = (lock + turn % users) % self.sites;
                let submit = Time::from_micros(random.random_range(0..END_S * 1_000_000));
                if home >= self.crashed || !quiet.contains(&submit) {
                    let mut job =
                        JobSpec::new(SiteId::new(home), submit, Span::from_secs(RUNTIME_S), 1);
                    job.locks.push(&name);
                    builder.job(job);
                }
            }
        }
        builder.build().map_err(Error::failure)
    }

    /// Of the requests made in the outage but for its last two minutes, the share granted within it.
    fn share_served(&self, seed: u64) -> Result<f64, Error> {
        let (world, outcome) = self.simulate(seed)?;
        let window = Time::from_secs(CRASH_S)..Time::from_secs(RESTART_S - 120);
        let made: Vec<_> =
            grants(&world, &outcome).filter(|(asked, _)| window.contains(asked)).collect();
        let served = made.iter().filter(|&&(_, granted)| granted < Time::from_secs(RESTART_S));
        Ok(served.count() as f64 / made.len() as f64)
    }
}

/// When each job asked for its lock, and when it got it.
fn grants<'a>(world: &'a World, outcome: &'a Outcome) -> impl Iterator<Item = (Time, Time)> + 'a {
    world
        .jobs()
        .zip(&outcome.records)
        .map(|(job, record)| (job.submit(), job.submit() + record.lock_wait))
}

fn label(policy: usize) -> &'static str {
    POLICIES[policy].1.unwrap_or(POLICIES[policy].0)
}

/// A table with these columns, and then one for each policy.
fn table(first: &[&'static str]) -> Table {
    Table::new(first.iter().copied().chain((0..POLICIES.len()).map(label)))
}
