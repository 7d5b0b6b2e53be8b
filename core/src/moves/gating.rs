//! A job at its gate, and the jobs that others wait for.

use crate::model::{Ending, Job, JobId};
use crate::state::State;
use crate::state::agenda::EventKind;
use crate::state::gates::Passage;
use crate::state::jobs::Stage;

/// Whether a job that has a gate may go on. If not, it is brought back when it may, or rejected.
#[cold]
pub(crate) fn pass(state: &mut State, job: Job<'_>) -> bool {
    let (id, home) = (job.id(), job.home());
    let passage = state.gates.try_to_pass(id, &state.world.gates()[&id], state.now);
    let live = &mut state.jobs[id];
    live.history_mut().passed_gate = Some(state.now);
    let (stage, text) = match passage {
        Passage::Open => return true,
        Passage::AwaitsJobs => (Stage::Blocked, "waits for a dependency".into()),
        Passage::AwaitsTurn => (Stage::Blocked, "waits for other tasks of its array to end".into()),
        Passage::AwaitsTime(time) => {
            state.agenda.add(time, home, EventKind::Submit { job: id });
            (Stage::New, format!("is held until {time}"))
        }
        Passage::Never => {
            state.sites.count_departure(home);
            turn_away(state, job, false, "a job that it depends on did not complete");
            return false;
        }
    };
    live.enter(stage);
    state.tell(id, home, |_| text);
    false
}

/// Rejects a job that no policy has seen.
#[cold]
pub(crate) fn turn_away(state: &mut State, job: Job<'_>, is_unfit: bool, reason: &str) {
    state.tell(job.id(), job.home(), |_| format!("rejected: {reason}"));
    state.jobs.remove(job.id());
    state.tally.add_unseen(job, state.now, is_unfit);
    state.progress += 1;
    reach(state, job.id(), Some(Ending::Rejected));
}

/// A job has started, or has ended for good in that way. Those that wait for it hear at once.
#[inline]
pub(crate) fn reach(state: &mut State, job: JobId, ending: Option<Ending>) {
    if !state.gates.is_empty() {
        wake_watchers(state, job, ending);
    }
}

fn wake_watchers(state: &mut State, job: JobId, ending: Option<Ending>) {
    for other in state.gates.reach(job, ending) {
        if state.jobs.get(other).is_some_and(|live| live.stage == Stage::Blocked) {
            let live = &mut state.jobs[other];
            live.enter(Stage::New);
            state.agenda.add(state.now, live.at, EventKind::Submit { job: other });
        }
    }
}
