//! Who handles each event and each step.

use super::dispatch::Dispatcher;
use super::path;
use crate::agenda::{Event, Step};
use crate::api::call::Engine;
use crate::instances::{Notice, Question};
use crate::model::{Role, SiteId};
use crate::placing::Placement;

/// Most events are messages, so those go to their policy with no call between.
#[inline(always)]
pub(super) fn deliver(run: &mut Dispatcher<'_>, site: SiteId, event: Event) {
    match event {
        Event::Message { role, from, slot } if !run.engine.fed.sites.is_down(site) => {
            run.signal(role, site, Notice::Message { from, slot })
        }
        _ => deliver_other(run, site, event),
    }
}

fn deliver_other(run: &mut Dispatcher<'_>, site: SiteId, event: Event) {
    let (world, Engine { fed, hosts, broker, .. }) = (run.world, &mut run.engine);
    match event {
        Event::QueryAlarm => broker.searches.expire(fed),
        Event::ProbesArrive { slot } => broker.probes.answer(fed, hosts, site, slot),
        Event::Offer { job } => path::receive_offer(run, job, site),
        Event::Leave => {
            for refusal in hosts.dismiss(fed, site) {
                broker.receive_note(fed, hosts, world.job(refusal.job).home(), refusal);
            }
        }
        Event::Message { .. } => fed.sites.defer(site, event),
        _ if fed.sites.is_down(site) => fed.sites.defer(site, event),
        Event::BackgroundTimer { role, slot, changes }
            if changes == fed.sites.changes(site) && !fed.jobs.is_any_waiting_at(site) =>
        {
            fed.sites.put_to_sleep(site, role, slot)
        }
        Event::Timer { role, slot } | Event::BackgroundTimer { role, slot, .. } => {
            run.signal(role, site, Notice::Timer { slot })
        }
        Event::Link { peer, is_up } => {
            let (copies, admission) = hosts.copies();
            copies.follow_link(fed, admission, [site, peer], is_up);
            run.signal_all(site, Notice::Link { peer, is_up })
        }
        Event::Bounce { peer } => {
            run.signal(Role::Scheduler, site, Notice::Link { peer, is_up: false })
        }
        Event::DirectoryAnswer { slot } => run.show_directory(site, slot),
        Event::QueryOverdue { slot } => broker.searches.give_up(fed, slot),
        Event::ProbesReturn { slot } => broker.probes.finish(fed, &mut broker.searches, slot),
        Event::Submit { job } => path::begin(run, world.job(job)),
        Event::Retry { job, ticket } => path::place(run, job, ticket, Placement::Discover),
        Event::Reply { job, slot } => path::receive_reply(run, job, site, slot),
        Event::Pass => fed.sites.request_pass(site),
        Event::Transfer { from, ticket } => hosts.receive_inputs(fed, [from, site], ticket),
        Event::Copy { slot } => path::receive_note(run, site, slot),
        Event::PilotIdle { pilot } => {
            let (pilots, admission) = hosts.pilots();
            pilots.leave_if_idle(fed, admission, site, pilot, fed.now())
        }
        Event::Killed { job, slot } => {
            let attempt = hosts.take_killed(slot);
            path::tell_host(run, world.job(job), &attempt)
        }
        Event::Outcome { job } => path::receive_outcome(run, world.job(job)),
    }
}

#[inline]
pub(super) fn take(run: &mut Dispatcher<'_>, step: Step) {
    match step {
        Step::Ready(job) => path::decide(run, job, Question::Job),
        Step::Search => path::search(run),
        Step::Started(job, site) => path::report_start(run, job, site),
        Step::Ended(job) => path::report_end(run, run.world.job(job)),
    }
}
