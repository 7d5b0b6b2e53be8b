//! The policy that says how long a job will run.

use std::any::Any;

use crate::model::{Job, Plays, Report, Span, Time, roles};

/// Says how long each job will run. A site's queue backfills by that, its order sees it as the job's
/// [estimate](crate::QueuedJob::estimate), and the site's status and forecasts count it. Time limits and the
/// calendar's reservations still go by the user's estimate.
///
/// Each site has its own instance. All spans are at speed 1. Only [`predict`](Self::predict) must be written.
///
/// ```
/// use gridweave_core::{Job, Predictor, Span, Time};
///
/// /// Users ask for three times what they need.
/// #[derive(Clone, Default, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
/// struct OneThird {}
///
/// impl Predictor for OneThird {
///     fn predict(&mut self, job: Job, _now: Time) -> Span {
///         job.estimate() / 3
///     }
/// }
///
/// gridweave_core::register!(predictor, "one-third", OneThird);
/// ```
#[allow(unused_variables)]
pub trait Predictor: 'static {
    /// How long a job will run. It is asked when the job joins the queue, and for each forecast of its wait.
    fn predict(&mut self, job: Job<'_>, now: Time) -> Span;

    /// How long a running job will have run in all, now that it has outlived its last prediction. If the
    /// answer is no longer than that, the job is taken to be about to end, and this is not asked again.
    fn correct(&mut self, job: Job<'_>, overrun: Overrun) -> Span {
        job.estimate()
    }

    /// A job has run to its end here, in that time.
    fn on_ended(&mut self, job: Job<'_>, runtime: Span, now: Time) {}

    /// Adds its own metrics at the end of the run.
    fn report(&self, report: &mut Report) {}
}

/// What has been predicted for a job that still runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Overrun {
    /// What [`Predictor::predict`] said.
    pub first: Span,
    /// The prediction that the job has outlived.
    pub last: Span,
    /// How often it has been corrected before.
    pub corrections: u32,
}

impl<P: Predictor> Plays<roles::predictor> for P {
    fn erase(instances: Vec<Self>) -> Box<dyn Any> {
        let boxed = |own| Box::new(own) as Box<dyn Predictor>;
        Box::new(Vec::from_iter(instances.into_iter().map(boxed)))
    }
}
