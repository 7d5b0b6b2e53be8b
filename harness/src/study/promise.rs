//! Whether the gain that a study promised has come, by the logs of a later time.
//!
//! Later jobs are other jobs, so their waits are not held against the earlier ones. They are held against a replay
//! of the same jobs on the sites as they were.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use gridweave_core::{Gate, JobSpec, LockId, Options, SiteId, Span, World, simulate};
use serde::Serialize;

use super::judging::ENOUGH;
use super::recorded::{Ran, Record};
use crate::Error;
use crate::deploy::GUESTS;
use crate::runs::pairing::JobWaits;
use crate::scenario::Scenario;
use crate::scenario::spec::PromiseTable;
use crate::stats::Estimate;

/// A change this near to the promised one keeps the promise.
const NEAR: f64 = 0.1;

/// Slurm's federation has the number of a job's home above so many bits of its id.
const LOCAL_BITS: u32 = 26;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kept {
    Yes,
    Partly,
    No,
}

/// Each change is a share of the wait without the option.
#[derive(Debug, Serialize)]
pub(crate) struct Promise {
    pub(crate) kept: Kept,
    pub(crate) promised: f64,
    pub(crate) interval: Option<[f64; 2]>,
    pub(crate) measured: f64,
    /// What the model makes of the option on the later jobs.
    pub(crate) expected: f64,
    pub(crate) jobs: usize,
    /// Those of them that ended away from home.
    pub(crate) moved: usize,
    /// From a job's first submission to its last start.
    pub(crate) recorded_wait_s: f64,
    /// That of the replay without the option, corrected by the error that the model had in the study.
    pub(crate) wait_without_s: f64,
}

/// A job as it was submitted at its home.
struct Submitted<'w> {
    spec: JobSpec<'w>,
    wait_s: Option<f64>,
    has_moved: bool,
}

impl Promise {
    /// Both scenarios have the later logs.
    pub(crate) fn new(
        promise: &PromiseTable,
        [today, option]: [&Scenario; 2],
        cancel: Option<&AtomicBool>,
    ) -> Result<Self, Error> {
        let record = Record::new(today)?;
        let jobs = submitted(today, option, &record);
        let replay = |scenario: &Scenario| -> Result<JobWaits, Error> {
            let (world, mut options) = (with_jobs(scenario, &jobs)?, Options::seeded(today.seed()));
            (options.record_jobs, options.cancel) = (true, cancel);
            let outcome = simulate(&world, &scenario.own_policies()?, &options);
            Ok(JobWaits::new(&world, &outcome.map_err(|error| scenario.run_error(error))?.records))
        };
        let (without, with) = (replay(today)?, replay(option)?);
        let compared = jobs.iter().enumerate().filter_map(|(position, job)| {
            Some((
                [job.wait_s?, without.seconds(position)?, with.seconds(position)?],
                job.has_moved,
            ))
        });
        let jobs = Vec::from_iter(compared);
        if jobs.is_empty() {
            return Err(Error::input("no job of the later logs can run at the sites as they were"));
        }
        let [recorded_wait_s, without_s, with_s] =
            [0, 1, 2].map(|kind| Estimate::of(jobs.iter().map(|job| job.0[kind])).mean);
        let wait_without_s = without_s / promise.model_ratio.unwrap_or(1.0);
        let change = |from_s: f64, to_s: f64| (to_s - from_s) / from_s.max(1.0);
        let measured = change(wait_without_s, recorded_wait_s);
        let is_gain = measured <= -ENOUGH;
        Ok(Self {
            kept: match measured <= promise.change + NEAR {
                true if is_gain || promise.change > -ENOUGH => Kept::Yes,
                _ if is_gain => Kept::Partly,
                _ => Kept::No,
            },
            promised: promise.change,
            interval: promise.interval,
            measured,
            expected: change(without_s, with_s),
            jobs: jobs.len(),
            moved: jobs.iter().filter(|job| job.1).count(),
            recorded_wait_s,
            wait_without_s,
        })
    }
}

