//! A Python class as a predictor.

use gridweave_core::{self as core, Predictor, Report, Span, Time};
use pyo3::prelude::*;

use crate::script::Script;
use crate::values::Job;

/// What has been predicted for a job that still runs.
#[pyclass(frozen, get_all, module = "gridweave")]
pub(crate) struct Overrun {
    first: f64,
    last: f64,
    corrections: u32,
}

impl Predictor for Script {
    fn predict(&mut self, job: core::Job<'_>, now: Time) -> Span {
        self.call("predict", || (Job::from(job), now.as_secs_f64())).unwrap_or(job.estimate())
    }

    fn correct(&mut self, job: core::Job<'_>, overrun: core::Overrun) -> Span {
        let [first, last] = [overrun.first, overrun.last].map(Span::as_secs_f64);
        let overrun = Overrun { first, last, corrections: overrun.corrections };
        self.call("correct", || (Job::from(job), overrun)).unwrap_or(job.estimate())
    }

    fn on_ended(&mut self, job: core::Job<'_>, runtime: Span, now: Time) {
        self.call::<_, ()>("on_ended", || {
            (Job::from(job), runtime.as_secs_f64(), now.as_secs_f64())
        });
    }

    fn report(&self, report: &mut Report) {
        self.add_to(report);
    }
}
