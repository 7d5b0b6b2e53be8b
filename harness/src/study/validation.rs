//! Each site alone, beside the waits that its log recorded.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use gridweave_core::{Job, JobRecord, Options, simulate};
use serde::Serialize;

use crate::Error;
use crate::runs::agreement::Agreement;
use crate::runs::classes::width_class;
use crate::runs::grid::going_alone;
use crate::scenario::Scenario;
use crate::stats::rank_correlation;

/// The factors between the mean waits up to which a model is good, and fair.
pub(crate) const FACTORS: [f64; 2] = [1.25, 2.0];

/// The highest job error of a good model. A real Slurm repeats itself to about a quarter.
const GOOD_JOB_ERROR: f64 = 0.6;

const WEEK_S: f64 = 7.0 * 86_400.0;

#[derive(Debug, Serialize)]
pub(crate) struct Validation {
    pub(crate) trust: Trust,
    pub(crate) all: Group,
    /// The jobs that have a recorded wait, and that the model does not complete.
    pub(crate) jobs_not_run: u64,
    pub(crate) sites: Vec<Group>,
    pub(crate) widths: Vec<Group>,
    /// Those with the most recorded waiting first.
    pub(crate) users: Vec<Group>,
    /// Each is named by its number, from the first job on.
    pub(crate) weeks: Vec<Group>,
    #[serde(skip)]
    pub(crate) warnings: Vec<String>,
}

/// How far a model's waits can be believed.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Trust {
    Good,
    Fair,
    Poor,
}

/// Some of the completed jobs that have a recorded wait.
#[derive(Debug, Serialize)]
pub(crate) struct Group {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) sums: Figures,
    pub(crate) rank_correlation: Option<f64>,
}

/// What is told of an [`Agreement`].
#[derive(Debug, Clone, Copy, Serialize)]
pub(crate) struct Figures {
    pub(crate) jobs: u64,
    pub(crate) recorded_wait_s: Option<f64>,
    pub(crate) simulated_wait_s: Option<f64>,
    /// The mean absolute error of a job's wait, over the mean recorded wait.
    pub(crate) job_error: Option<f64>,
    #[serde(skip)]
    pub(crate) ratio: f64,
}

impl From<Agreement> for Figures {
    fn from(sums: Agreement) -> Self {
        let mean = |total_s: f64| (sums.jobs > 0).then(|| total_s / sums.jobs as f64);
        Self {
            jobs: sums.jobs,
            recorded_wait_s: mean(sums.recorded_s),
            simulated_wait_s: mean(sums.simulated_s),
            job_error: (sums.recorded_s > 0.0).then(|| sums.error_s / sums.recorded_s),
            ratio: sums.ratio(),
        }
    }
}

impl Figures {
    /// By how many times the two mean waits differ, either way.
    pub(crate) fn factor(self) -> f64 {
        self.ratio.max(1.0 / self.ratio)
    }
}

impl Group {
    fn new<'a>(name: impl Into<String>, jobs: impl IntoIterator<Item = &'a Agreement>) -> Self {
        let jobs = Vec::from_iter(jobs.into_iter().copied());
        let (recorded, simulated): (Vec<_>, Vec<_>) =
            jobs.iter().map(|job| (job.recorded_s, job.simulated_s)).unzip();
        let sums = jobs.into_iter().sum::<Agreement>().into();
        Self { name: name.into(), sums, rank_correlation: rank_correlation(&recorded, &simulated) }
    }
}

/// Refuses a scenario whose waits cannot be held against recorded ones.
pub(crate) fn require_recorded_waits(scenario: &Scenario) -> Result<(), Error> {
    let cause = if scenario.logs().is_empty() {
        "has no log, so there are no recorded waits: pass one with --trace"
    } else if scenario.recorded_waits().is_none() {
        "records no waits: the log needs each job's start time or its wait"
    } else if scenario.load_factor() != 1.0 {
        "has a load factor other than 1, of which the recorded waits say nothing"
    } else {
        return Ok(());
    };
    Err(Error::input(format!("{} {cause}", scenario.name())))
}

impl Validation {
    pub(crate) fn new(scenario: &Scenario, cancel: Option<&AtomicBool>) -> Result<Self, Error> {
        require_recorded_waits(scenario)?;
        let (world, recorded) =
            (scenario.world(scenario.seed())?, scenario.recorded_waits_by_position());
        let mut options = Options::seeded(scenario.seed());
        (options.record_jobs, options.cancel) = (true, cancel);
        let outcome = simulate(&world, &going_alone(scenario)?, &options)
            .map_err(|e| scenario.run_error(e))?;
        let agree = |record: &JobRecord| {
            Some((world.job(record.job), Agreement::of(&world, record, &recorded)?))
        };
        let jobs: Vec<(Job<'_>, Agreement)> = outcome.records.iter().filter_map(agree).collect();
        let Some(&(first, _)) = jobs.first() else {
            return Err(Error::input(
                "no job that has a recorded wait can run at its site: check the sites' cores",
            ));
        };
        let week =
            |job: Job<'_>| 1 + ((job.submit() - first.submit()).as_secs_f64() / WEEK_S) as u64;
        let mut homes = split(&jobs, |job| Some(job.home().index()));
        let sites = world.sites().iter().enumerate();
        let users = split(&jobs, |job| job.user().map(|user| world.user_name(user)));
        let mut users =
            Vec::from_iter(users.into_iter().map(|(name, jobs)| Group::new(name, jobs)));
        let waiting =
            |group: &Group| group.sums.recorded_wait_s.unwrap_or(0.0) * group.sums.jobs as f64;
        users.sort_by(|a, b| waiting(b).total_cmp(&waiting(a)));
        let all = Group::new("all", jobs.iter().map(|(_, agreement)| agreement));
        Ok(Self {
            trust: trust(all.sums),
            jobs_not_run: scenario
                .recorded_waits()
                .map_or(0, |waits| waits.jobs.saturating_sub(all.sums.jobs)),
            all,
            sites: sites
                .map(|(index, site)| {
                    Group::new(&site.name, homes.remove(&index).unwrap_or_default())
                })
                .collect(),
            widths: split(&jobs, |job| Some(width_class(job)))
                .into_iter()
                .map(|((_, name), jobs)| Group::new(name, jobs))
                .collect(),
            users,
            weeks: split(&jobs, |job| Some(week(job)))
                .into_iter()
                .map(|(week, jobs)| Group::new(week.to_string(), jobs))
                .collect(),
            warnings: outcome.warnings,
        })
    }
}

fn trust(all: Figures) -> Trust {
    let are_jobs_close = all.job_error.is_none_or(|error| error <= GOOD_JOB_ERROR);
    match all.factor() {
        factor if factor <= FACTORS[0] && are_jobs_close => Trust::Good,
        factor if factor <= FACTORS[1] => Trust::Fair,
        _ => Trust::Poor,
    }
}

fn split<'a, 'w, K: Ord>(
    jobs: &'a [(Job<'w>, Agreement)],
    key: impl Fn(Job<'w>) -> Option<K>,
) -> BTreeMap<K, Vec<&'a Agreement>> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    for (job, agreement) in jobs {
        if let Some(key) = key(*job) {
            groups.entry(key).or_default().push(agreement);
        }
    }
    groups
}
