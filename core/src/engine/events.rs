//! Who handles each event and each step.

use super::dispatch::Dispatcher;
use super::{copies, hosting, offers, placing};
use crate::model::Role;
use crate::moves::{self, copying, lending, piloting, probing, searching};
use crate::registry::layers::{News, Signal};
use crate::state::agenda::{Event, EventKind};
use crate::state::steps::Step;
use crate::state::transfers::Lane;

/// Most events are messages, so those go to their policy with no call between.
#[inline(always)]
pub(super) fn deliver(run: &mut Dispatcher<'_>, event: Event) {
    match event.kind {
        EventKind::Message { role, from, slot } if !run.state.sites.is_down(event.site) => {
            run.signal(role, event.site, Signal::Message { from, slot })
        }
        _ => deliver_other(run, event),
    }
}

fn deliver_other(run: &mut Dispatcher<'_>, Event { site, kind }: Event) {
    let world = run.world;
    match kind {
        EventKind::QueryAlarm => {
            run.state.searches.expire(&run.state.jobs, run.state.now, &mut run.state.agenda)
        }
        EventKind::ProbesArrive { slot } => probing::answer_probes(&mut run.state, site, slot),
        EventKind::Offer { job, from } => offers::receive_offer(run, world.job(job), from, site),
        EventKind::Leave => lending::dismiss(&mut run.state, site),
        EventKind::Message { .. } => run.state.sites.defer(site, kind),
        _ if run.state.sites.is_down(site) => run.state.sites.defer(site, kind),
        EventKind::Timer { role, slot } => run.signal(role, site, Signal::Timer { slot }),
        EventKind::BackgroundTimer { role, slot, changes } => {
            if !run.state.sites.lull(site, role, slot, changes) {
                run.signal(role, site, Signal::Timer { slot });
            }
        }
        EventKind::Link { peer, is_up } => {
            copying::follow_link(&mut run.state, site, peer, is_up);
            run.signal_all(site, Signal::Link { peer, is_up })
        }
        EventKind::Copy { slot } => copies::receive(run, site, slot),
        EventKind::PilotIdle { pilot } => {
            let now = run.state.now;
            piloting::leave_if_idle(&mut run.state, site, pilot, now)
        }
        EventKind::DirectoryAnswer { slot } => run.show_directory(site, slot),
        EventKind::SearchOverdue { job, ticket, link } => {
            searching::give_up(&mut run.state, site, Some(job), ticket, link)
        }
        EventKind::PeersOverdue { ticket, link } => {
            searching::give_up(&mut run.state, site, None, ticket, link)
        }
        EventKind::ProbesReturn { slot } => probing::finish_probes(&mut run.state, slot),
        EventKind::Submit { job } => placing::begin(run, world.job(job)),
        EventKind::Pass => run.state.sites.wake(site),
        EventKind::Transfer { from, ticket } => {
            lending::receive_inputs(&mut run.state, Lane { to: site, from }, ticket)
        }
        EventKind::Bounce { peer } => {
            run.signal(Role::Scheduler, site, Signal::Link { peer, is_up: false })
        }
        EventKind::Retry { job, ticket } => moves::placing::retry(&mut run.state, job, ticket),
        EventKind::Reply { job, slot } => offers::receive_reply(run, world.job(job), site, slot),
        EventKind::Killed { job, slot } => {
            let attempt = run.state.jobs.take_killed(slot);
            run.spread(site, world.job(job), News::Hosted(&attempt));
        }
        EventKind::Outcome { job } => hosting::receive_outcome(run, world.job(job)),
    }
}

#[inline]
pub(super) fn take(run: &mut Dispatcher<'_>, step: Step) {
    let world = run.world;
    match step {
        Step::Ready(job) => placing::hand_to_scheduler(run, world.job(job)),
        Step::Ask(query) => placing::ask(run, query),
        Step::Choose { job, ticket, list } => placing::choose(run, job, ticket, list),
        Step::Peers { site, list } => placing::hand_over_peers(run, site, list),
        Step::Started { job, site } => {
            let now = run.state.now;
            run.team.filters.tell(site, |filter| filter.on_started(world.job(job), now));
            run.scheduler(site, |layer, env| layer.on_started(env, world.job(job)));
        }
        Step::Ended(job) => hosting::report_end(run, world.job(job)),
    }
}