fn is_guest(ran: &Ran<'_>) -> bool {
    ran.job.request().account.as_ref().is_some_and(|name| name.starts_with(GUESTS))
}

/// The logged jobs, each once and at its home. A guest is in its host's log, once for each of its runs.
fn submitted<'w>(today: &Scenario, option: &Scenario, record: &'w Record) -> Vec<Submitted<'w>> {
    let (world, histories) = (&record.world, record.histories());
    let (mut of_federation, mut homes) = (BTreeMap::<u32, Vec<Ran<'_>>>::new(), BTreeMap::new());
    let mut jobs = Vec::new();
    for &ran in histories.iter().flat_map(|history| &history.jobs) {
        match today.label(world, ran.job.id()).id.parse::<u32>() {
            Ok(id) if id >> LOCAL_BITS > 0 => {
                homes.extend((!is_guest(&ran)).then_some((id >> LOCAL_BITS, ran.job.home())));
                of_federation.entry(id).or_default().push(ran);
            }
            _ => jobs.push(at_home(world, option, &[ran], None)),
        }
    }
    for (id, mut runs) in of_federation {
        runs.sort_by_key(|ran| ran.start);
        match runs.iter().any(is_guest) {
            true => {
                jobs.push(at_home(world, option, &runs, homes.get(&(id >> LOCAL_BITS)).copied()))
            }
            false => jobs.extend(runs.chunks(1).map(|run| at_home(world, option, run, None))),
        }
    }
    jobs.sort_by_key(|job| job.spec.submit);
    jobs
}

/// The one job that had these `runs`.
fn at_home<'w>(
    world: &'w World,
    option: &Scenario,
    runs: &[Ran<'_>],
    home: Option<SiteId>,
) -> Submitted<'w> {
    let (first, last) = (&runs[0], &runs[runs.len() - 1]);
    let (mut spec, host) = (world.job_spec(last.job.id()), last.job.home());
    (spec.home, spec.submit) = (home.unwrap_or(host), first.job.submit());
    // The jobs that it waited for may have moved, so it is held as long as they held it.
    let mut gate = Gate::default();
    gate.not_before = Some(first.ready).filter(|&ready| ready > spec.submit);
    gate.throttle = spec.gate.and_then(|own| own.throttle);
    spec.gate = (gate != Gate::default()).then(|| gate.into());
    if spec.home != host {
        // Its host gave it these, and a longer time limit.
        let request = Arc::make_mut(spec.request.get_or_insert_default());
        (request.account, request.qos, request.partitions) = (None, None, Vec::new());
        let slowdown = option.sites()[spec.home.index()].sharing.remote_slowdown;
        let at_home = |span: Span| span.mul_f64(slowdown.recip());
        (spec.runtime, spec.estimate) = (at_home(spec.runtime), at_home(spec.estimate));
    }
    let wait_s = first.is_measured.then(|| (last.start - spec.submit).as_secs_f64());
    Submitted { has_moved: spec.home != host, spec, wait_s }
}

/// The scenario's world with these jobs in place of its own, delayed as its own would be.
fn with_jobs(scenario: &Scenario, jobs: &[Submitted<'_>]) -> Result<World, Error> {
    let (own, mut world) = (scenario.world(scenario.seed())?, World::builder());
    own.sites().iter().for_each(|site| _ = world.site(site.clone()));
    for lock in (0..own.lock_count()).map(LockId::new).filter(|&lock| own.seats(lock) > 1) {
        world.license(own.lock_name(lock), own.seats(lock));
    }
    world.network(own.network().clone()).seed(scenario.seed());
    for (position, job) in jobs.iter().enumerate() {
        let mut spec = job.spec.clone();
        scenario.delay(&mut spec, position);
        world.job(spec);
    }
    world.build().map_err(Error::failure)
}
