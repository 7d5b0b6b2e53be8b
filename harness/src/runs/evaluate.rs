//! The one way to get runs: from the cache, from a run that cannot differ, or by simulating.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use gridweave_core::__private::panic_text;
use gridweave_core::{Options, Span, World, simulate};

use super::breakdown::Breakdown;
use super::cache::Cache;
use super::causes::Causes;
use super::pairing::{JobWaits, Pairing};
use super::pool::{Lost, Pool, Progress, Work};
use super::run::{Attempt, Draws, Run, RunFailure};
use super::schedule::Schedule;
use super::timeline::Timeline;
use super::trial::Trial;
use super::worklist::Worklist;
use super::{jobs_file, omniscient};
use crate::Error;
use crate::scenario::{RunResults, Scenario};

/// Where and how batches are run.
pub(crate) struct Evaluator<'a> {
    pub(crate) pool: &'a Pool,
    /// Each run is saved here as it ends, and none that is here is repeated. So a task resumes by
    /// giving the same batches again, and processes that share a cache may each take a part of one.
    pub(crate) cache: Option<&'a Cache>,
    /// How long one run may take by the wall clock.
    pub(crate) timeout: Span,
}

impl Evaluator<'_> {
    /// Hands `finished` each trial's index and outcome, once, in no fixed order. `label` names the
    /// task for the pool's watcher.
    ///
    /// No outcome is kept, and a world lives only while its runs do, so memory grows with the threads.
    /// The trials of one world start from the last, so put the quick ones first. A run that fails is
    /// no error here; a world that cannot be built and a run that cannot be saved are.
    pub(crate) fn evaluate(
        &self,
        label: &str,
        batch: &[Trial<'_>],
        mut finished: impl FnMut(usize, Attempt),
    ) -> Result<(), Error> {
        let worklist = Worklist::new(batch);
        if let Some(cache) = self.cache {
            self.resume(cache, &worklist, &mut finished);
        }
        let open: Vec<_> = worklist.open().collect();
        let task = self.pool.begin(label, open.len());
        let mut worlds = LatestWorld::default();
        let pieces = open.into_iter().filter(|&piece| worklist.take(piece)).map(|piece| {
            let trial = worklist.trial(piece);
            let judge = trial.judged_in.map(|own| own.world_at(trial.seed, trial.load_factor));
            Ok((piece, work(trial, worlds.get(trial)?, judge.transpose()?)))
        });
        let timeout = Duration::from_micros(self.timeout.as_micros());
        self.pool.execute(timeout, pieces, |piece, result| {
            let simulation = match result.unwrap_or_else(|lost| Err(self.failure(lost))) {
                Ok(fresh) => Ok(fresh.with_jobs_file(worklist.trial(piece))?),
                Err(failure) => Err(failure),
            };
            if let (Some(cache), Ok(simulated)) = (self.cache, &simulation)
                && let Some(inputs) = worklist.trial(piece).inputs()
            {
                cache.save(&inputs, simulated)?;
            }
            (0..worklist.settle(piece, &simulation, &mut finished)).for_each(|_| task.advance());
            Ok(())
        })
    }

    /// The runs of a batch in its order. One that fails is an error.
    pub(crate) fn runs(&self, label: &str, batch: &[Trial<'_>]) -> Result<Vec<Run>, Error> {
        let mut attempts = BTreeMap::new();
        self.evaluate(label, batch, |index, attempt| _ = attempts.insert(index, attempt))?;
        let named = |(index, attempt): (usize, Attempt)| match attempt {
            Err(RunFailure::Engine(error)) => {
                Err(batch[index].scenario.run_error((*error).clone()))
            }
            other => {
                other.map_err(|error| Error::failure(format!("{}: {error}", batch[index].policies)))
            }
        };
        attempts.into_iter().map(named).collect()
    }

    fn resume(
        &self,
        cache: &Cache,
        worklist: &Worklist<'_>,
        finished: &mut dyn FnMut(usize, Attempt),
    ) {
        let mut saved = 0;
        for piece in worklist.open() {
            let trial = worklist.trial(piece);
            if let Some(simulated) =
                trial.inputs().and_then(|inputs| cache.load(&inputs, trial.extras.jobs_file))
            {
                worklist.take(piece);
                saved += worklist.settle(piece, &Ok(simulated), finished);
            }
        }
        if saved > 0 {
            self.pool.tell(Progress::Resumed { saved, total: worklist.piece_count() });
        }
    }

    fn failure(&self, lost: Lost) -> RunFailure {
        match lost {
            Lost::TimedOut => RunFailure::TimedOut(self.timeout),
            Lost::Panicked(panic) => RunFailure::Panicked(panic_text(&*panic)),
        }
    }
}

/// A simulation that has just ended.
struct Fresh {
    simulated: Run,
    /// For its jobs file, which takes names from the scenario and so is not made by a worker.
    jobs: Option<(Arc<World>, Schedule)>,
}

impl Fresh {
    fn with_jobs_file(mut self, trial: &Trial<'_>) -> Result<Run, Error> {
        if let Some((world, schedule)) = self.jobs {
            let mut file = Vec::new();
            jobs_file::write(
                trial.scenario,
                &world,
                &schedule,
                trial.extras.every_attempt,
                &mut file,
            )
            .map_err(Error::failure)?;
            self.simulated.jobs_file = Some(file.into());
        }
        Ok(self.simulated)
    }
}

fn work(
    trial: &Trial<'_>,
    (sites, tied_jobs): Prepared,
    judge: Option<World>,
) -> Work<'static, Result<Fresh, RunFailure>> {
    let Trial { load_factor, seed, pooled, detail, extras, .. } = *trial;
    let (policies, draws) = (trial.policies.clone(), trial.least_draws());
    let today = trial.today.map(|today| today.waits.clone());
    Box::new(move |stop| {
        let world = if pooled {
            Arc::new(sites.pooled())
        } else if omniscient::is_among(&policies) {
            Arc::new(sites.with_instant_messages())
        } else {
            sites.clone()
        };
        let judge = judge.as_ref().unwrap_or(&sites);
        let is_broken_down = extras.paired == 0 && Breakdown::is_needed(judge, extras);
        let mut options = Options::seeded(seed);
        (options.detail, options.causes) = (detail, extras.causes);
        let timeline_from = extras.timeline.filter(|_| detail);
        options.record_jobs = is_broken_down
            || extras.jobs_file
            || extras.waits
            || extras.paired > 0
            || timeline_from.is_some();
        options.cancel = Some(stop);
        let mut outcome = simulate(&world, &policies, &options)
            .map_err(|error| RunFailure::Engine(Arc::new(error)))?;
        let breakdown = is_broken_down.then(|| Breakdown::new(judge, &outcome.records, extras));
        let causes =
            extras.causes.then(|| Causes::of_run(&sites, &outcome.records, &outcome.causes));
        let timeline = timeline_from.map(|from| Timeline::new(&sites, &outcome.records, from));
        let waits = (extras.waits || extras.paired > 0 && today.is_none())
            .then(|| Arc::new(JobWaits::new(&sites, &outcome.records)));
        let pairing = (today.as_ref().or(waits.as_ref()).filter(|_| extras.paired > 0))
            .map(|today| Arc::new(Pairing::new(&sites, &outcome, today, extras.paired)));
        let jobs = extras.jobs_file.then(|| (world.clone(), Schedule::take(&mut outcome)));
        let simulated = Run {
            results: RunResults {
                metrics: outcome.metrics,
                load_factor,
                recorded_wait_s: None,
                tied_jobs,
            },
            detail: outcome.detail.map(Arc::new),
            timeline: timeline.map(Arc::new),
            warnings: outcome.warnings,
            draws: if outcome.used_randomness { draws.max(Draws::Choices) } else { draws },
            breakdown: breakdown.map(Arc::new),
            causes: causes.map(Arc::new),
            pairing,
            waits,
            jobs_file: None,
        };
        Ok(Fresh { simulated, jobs })
    })
}

