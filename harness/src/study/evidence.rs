//! How much ground a study's advice has, and what would give it more.

use gridweave_core::{Time, World};
use serde::Serialize;

use super::model::Model;
use super::sample::Sample;
use super::verdict::Trust;
use crate::output::{count, percent, plural};
use crate::scenario::spec::Clock;
use crate::scenario::{Basis, Scenario};

/// The shares of the jobs above which a flaw that touches them leaves weak evidence, and none.
const NOT_RUN: [f64; 2] = [0.02, 0.2];
const LONELY: [f64; 2] = [0.2, 0.5];
const GUESSED_SIZE: [f64; 2] = [0.0, 0.5];

/// With jobs in fewer periods, too few are left to confirm a choice.
const FEWEST_PERIODS: usize = 4;

/// A site with fewer jobs than this says nothing of the time that its log covers.
const FEWEST_JOBS: usize = 20;

/// From the strongest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Strength {
    Sound,
    Weak,
    None,
}

#[derive(Debug)]
pub(crate) struct Evidence {
    pub(crate) strength: Strength,
    /// Whole sentences, the gravest first.
    pub(crate) reasons: Vec<String>,
}

type Flaw = (Strength, String);

impl Evidence {
    /// `world` is today's, and `today` its replay.
    pub(super) fn new(asked: &Scenario, model: &Model, world: &World, today: &Sample) -> Self {
        let mut flaws = Vec::from_iter(lonely_jobs(asked, world));
        flaws.extend(guessed_sizes(asked, today));
        match &model.validation {
            Some(validation) => {
                let strength = match validation.verdict.trust {
                    Trust::Good => Strength::Sound,
                    Trust::Fair => Strength::Weak,
                    Trust::Poor => Strength::None,
                };
                flaws.extend(
                    validation.verdict.reasons.iter().map(|reason| (strength, reason.clone())),
                );
                flaws.extend(unchecked_sites(model, today));
            }
            None => flaws.push((Strength::Weak, why_unchecked(asked).into())),
        }
        if model.validation.as_ref().is_none_or(|found| found.verdict.jobs_not_run == 0) {
            flaws.extend(jobs_not_run(today));
        }
        flaws.extend(few_periods(today));
        if asked.logs().len() > 1 && asked.spec().clock == Some(Clock::Own) {
            flaws.push((Strength::Weak, "Each log runs on its own clock, so the sites' busy hours need not meet as they really do. Export the same dates from every site.".into()));
        }
        flaws.sort_by_key(|flaw| std::cmp::Reverse(flaw.0));
        let strength = flaws.first().map_or(Strength::Sound, |flaw| flaw.0);
        Self { strength, reasons: flaws.into_iter().map(|flaw| flaw.1).collect() }
    }
}

fn graded(share: f64, [weak, none]: [f64; 2], reason: String) -> Option<Flaw> {
    (share > weak).then_some((if share > none { Strength::None } else { Strength::Weak }, reason))
}

/// The first few names.
fn listed(names: &[&str]) -> String {
    let more = names.len().checked_sub(4).map(|more| format!(" and {} more", more + 1));
    names[..names.len().min(3)].join(", ") + &more.unwrap_or_default()
}

fn why_unchecked(asked: &Scenario) -> &'static str {
    if asked.logs().is_empty() {
        "The jobs are not from a log, so the advice holds only for work like theirs. Study a log of the real jobs."
    } else if asked.recorded_waits().is_none() {
        "The logs record no starts, so the model could not be held against what happened. Export each job's start time too."
    } else {
        "The recorded waits say nothing of another load factor, so the model could not be held against them. Study the logs at their own load first."
    }
}

/// Outside the time that its log covers, a site seems idle.
fn lonely_jobs(asked: &Scenario, world: &World) -> Option<Flaw> {
    if asked.logs().is_empty() {
        return None;
    }
    let mut submits = vec![Vec::<Time>::new(); world.sites().len()];
    world.jobs().for_each(|job| submits[job.home().index()].push(job.submit()));
    submits.retain(|times| times.len() >= FEWEST_JOBS.min(world.jobs().len().div_ceil(5)));
    // A log that covers the others' time still has its first job some while after theirs.
    let covered = |times: &Vec<Time>| {
        let (first, last) = (times[0].as_secs_f64(), times[times.len() - 1].as_secs_f64());
        let gap = (last - first) / times.len() as f64;
        [first - gap, last + gap]
    };
    let [mut starts, mut ends] =
        [0, 1].map(|end| Vec::from_iter(submits.iter().map(|times| covered(times)[end])));
    starts.sort_by(f64::total_cmp);
    ends.sort_by(f64::total_cmp);
    let is_lonely = |time: &&Time| {
        let at = time.as_secs_f64();
        starts.partition_point(|&start| start <= at) - ends.partition_point(|&end| end < at) < 2
    };
    let share =
        submits.iter().flatten().filter(is_lonely).count() as f64 / world.jobs().len() as f64;
    let reason = format!(
        "The logs cover different times: {} of the jobs were submitted when no other site's log runs, so the others only seem idle. Export the same dates from every site, or cut the logs with --from and --until.",
        percent(share)
    );
    graded(share, LONELY, reason).filter(|_| submits.len() > 1)
}

fn guessed_sizes(asked: &Scenario, today: &Sample) -> Option<Flaw> {
    let metrics = &today.runs[0].results.metrics;
    let guessed = asked.chosen_sizes().filter(|(_, basis)| *basis == Basis::Load);
    let names = std::collections::BTreeSet::from_iter(guessed.map(|(name, _)| name));
    let sites = metrics.sites.iter().filter(|site| names.contains(&*site.name));
    let share =
        sites.map(|site| site.jobs.submitted).sum::<u64>() as f64 / metrics.jobs.submitted as f64;
    let reason = format!(
        "Nothing says how large {} is, so its size is a guess, and its waits follow from that guess. Give the real size with --cores or in the scenario.",
        listed(&Vec::from_iter(names))
    );
    graded(share, GUESSED_SIZE, reason)
}

fn unchecked_sites(model: &Model, today: &Sample) -> Option<Flaw> {
    let recorded = &model.scenario.recorded_waits()?.sites;
    let sites = today.runs[0].results.metrics.sites.iter().zip(recorded);
    let unchecked = sites.filter(|(site, wait)| site.jobs.measured > 0 && wait.is_none());
    let names = Vec::from_iter(unchecked.map(|(site, _)| &*site.name));
    let reason = format!(
        "No starts are recorded at {}, so the model could not be held against what happened there. Export each job's start time too.",
        listed(&names)
    );
    (!names.is_empty()).then_some((Strength::Weak, reason))
}

fn jobs_not_run(today: &Sample) -> Option<Flaw> {
    let jobs = today.runs[0].results.metrics.jobs;
    let undone = jobs.submitted - jobs.completed;
    let reason = format!(
        "The model does not run {} of the {}, and the figures leave them out. Check the sites' sizes and limits.",
        count(undone),
        plural(jobs.submitted as usize, "job")
    );
    graded(undone as f64 / jobs.submitted as f64, NOT_RUN, reason)
}

fn few_periods(today: &Sample) -> Option<Flaw> {
    let periods = today.periods_with_jobs();
    let reason = format!(
        "The jobs fall into only {}, which is too few to choose on some and confirm on others. Export a longer time, or raise --periods.",
        plural(periods, "period")
    );
    (periods < FEWEST_PERIODS).then_some((Strength::Weak, reason))
}
