//! Keeping a site's predictions up with the jobs that run.

use super::state::ClusterState;
use crate::model::{JobId, Span, Time};
use crate::queue::predictor::Overrun;

/// A job is corrected this often at most, so that no predictor can stall a run with tiny steps.
const MOST_CORRECTIONS: u32 = 1000;

/// Predicts anew for the jobs that have outlived their predictions. With no predictor, such a job is
/// expected to run to its user's estimate.
#[inline]
pub(super) fn correct(state: &mut ClusterState, now: Time) {
    if !state.has_predictions {
        return;
    }
    let overdue = state.expected_ends().iter().take_while(|own| own.0 <= now).copied();
    for (before, slot) in overdue.collect::<Vec<_>>() {
        let record = &mut state.records[slot as usize];
        let (stored, first, limit) = (record.stored, record.estimate, record.limit);
        let (job, run) = (state.world.job_from(record.job, &stored), record.run_mut());
        let mut end = before;
        while end <= now
            && run.corrections < MOST_CORRECTIONS
            && !run.is_signalled
            && run.suspended.is_none()
        {
            let overrun = Overrun { first, last: run.prediction, corrections: run.corrections };
            let next = state
                .policies
                .predictor
                .ask(|policy| policy.correct(job, overrun).min(Span::LIMIT));
            let next = next.unwrap_or(job.estimate());
            run.corrections =
                if next > run.prediction { run.corrections + 1 } else { MOST_CORRECTIONS };
            run.prediction = run.prediction.max(next);
            end = end.max(run.start + run.paused + run.prediction.scaled(limit, job.estimate()));
        }
        if end > before {
            let planned = end.max(run.end);
            state.retime(slot, (planned, end));
        }
    }
}

/// Tells the predictor of a job that has run to its end.
#[inline]
pub(super) fn learn(state: &mut ClusterState, job: JobId, now: Time) {
    let Some(slot) = state.policies.predictor.is_filled().then(|| state.slot(job)).flatten() else {
        return;
    };
    let record = &state.records[slot as usize];
    let (job, run) = (state.world.job_from(job, &record.stored), record.run());
    let runtime = (now - run.start - run.paused).scaled(job.estimate(), record.limit);
    state.policies.predictor.ask(|policy| policy.on_ended(job, runtime, now));
}
