//! The messages about a job's copies arriving.

use super::dispatch::Dispatcher;
use crate::model::SiteId;
use crate::moves::copying;
use crate::state::copies::Says;

pub(super) fn receive(run: &mut Dispatcher<'_>, site: SiteId, slot: u32) {
    let note = run.state.copies.notes.remove(slot as usize);
    let job = run.world.job(note.job);
    match note.says {
        Says::Queue => {
            let admits = run.world.allows(job, site, run.state.now)
                && !copying::is_taken(&run.state, site, note.job)
                && run.lends(site, job.home())
                && run.scheduler(site, |layer, env| layer.admit(env, job, note.from));
            let answer = if admits { copying::accept } else { copying::refuse };
            answer(&mut run.state, site, note);
        }
        Says::Refused => copying::strike_off(&mut run.state, note),
        Says::Ready => copying::grant(&mut run.state, site, note),
        Says::Granted => copying::take_over(&mut run.state, site, note),
        Says::Revoked => copying::discard(&mut run.state, site, note.job),
    }
}
