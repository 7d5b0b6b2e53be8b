//! The news of a job's end coming home.

use super::dispatch::Dispatcher;
use super::{locks, placing};
use crate::metrics::JobRecord;
use crate::model::{Attempt, Ending, Job};
use crate::moves::{gating, running};
use crate::registry::layers::News;
use crate::state::agenda::EventKind;

#[inline]
pub(super) fn report_end(run: &mut Dispatcher<'_>, job: Job<'_>) {
    let attempt = running::attempt(&run.state, job);
    if attempt.ending != Ending::Rejected {
        run.spread(attempt.site, job, News::Hosted(&attempt));
    }
    if attempt.site == job.home() {
        conclude(run, job, &attempt);
    } else {
        run.state.send_reliably(attempt.site, job.home(), EventKind::Outcome { job: job.id() });
    }
}

pub(super) fn receive_outcome(run: &mut Dispatcher<'_>, job: Job<'_>) {
    run.state.tell(job.id(), job.home(), |_| "the outcome came home".into());
    run.state.stir(job.home());
    let attempt = running::attempt(&run.state, job);
    conclude(run, job, &attempt);
}

#[inline]
fn conclude(run: &mut Dispatcher<'_>, job: Job<'_>, attempt: &Attempt) {
    let (id, home) = (job.id(), job.home());
    run.spread(home, job, News::Outcome(attempt));
    let live = &mut run.state.jobs[id];
    if !attempt.is_last {
        live.history_mut().resubmissions += u32::from(attempt.ending != Ending::Evicted);
        run.state.tally.drop_allocation(id);
        (live.at, live.retries) = (home, 0);
        live.forget_search();
        run.state.sites.count_arrival(home);
        run.state.tell(id, home, |_| "submitted again".into());
        return placing::hand_to_scheduler(run, job);
    }
    let history = live.history();
    let record = JobRecord {
        job: id,
        ending: attempt.ending,
        site: attempt.site,
        start: attempt.start,
        end: attempt.end,
        lock_wait: history.lock_wait,
        transfer_wait: history.transfer_wait,
        resubmissions: history.resubmissions,
        cost: live.cost,
        evictions: history.evictions,
    };
    run.state.tally.add_job(job, record);
    run.state.jobs.remove(id);
    gating::reach(&mut run.state, id, Some(attempt.ending));
    if !job.locks().is_empty() {
        locks::release_locks(run, job);
    }
}
