//! Replaying models of the sites, on all their jobs or on a sample.
//!
//! Sites that go alone do not affect each other, so one run tries a model at every site.

use std::rc::Rc;

use gridweave_core::{Gate, JobId, Policies, Span, Time, World};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::runs::breakdown::Extras;
use crate::runs::evaluate::Evaluator;
use crate::runs::grid::going_alone;
use crate::runs::trial::Trial;
use crate::scenario::Scenario;
use crate::scenario::spec::{End, SiteTable};
use crate::study::agreement::Pair;
use crate::study::recorded::{History, Ran};

/// The most that one replay of the search may cost, in jobs that meet an empty queue.
const BUDGET: f64 = 60_000.0;

/// A job that finds so many others waiting costs as much as one more.
const DEPTH: f64 = 300.0;

/// A site that costs less is not sampled.
const CHEAP: f64 = 5000.0;

/// A sample has so many spans of time, spread evenly over a site's log.
const SPANS: u64 = 8;

/// A job on which a model is judged.
struct Judged {
    /// Its index in its site's history, and its position in the replay's world.
    index: usize,
    position: usize,
    recorded_s: f64,
    /// Its wait counts only up to this, since later jobs are not replayed.
    most_s: f64,
}

/// A site's judged jobs in order: each with its index in the history, and its waits if the replay ran it.
pub(super) type Waits = Rc<[(usize, Option<Pair>)]>;

pub(super) struct Replays<'a> {
    given: &'a Scenario,
    evaluator: &'a Evaluator<'a>,
    alone: Policies,
    /// The jobs of the sample, each with the time until which it is held.
    sample: Option<Vec<(JobId, Time)>>,
    judged: Vec<Vec<Judged>>,
    /// By site, and by its table as JSON.
    known: FxHashMap<(usize, String), Waits>,
}

impl<'a> Replays<'a> {
    pub(super) fn of_all(
        given: &'a Scenario,
        evaluator: &'a Evaluator<'a>,
        histories: &[History<'_>],
    ) -> Result<Self, Error> {
        let judged = |history: &History<'_>| {
            let measured = history.jobs.iter().enumerate().filter(|(_, ran)| ran.is_measured);
            Vec::from_iter(measured.map(|(index, ran)| Judged {
                index,
                position: ran.position,
                recorded_s: ran.wait_s(),
                most_s: f64::INFINITY,
            }))
        };
        let judged = histories.iter().map(judged).collect();
        Ok(Self {
            given,
            evaluator,
            alone: going_alone(given)?,
            sample: None,
            judged,
            known: FxHashMap::default(),
        })
    }