/// Keeps the latest world, since runs come in the order of their worlds.
#[derive(Default)]
struct LatestWorld(Option<(WorldKey, Prepared)>);

/// A world, and how many of its jobs are [tied](Scenario::tied_jobs).
type Prepared = (Arc<World>, u64);

/// A setting, and the seed if that matters.
type WorldKey = ((*const Scenario, u64), Option<u64>);

impl LatestWorld {
    fn get(&mut self, trial: &Trial<'_>) -> Result<Prepared, Error> {
        let Trial { scenario, load_factor, seed, .. } = *trial;
        let wanted = (trial.setting(), scenario.depends_on_seed().then_some(seed));
        let world = match self.0.take().filter(|(key, _)| *key == wanted) {
            Some((_, world)) => world,
            None => {
                let world = Arc::new(scenario.world_at(seed, load_factor)?);
                (world.clone(), scenario.tied_jobs(&world))
            }
        };
        self.0 = Some((wanted, world.clone()));
        Ok(world)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;

    use gridweave_core::Policies;

    use super::*;
    use crate::input::OneOrMore;

    #[test]
    fn a_batch_over_variants_is_answered_in_full_and_simulated_once() {
        let text = "site = [{name = 'a', cores = 1}]\njob = [{runtime = 60}, {runtime = 60}, {runtime = 60}]";
        let scenario = Scenario::parse(text).unwrap();
        let sized =
            |cores: u32| scenario.patched(|spec| spec.site[0].cores = Some(OneOrMore::one(cores)));
        let (variants, policies) =
            ([1, 2, 3].map(|cores| sized(cores).unwrap()), Policies::default());
        let trial = |scenario, seed| Trial { seed, ..Trial::new(scenario, &policies) };
        let batch: Vec<_> =
            (1..=2).flat_map(|seed| variants.each_ref().map(|v| trial(v, seed))).collect();
        let resumed = Arc::new(Mutex::new(Vec::new()));
        let heard = resumed.clone();
        let pool = Pool::new(std::num::NonZeroUsize::new(1)).watched(move |progress| {
            if let Progress::Resumed { saved, total } = progress {
                heard.lock().unwrap().push((saved, total));
            }
        });
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::open(folder.path()).unwrap();
        let evaluator =
            Evaluator { pool: &pool, cache: Some(&cache), timeout: Span::from_hours(1) };
        let waits = |batch: &[Trial<'_>]| {
            let mut waits = vec![None; batch.len()];
            let keep = |index: usize, attempt: Attempt| {
                let metrics = attempt.unwrap().results.metrics;
                assert_eq!(metrics.seed, batch[index].seed);
                assert!(waits[index].replace(metrics.wait_s.mean).is_none());
            };
            evaluator.evaluate("", batch, keep).unwrap();
            waits
        };
        let expected = [60.0, 20.0, 0.0, 60.0, 20.0, 0.0].map(Some);
        assert_eq!(waits(&batch[..3]), expected[..3]);
        // Nothing draws from the seed, so the saved runs of the first answer the second too.
        assert_eq!(waits(&batch), expected);
        assert_eq!(*resumed.lock().unwrap(), [(6, 6)]);
        assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 3);
    }
}
