//! A Python class as a queue order.

use gridweave_core::{self as core, QueuePolicy, QueuedJob, Refresh, Report, Span, Time};
use pyo3::prelude::*;

use crate::kept_ranks::KeptRanks;
use crate::script::{Returned, Script};
use crate::values::{Job, Status, span};

pub(crate) struct Order {
    script: Script,
    /// It hears of everything, and decides what the class does not.
    wrapped: Option<Box<dyn QueuePolicy>>,
    /// If the class ranks all jobs together, but only when new ones have come. The engine has no such
    /// refresh, so it asks at every pass, and is given these in between.
    kept: Option<KeptRanks>,
}

impl Order {
    pub(crate) fn new(script: Script, wrapped: Option<Box<dyn QueuePolicy>>) -> Self {
        let is_kept = script.defines("rank_all") && script.class.refresh.is_none();
        Self { script, wrapped, kept: is_kept.then(KeptRanks::default) }
    }

    fn or_stop<T>(&self, result: PyResult<T>) -> T {
        Python::attach(|py| self.script.class.or_stop(py, result))
    }

    /// `ranks` come in as the wrapped order's.
    fn rank_together(&self, jobs: &[QueuedJob<'_>], status: &core::Status, ranks: &mut [f64]) {
        let shown =
            jobs.iter().zip(&*ranks).map(|(&job, &rank)| Job::ranked(job, status.as_of, rank));
        let own: Vec<f64> = self
            .script
            .call("rank_all", || (Vec::from_iter(shown), Status(*status)))
            .unwrap_or_default();
        self.script.check_ranks(&own, ranks.len(), "rank_all");
        ranks.copy_from_slice(&own);
    }

    /// Likewise. It looks the method up once for all jobs.
    fn rank_each(&self, jobs: &[QueuedJob<'_>], now: Time, ranks: &mut [f64]) {
        self.or_stop(Python::attach(|py| {
            let method = self.script.instance.bind(py).getattr(pyo3::intern!(py, "rank"))?;
            let seconds = now.as_secs_f64().into_pyobject(py)?;
            jobs.iter().zip(&mut *ranks).try_for_each(|(&job, rank)| {
                *rank =
                    f64::read(&method.call1((Job::ranked(job, now, *rank), &seconds))?, "rank")?;
                Ok(())
            })
        }));
        self.script.check_ranks(ranks, jobs.len(), "rank");
    }
}

impl QueuePolicy for Order {
    fn rank(&mut self, job: QueuedJob<'_>, now: Time) -> f64 {
        let mut rank = [self.wrapped.as_mut().map_or(0.0, |wrapped| wrapped.rank(job, now))];
        if self.script.defines("rank") {
            self.rank_each(&[job], now, &mut rank);
        } else if self.script.defines("rank_all") && !self.preempts() {
            // It stands last until all are ranked again. An order that preempts is asked about running
            // jobs too, and has the ranks of the one that it wraps.
            return f64::MAX;
        }
        rank[0]
    }

    fn rank_all(&mut self, jobs: &[QueuedJob<'_>], status: &core::Status, ranks: &mut [f64]) {
        if self.kept.as_ref().is_some_and(|kept| kept.fill(jobs, ranks)) {
            return;
        }
        match &mut self.wrapped {
            Some(wrapped) => wrapped.rank_all(jobs, status, ranks),
            None => ranks.fill(0.0),
        }
        if self.script.defines("rank_all") {
            self.rank_together(jobs, status, ranks);
        } else if self.script.defines("rank") {
            self.rank_each(jobs, status.as_of, ranks);
        }
        if let Some(kept) = &mut self.kept {
            jobs.iter().zip(ranks).for_each(|(&job, rank)| kept.keep(job, *rank));
        }
    }

    fn refresh(&self) -> Refresh {
        let ranks = self.script.defines("rank") || self.script.defines("rank_all");
        match (self.wrapped.as_ref().filter(|_| !ranks), self.script.class.refresh) {
            (Some(wrapped), _) => wrapped.refresh(),
            (None, None) if self.kept.is_some() => Refresh::EveryPass,
            (None, None) => Refresh::Never,
            (None, Some(0.0)) => Refresh::EveryPass,
            (None, Some(seconds)) => Refresh::Every(self.or_stop(span(seconds))),
        }
    }

    fn preempts(&self) -> bool {
        let usual = || self.wrapped.as_ref().is_some_and(|wrapped| wrapped.preempts());
        self.script.class.preempts.unwrap_or_else(usual)
    }

    fn estimate(&mut self, job: core::Job<'_>) -> Span {
        let usual = self.wrapped.as_mut().map_or(job.estimate(), |wrapped| wrapped.estimate(job));
        self.script.call("estimate", || (Job::estimated(job, usual),)).unwrap_or(usual)
    }

    fn on_started(&mut self, job: QueuedJob<'_>, now: Time) {
        self.kept.iter_mut().for_each(|kept| kept.forget(job));
        self.wrapped.iter_mut().for_each(|wrapped| wrapped.on_started(job, now));
        self.script.call::<_, ()>("on_started", || (Job::queued(job, now), now.as_secs_f64()));
    }

    fn on_suspended(&mut self, job: QueuedJob<'_>, now: Time) {
        self.wrapped.iter_mut().for_each(|wrapped| wrapped.on_suspended(job, now));
        self.script.call::<_, ()>("on_suspended", || (Job::queued(job, now), now.as_secs_f64()));
    }

    fn on_resumed(&mut self, job: QueuedJob<'_>, now: Time) {
        self.wrapped.iter_mut().for_each(|wrapped| wrapped.on_resumed(job, now));
        self.script.call::<_, ()>("on_resumed", || (Job::queued(job, now), now.as_secs_f64()));
    }

    fn report(&self, report: &mut Report) {
        self.wrapped.iter().for_each(|wrapped| wrapped.report(report));
        self.script.add_to(report);
    }

    fn on_ended(&mut self, job: QueuedJob<'_>, start: Time, now: Time) {
        self.wrapped.iter_mut().for_each(|wrapped| wrapped.on_ended(job, start, now));
        self.script.call::<_, ()>("on_ended", || {
            (Job::queued(job, now), start.as_secs_f64(), now.as_secs_f64())
        });
    }
}
