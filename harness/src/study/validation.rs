//! Each site alone, beside the waits that its log recorded.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;

use gridweave_core::{Options, Outcome, World, simulate};
use serde::Serialize;

use super::agreement::Figures;
use super::promise::Promise;
pub(crate) use super::recorded::require_recorded_waits;
use super::recorded::{History, Ran, Record, causes};
use super::verdict::{Evidence, Verdict};
use crate::Error;
use crate::runs::causes::{CauseGroups, CauseMeans, Causes, JobCauses};
use crate::runs::classes::width_class;
use crate::runs::grid::going_alone;
use crate::runs::pairing::JobWaits;
use crate::scenario::Scenario;
use crate::scenario::spec::SiteTable;

const WEEK_S: f64 = 7.0 * 86_400.0;

#[derive(Debug, Serialize)]
pub(crate) struct Validation {
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
    /// If the scenario is a study's option, and the logs are later ones.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) promise: Option<Promise>,
    pub(crate) all: Group,
    pub(crate) sites: Vec<SiteVerdict>,
    pub(crate) widths: Vec<Group>,
    /// Those with the most recorded waiting first.
    pub(crate) users: Vec<Group>,
    /// Each is named by its number, from the first job on.
    pub(crate) weeks: Vec<Group>,
    /// Why the jobs of `all` waited in the replay.
    #[serde(flatten)]
    pub(crate) replayed: Causes,
    /// Why they waited in the log's own schedule.
    #[serde(flatten, with = "Recorded")]
    pub(crate) recorded: Causes,
    #[serde(skip)]
    pub(crate) warnings: Vec<String>,
}

/// The keys under which the recorded causes are written.
#[derive(Serialize)]
#[serde(remote = "Causes")]
struct Recorded {
    #[serde(rename = "recorded_causes_s")]
    all: CauseMeans,
    #[serde(rename = "recorded_causes_by")]
    by: CauseGroups,
}

#[derive(Debug, Serialize)]
pub(crate) struct SiteVerdict {
    #[serde(flatten)]
    pub(crate) group: Group,
    #[serde(flatten)]
    pub(crate) verdict: Verdict,
}

/// Some of the completed jobs that have a recorded wait.
#[derive(Debug, Serialize)]
pub(crate) struct Group {
    pub(crate) name: String,
    #[serde(flatten)]
    pub(crate) sums: Figures,
    /// The share of the recorded wait that has no cause or, if that is more, the share of the simulated wait
    /// that `hold` and `unexplained` make.
    pub(crate) unexplained_share: Option<f64>,
}

/// A job that ran both in the log and in the replay.
struct Both<'a> {
    ran: &'a Ran<'a>,
    simulated_s: f64,
    /// Its wait in a replay of the rules alone.
    explained_s: f64,
    recorded_causes: JobCauses,
}

impl Group {
    fn new<'a>(name: impl Into<String>, jobs: impl IntoIterator<Item = &'a Both<'a>>) -> Self {
        let jobs = Vec::from_iter(jobs);
        let sum = |of: fn(&Both<'_>) -> f64| jobs.iter().map(|job| of(job)).sum::<f64>();
        let share = |part: f64, all: f64| (all > 0.0).then(|| part / all);
        let without_cause = share(
            sum(|job| job.recorded_causes.2.unwrap_or_default().as_secs_f64()),
            sum(|job| job.ran.wait_s()),
        );
        let added = share(sum(|job| job.simulated_s - job.explained_s), sum(|job| job.simulated_s));
        Self {
            name: name.into(),
            sums: Figures::of(jobs.iter().map(|job| (job.ran.wait_s(), job.simulated_s))),
            unexplained_share: without_cause.map(|share| share.max(added.unwrap_or(0.0))),
        }
    }

    fn evidence(&self, jobs: &[Both<'_>], histories: &[History<'_>]) -> Evidence {
        let logged = histories.iter().flat_map(|own| &own.jobs).filter(|ran| ran.is_measured);
        let slacks = histories.iter().filter(|own| !own.jobs.is_empty()).map(|own| own.slack);
        Evidence {
            figures: self.sums,
            unexplained_share: self.unexplained_share.unwrap_or(0.0),
            has_delays: jobs.iter().any(|job| job.simulated_s != job.explained_s),
            jobs_not_run: (logged.count() - jobs.len()) as u64,
            slack_s: slacks.min().unwrap_or_default().as_secs_f64() / 4.0,
        }
    }
}

