//! A run's waits beside those that the same jobs have today, added up by site, period, user and class.

use std::collections::BTreeMap;
use std::iter::Sum;

use gridweave_core::{Ending, Job, JobRecord, Outcome, SiteId, Span, Time, World};
use serde::{Deserialize, Serialize};

use super::classes::{class, class_name};
use crate::stats::percentiles;

/// The wait of each job that a run measured, in microseconds, by the job's position.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct JobWaits(Vec<Option<u64>>);

/// Sums over jobs that completed both today and in a run.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pair {
    /// How many there are, or what else they weigh.
    pub(crate) weight: f64,
    pub(crate) today_s: f64,
    pub(crate) own_s: f64,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Pairing {
    pub(crate) jobs: u64,
    /// Their mean waits today and in this run.
    pub(crate) today_s: f64,
    pub(crate) own_s: f64,
    pub(crate) p95_s: f64,
    /// The jobs that complete today, and that this run rejects.
    pub(crate) refused: u64,
    /// In order of id.
    pub(crate) sites: Vec<SitePairs>,
    pub(crate) classes: BTreeMap<String, Pair>,
}

/// The jobs whose home is one site.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct SitePairs {
    /// One for each period.
    pub(crate) by_job: Vec<Pair>,
    /// The same, with each job weighed by its core-seconds.
    pub(crate) by_work: Vec<Pair>,
    /// Their runtimes, added up.
    pub(crate) runtime_s: f64,
    pub(crate) users: BTreeMap<String, Pair>,
    pub(crate) partitions: BTreeMap<String, Pair>,
    pub(crate) evictions: u64,
    pub(crate) lost_core_s: f64,
}

impl JobWaits {
    pub(crate) fn new(world: &World, records: &[JobRecord]) -> Self {
        let mut waits = vec![None; world.jobs().len()];
        for record in records.iter().filter(|record| record.ending == Ending::Completed) {
            let job = world.job(record.job);
            waits[world.position(record.job)] =
                (job.submit() >= world.warm_up()).then(|| record.wait(job).as_micros());
        }
        Self(waits)
    }

    pub(crate) fn seconds(&self, position: usize) -> Option<f64> {
        self.0[position].map(|micros| Span::from_micros(micros).as_secs_f64())
    }
}

impl Pair {
    pub(crate) fn add(&mut self, other: Self) {
        self.weight += other.weight;
        self.today_s += other.today_s;
        self.own_s += other.own_s;
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        let Self { weight, today_s, own_s } = self;
        Self { weight: weight * factor, today_s: today_s * factor, own_s: own_s * factor }
    }

    /// The mean waits today and in the run, if there are any jobs.
    pub(crate) fn means(self) -> Option<[f64; 2]> {
        (self.weight > 0.0).then(|| [self.today_s / self.weight, self.own_s / self.weight])
    }
}

impl Sum for Pair {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut all = Self::default();
        parts.for_each(|part| all.add(part));
        all
    }
}

impl Pairing {
    /// `today` is of a world that has the same jobs.
    pub(super) fn new(world: &World, outcome: &Outcome, today: &JobWaits, periods: u32) -> Self {
        let (period_of, none) =
            (period_of(world, periods), vec![Pair::default(); periods as usize]);
        let empty = SitePairs { by_job: none.clone(), by_work: none, ..SitePairs::default() };
        let mut sites = vec![empty; world.sites().len()];
        let [mut users, mut partitions] = [(); 2].map(|()| BTreeMap::<(SiteId, &str), Pair>::new());
        let mut classes = BTreeMap::<_, Pair>::new();
        let (mut waits, mut micros, mut refused) = (Vec::new(), [0_u128; 2], 0);
        for record in &outcome.records {
            let Some(&Some(before)) = today.0.get(world.position(record.job)) else { continue };
            if record.ending != Ending::Completed {
                refused += u64::from(record.ending == Ending::Rejected);
                continue;
            }
            let (job, runtime) = (world.job(record.job), world.runtime(record.job));
            let (wait, home) = (record.wait(job), job.home());
            let [today_s, own_s] = [Span::from_micros(before), wait].map(Span::as_secs_f64);
            let pair = Pair { weight: 1.0, today_s, own_s };
            let (site, period) = (&mut sites[home.index()], period_of(job.submit()));
            site.by_job[period].add(pair);
            site.by_work[period].add(pair.scaled(job.cores().core_seconds(runtime)));
            site.runtime_s += runtime.as_secs_f64();
            classes.entry(class(job, runtime)).or_default().add(pair);
            if let Some(user) = job.user() {
                users.entry((home, world.user_name(user))).or_default().add(pair);
            }
            if let Some(partition) = partition_of(world, job) {
                partitions.entry((home, partition)).or_default().add(pair);
            }
            micros = [micros[0] + u128::from(before), micros[1] + u128::from(wait.as_micros())];
            waits.push(wait);
        }
        for ((home, name), pair) in users {
            sites[home.index()].users.insert(name.into(), pair);
        }
        for ((home, name), pair) in partitions {
            sites[home.index()].partitions.insert(name.into(), pair);
        }
        count_evictions(world, outcome, &mut sites);
        let [today_s, own_s] = micros.map(|sum| sum as f64 / 1e6 / waits.len().max(1) as f64);
        let p95_s = if waits.is_empty() { 0.0 } else { percentiles(&mut waits)[1].as_secs_f64() };
        let classes = classes.into_iter().map(|(key, pair)| (class_name(key), pair)).collect();
        Self { jobs: waits.len() as u64, today_s, own_s, p95_s, refused, sites, classes }
    }
}

/// The first that it names, or else its home's default.
fn partition_of<'w>(world: &'w World, job: Job<'w>) -> Option<&'w str> {
    super::causes::partitions_of(world, job).first().map(String::as_str)
}

/// The periods are equal spans. The first and the last hundredth of the jobs do not stretch them, since a
/// log often has a few that were submitted long before the rest.
fn period_of(world: &World, count: u32) -> impl Fn(Time) -> usize {
    let measured = || world.jobs().map(Job::submit).filter(|&submit| submit >= world.warm_up());
    let stragglers = measured().count() / 100;
    let first = measured().nth(stragglers).unwrap_or(Time::ZERO);
    let last = measured().nth_back(stragglers).unwrap_or(first);
    let length = u128::from((last - first).as_micros()).max(1);
    move |submit| {
        let since = u128::from((submit.max(first) - first).as_micros());
        (since * u128::from(count) / length).min(u128::from(count) - 1) as usize
    }
}

/// What checkpoints saved of an attempt is not lost.
fn count_evictions(world: &World, outcome: &Outcome, sites: &mut [SitePairs]) {
    let mut lost = BTreeMap::<_, f64>::new();
    for earlier in &outcome.earlier_attempts {
        if earlier.attempt.ending == Ending::Evicted {
            *lost.entry(earlier.job).or_default() += earlier.attempt.core_seconds;
        }
    }
    for record in outcome.records.iter().filter(|record| record.evictions > 0) {
        let job = world.job(record.job);
        if job.submit() >= world.warm_up() {
            let (site, used) = (&mut sites[job.home().index()], lost.get(&record.job));
            site.evictions += u64::from(record.evictions);
            site.lost_core_s +=
                (used.unwrap_or(&0.0) - job.cores().core_seconds(record.saved)).max(0.0);
        }
    }
}
