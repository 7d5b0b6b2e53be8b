//! A Python class as a queue order.

use gridweave_core::{self as core, QueuePolicy, QueuedJob, Refresh, Span, Time};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::script::{Returned, Script};
use crate::values::{Job, Status, span};

pub(crate) struct Order {
    pub(crate) script: Script,
    /// It hears of everything, and decides what the class does not.
    pub(crate) wrapped: Option<Box<dyn QueuePolicy>>,
}

impl Order {
    fn or_stop<T>(&self, result: PyResult<T>) -> T {
        Python::attach(|py| self.script.class.or_stop(py, result))
    }
}

impl QueuePolicy for Order {
    fn rank(&mut self, job: QueuedJob<'_>, now: Time) -> f64 {
        let own = self.script.call("rank", || (Job::queued(job), now.as_secs_f64()));
        own.or_else(|| Some(self.wrapped.as_mut()?.rank(job, now))).unwrap_or(0.0)
    }

    fn rank_all(&mut self, jobs: &[QueuedJob<'_>], status: &core::Status, ranks: &mut [f64]) {
        let arguments = || (Vec::from_iter(jobs.iter().copied().map(Job::queued)), Status(*status));
        if let Some(own) = self.script.call::<_, Vec<f64>>("rank_all", arguments) {
            if own.len() != ranks.len() {
                let cause =
                    format!("`rank_all` returned {} ranks for {} jobs", own.len(), ranks.len());
                self.or_stop::<()>(Err(PyValueError::new_err(cause)));
            }
            ranks.copy_from_slice(&own);
        } else if self.script.defines("rank") {
            Python::attach(|py| {
                let ranked =
                    self.script.instance.bind(py).getattr(pyo3::intern!(py, "rank")).and_then(
                        |method| {
                            let now = status.as_of.as_secs_f64().into_pyobject(py)?;
                            jobs.iter().zip(ranks).try_for_each(|(&job, rank)| {
                                *rank =
                                    f64::read(&method.call1((Job::queued(job), &now))?, "rank")?;
                                Ok(())
                            })
                        },
                    );
                self.script.class.or_stop(py, ranked);
            });
        } else if let Some(wrapped) = &mut self.wrapped {
            wrapped.rank_all(jobs, status, ranks);
        }
    }

    fn refresh(&self) -> Refresh {
        let ranks = self.script.defines("rank") || self.script.defines("rank_all");
        match (self.wrapped.as_ref().filter(|_| !ranks), self.script.class.refresh) {
            (Some(wrapped), _) => wrapped.refresh(),
            (None, None) => Refresh::Never,
            (None, Some(0.0)) => Refresh::EveryPass,
            (None, Some(seconds)) => Refresh::Every(self.or_stop(span(seconds))),
        }
    }

    fn estimate(&mut self, job: core::Job<'_>) -> Span {
        let usual = self.wrapped.as_mut().map_or(job.estimate(), |wrapped| wrapped.estimate(job));
        let own = self.script.call("estimate", || (Job::from(job),));
        own.map_or(usual, |seconds| self.or_stop(span(seconds)))
    }

    fn on_started(&mut self, job: QueuedJob<'_>, now: Time) {
        self.wrapped.iter_mut().for_each(|wrapped| wrapped.on_started(job, now));
        self.script.call::<_, ()>("on_started", || (Job::queued(job), now.as_secs_f64()));
    }

    fn on_ended(&mut self, job: QueuedJob<'_>, start: Time, now: Time) {
        self.wrapped.iter_mut().for_each(|wrapped| wrapped.on_ended(job, start, now));
        self.script.call::<_, ()>("on_ended", || {
            (Job::queued(job), start.as_secs_f64(), now.as_secs_f64())
        });
    }
}