impl Validation {
    pub(crate) fn new(scenario: &Scenario, cancel: Option<&AtomicBool>) -> Result<Self, Error> {
        let record = Record::new(scenario)?;
        let (world, outcome) = replay(scenario, true, cancel)?;
        let simulated = JobWaits::new(&world, &outcome.records);
        let explained = scenario.spec().site.iter().any(SiteTable::has_delays).then(|| {
            let rules =
                scenario.patched(|spec| spec.site.iter_mut().for_each(SiteTable::clear_delays))?;
            replay(&rules, false, cancel)
                .map(|(world, outcome)| JobWaits::new(&world, &outcome.records))
        });
        let explained = explained.transpose()?;
        let explained = explained.as_ref().unwrap_or(&simulated);
        let (histories, mut jobs, mut sites) = (record.histories(), Vec::new(), Vec::new());
        for (site, history) in record.world.sites().iter().zip(&histories) {
            let own = history.jobs.iter().zip(causes(&record.world, site, history));
            let first = jobs.len();
            jobs.extend(own.filter_map(|(ran, recorded_causes)| {
                let simulated_s = simulated.seconds(ran.position)?;
                let explained_s = explained.seconds(ran.position).unwrap_or(simulated_s);
                Some(Both { ran, simulated_s, explained_s, recorded_causes })
            }));
            let group = Group::new(&site.name, &jobs[first..]);
            let evidence = group.evidence(&jobs[first..], std::slice::from_ref(history));
            sites.push((
                SiteVerdict { group, verdict: Verdict::of_site(site, history, &evidence) },
                evidence,
            ));
        }
        let Some(first) = jobs.iter().map(|job| job.ran.job.submit()).min() else {
            return Err(Error::input(
                "no job that has a recorded wait can run at its site: check the sites' cores",
            ));
        };

        let week = |ran: &Ran<'_>| 1 + ((ran.job.submit() - first).as_secs_f64() / WEEK_S) as u64;
        let user = |ran: &Ran<'_>| ran.job.user().map(|user| record.world.user_name(user));
        let mut users = split(&jobs, user, String::from);
        let waiting = |group: &Group| group.sums.means_s()[0] * group.sums.jobs as f64;
        users.sort_by(|a, b| waiting(b).total_cmp(&waiting(a)));
        let mut is_compared = vec![false; world.jobs().len()];
        jobs.iter().for_each(|job| is_compared[job.ran.position] = true);
        let compared = world
            .jobs()
            .zip(&outcome.causes)
            .filter(|(job, _)| is_compared[world.position(job.id())]);
        let all = Group::new("all", &jobs);
        let of_sites =
            Vec::from_iter(sites.iter().map(|(site, evidence)| (&site.verdict, evidence)));
        Ok(Self {
            verdict: Verdict::of_all(&all.evidence(&jobs, &histories), &of_sites),
            promise: None,
            all,
            sites: sites.into_iter().map(|(site, _)| site).collect(),
            widths: split(&jobs, |ran| Some(width_class(ran.job)), |(_, name)| name.into()),
            users,
            weeks: split(&jobs, |ran| Some(week(ran)), |week| week.to_string()),
            replayed: Causes::new(&world, compared.map(|(job, &causes)| (job.id(), causes, None))),
            recorded: Causes::new(&record.world, jobs.iter().map(|job| job.recorded_causes)),
            warnings: outcome.warnings,
        })
    }
}

fn replay(
    scenario: &Scenario,
    causes: bool,
    cancel: Option<&AtomicBool>,
) -> Result<(World, Outcome), Error> {
    let (world, mut options) = (scenario.world(scenario.seed())?, Options::seeded(scenario.seed()));
    (options.record_jobs, options.causes, options.cancel) = (true, causes, cancel);
    let outcome = simulate(&world, &going_alone(scenario)?, &options);
    Ok((world, outcome.map_err(|error| scenario.run_error(error))?))
}

/// A group for each key that some job has.
fn split<K: Ord>(
    jobs: &[Both<'_>],
    key: impl Fn(&Ran<'_>) -> Option<K>,
    name: impl Fn(K) -> String,
) -> Vec<Group> {
    let mut groups = BTreeMap::<K, Vec<_>>::new();
    for (key, job) in jobs.iter().filter_map(|job| Some((key(job.ran)?, job))) {
        groups.entry(key).or_default().push(job);
    }
    groups.into_iter().map(|(key, jobs)| Group::new(name(key), jobs)).collect()
}