    /// Replays of a sample, if all jobs would cost too much. Each span of it begins as the log has it, with
    /// the jobs that then ran or waited.
    pub(super) fn sampled(&self, histories: &[History<'_>]) -> Option<Self> {
        let costs = Vec::from_iter(histories.iter().map(cost));
        let share = Some(BUDGET / costs.iter().sum::<f64>()).filter(|&share| share < 0.7)?;
        let (mut sample, mut judged) = (Vec::new(), Vec::new());
        for (history, cost) in histories.iter().zip(costs) {
            let (first, last) = history.period();
            let step = (last - first) / SPANS + Span::from_secs(1);
            let length = step.mul_f64(share.max(CHEAP / cost).clamp(0.04, 1.0));
            let mut own = Vec::new();
            for (index, ran @ Ran { job, ready, start, end, .. }) in history.jobs.iter().enumerate()
            {
                // The first span that ends after the job came. The last one ends with the log.
                let until =
                    first + step * (1 + (job.submit() - first).as_micros() / step.as_micros());
                let from = first + ((until - first) - length);
                if job.submit() >= from && ran.is_measured {
                    let most_s = if length < step && until <= last {
                        (until - job.submit()).as_secs_f64()
                    } else {
                        f64::INFINITY
                    };
                    own.push(Judged {
                        index,
                        position: sample.len(),
                        recorded_s: ran.wait_s(),
                        most_s,
                    });
                }
                sample.extend((*end >= from).then_some((job.id(), from.clamp(*ready, *start))));
            }
            judged.push(own);
        }
        Some(Self {
            alone: self.alone.clone(),
            sample: Some(sample),
            judged,
            known: FxHashMap::default(),
            ..*self
        })
    }

    /// For each site, the waits under each of its tables. None is replayed twice.
    pub(super) fn waits(
        &mut self,
        label: &str,
        tables: &[Vec<SiteTable>],
    ) -> Result<Vec<Vec<Waits>>, Error> {
        let key = |site: usize, table: &SiteTable| {
            (site, serde_json::json!(in_effect(table)).to_string())
        };
        let mut batch: Vec<Vec<(usize, &SiteTable)>> = Vec::new();
        for (site, own) in tables.iter().enumerate() {
            let mut count = 0;
            for table in own {
                self.known.entry(key(site, table)).or_insert_with(|| {
                    count += 1;
                    batch.resize(batch.len().max(count), Vec::new());
                    batch[count - 1].push((site, table));
                    Waits::default()
                });
            }
        }
        let scenarios =
            batch.iter().map(|tables| self.scenario(tables)).collect::<Result<Vec<_>, _>>()?;
        let extras = Extras { waits: true, ..Extras::default() };
        let trials = Vec::from_iter(
            scenarios.iter().map(|own| Trial { extras, ..Trial::new(own, &self.alone) }),
        );
        let runs =
            if trials.is_empty() { Vec::new() } else { self.evaluator.runs(label, &trials)? };
        for (tables, run) in batch.into_iter().zip(runs) {
            let waits = run.waits.expect("the trial asks for the waits");
            for (site, table) in tables {
                let pair = |job: &Judged| {
                    let wait_s = waits.seconds(job.position);
                    (
                        job.index,
                        wait_s.map(|own| (job.recorded_s.min(job.most_s), own.min(job.most_s))),
                    )
                };
                self.known.insert(key(site, table), self.judged[site].iter().map(pair).collect());
            }
        }
        let of_site = |(site, own): (usize, &Vec<SiteTable>)| {
            Vec::from_iter(own.iter().map(|table| self.known[&key(site, table)].clone()))
        };
        Ok(tables.iter().enumerate().map(of_site).collect())
    }

    /// The waits of each site under its one table.
    pub(super) fn each(
        &mut self,
        label: &str,
        tables: impl Iterator<Item = SiteTable>,
    ) -> Result<Vec<Waits>, Error> {
        Ok(self.waits(label, &Vec::from_iter(tables.map(|table| vec![table])))?.concat())
    }

    fn scenario(&self, tables: &[(usize, &SiteTable)]) -> Result<Scenario, Error> {
        let scenario = self.given.patched(|spec| {
            spec.shake = None;
            tables.iter().for_each(|&(site, table)| spec.site[site] = table.clone());
        })?;
        let Some(sample) = &self.sample else { return Ok(scenario) };
        let (world, mut part) = (scenario.world(scenario.seed())?, World::builder());
        world.sites().iter().for_each(|site| _ = part.site(site.clone()));
        for &(id, held) in sample {
            let mut job = world.job_spec(id);
            // The jobs that it waited for may not be in the sample, so it is held as long as they held it.
            let mut gate = Gate::default();
            (gate.not_before, gate.throttle) = (
                Some(held).filter(|&held| held > job.submit),
                job.gate.and_then(|own| own.throttle),
            );
            (job.gate, job.locks) = ((gate != Gate::default()).then(|| gate.into()), Vec::new());
            part.job(job);
        }
        Scenario::from_world(scenario.name(), part.build().map_err(Error::failure)?)
    }
}

/// A table without the keys that its end of the range does not read.
fn in_effect(table: &SiteTable) -> SiteTable {
    let mut table = table.clone();
    match table.unexplained_as.take().unwrap_or_default() {
        End::Hold => table.unexplained_stretch = None,
        End::Queueing => table.unexplained.clear(),
    }
    table
}

/// What a replay of all its jobs is likely to cost.
fn cost(history: &History<'_>) -> f64 {
    let waiting =
        history.cores_in_use().pieces().map(|piece| f64::from(piece.waiting)).sum::<f64>();
    history.jobs.len() as f64 + waiting / DEPTH
}

/// The waits of the jobs of a history, which may be only the first of the site's.
pub(super) fn within<'w>(waits: &'w Waits, history: &History<'_>) -> &'w [(usize, Option<Pair>)] {
    &waits[..waits.partition_point(|job| job.0 < history.jobs.len())]
}

pub(super) fn pairs(waits: &[(usize, Option<Pair>)]) -> impl Iterator<Item = Pair> + Clone {
    waits.iter().filter_map(|job| job.1)
}
